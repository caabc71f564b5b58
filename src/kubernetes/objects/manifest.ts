// Turns an instance's inputs into the object that is sent.
import type { SourceFile } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/util/dict.ts';
import { type JsonObject, parseJson, sameJson } from '../../model/util/json.ts';
import { toJson, type Value } from '../../model/value.ts';
import { KUBECTL, keyAsKubectlReads } from '../../yaml/kubectl.ts';
import { parseYaml, type YamlNode } from '../../yaml/parse.ts';
import { at, objectAt, without } from '../json.ts';

/** The id of the instance that applied the object last. */
export const ID_ANNOTATION = 'shellform/id';

/** The server never lets these fields of a Job's spec change. */
const FIXED_IN_JOB = ['template', 'selector', 'completionMode', 'podFailurePolicy', 'successPolicy', 'managedBy'];

export function parseManifest(files: Dict<string | null> = {}): JsonObject {
  const file: SourceFile = { name: 'the manifest', text: files.MANIFEST ?? '' };
  const node = parseYaml(file, KUBECTL);
  const object = objectAt(node && toJson(readNode(node)));
  return files.SECRET_DATA ? { ...object, data: parseJson(files.SECRET_DATA) } : object;
}

function readNode(node: YamlNode): Value {
  if (node.kind === 'scalar') return node.value;
  if (node.kind === 'list') return node.items.map(readNode);
  return new Map(
    Array.from(node.entries, ([key, entry]) => [keyAsKubectlReads(key, entry.keyLocation), readNode(entry.node)]),
  );
}

/** A guess that spares parsing a large manifest. */
export function likelyApiVersion(text: string): string | undefined {
  return /^apiVersion: *["']?([\w./-]+)["']? *$/m.exec(text)?.[1];
}

/** `namespace` is undefined for a kind that has none. */
export function asSent(manifest: JsonObject, namespace: string | undefined, id: string): JsonObject {
  // A manifest that was exported from a cluster still has these, and they would never match.
  const metadata = without(objectAt(manifest, 'metadata'), 'namespace', 'resourceVersion', 'uid', 'managedFields');
  const annotations = { ...objectAt(metadata, 'annotations'), [ID_ANNOTATION]: id };
  // A controller writes the rules of an aggregated ClusterRole. Applying any would empty them for a moment.
  const isAggregated = manifest.kind === 'ClusterRole' && manifest.aggregationRule;
  return {
    ...(isAggregated ? without(manifest, 'rules') : manifest),
    metadata: { ...metadata, ...(namespace && { namespace }), annotations },
  };
}

export function changedFixedFields(before: JsonObject, after: JsonObject): string[] {
  return FIXED_IN_JOB.filter((name) => !sameJson(at(before, 'spec', name), at(after, 'spec', name)));
}

export function expiresWhenFinished(job: JsonObject): boolean {
  return typeof at(job, 'spec', 'ttlSecondsAfterFinished') === 'number';
}
