import { type Location, lineAndColumn } from '../../model/diagnostic.ts';
import { matchAt, withFinalNewline } from '../../model/util/text.ts';
import {
  holdsSensitive,
  holdsUnknown,
  isList,
  Sensitive,
  sensitiveIf,
  sortedMap,
  UNKNOWN,
  type Unknown,
  unwrap,
  type Value,
} from '../../model/value.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import { toFlowYaml } from '../../yaml/write.ts';
import { Failure, failureAt, type Span } from '../failure.ts';
import { type CallContext, define, wrongType } from '../functions/builtin.ts';
import { checkValues } from '../functions/files.ts';
import { identify } from './identity.ts';
import { recallDocument, rememberDocument } from './recent-documents.ts';
import { ManifestTemplate, type Visit } from './template.ts';

interface Manifest {
  readonly template: ManifestTemplate;
  readonly location: Location;
  readonly object: Value;
  readonly text: Value;
  readonly repeatedKeys: ReadonlySet<string>;
}

export const manifests = define(['raw', 'raw?'], (call: CallContext, input: Value, values: Value = null): Value => {
  if (unwrap(values) !== null) checkValues('manifests', values);
  const whole = call.sensitivity.unwrap(input);
  const texts: readonly Value[] = isList(whole) ? whole : [whole];
  if (texts.some((text) => unwrap(text) === UNKNOWN)) return sensitiveIf(texts.some(holdsSensitive), UNKNOWN);
  const found = texts.flatMap((marked, index) => {
    const text = unwrap(marked);
    if (typeof text !== 'string') throw wrongType('manifests', 'text or a list of texts', text);
    call.evaluator.budget.spendOnYaml(text);
    const file = { name: isList(whole) ? `manifest text ${index + 1}` : 'manifest text', text: tidy(text) };
    const isSensitive = call.sensitivity.seen || marked instanceof Sensitive;
    return readText(new ManifestTemplate(file, isSensitive, values, call.evaluator));
  });
  // With no objects, a for_each over the result would delete everything.
  if (found.length === 0) throw new Failure('manifests() found no document.', 'Check the path or pattern it reads.');
  return describeAll(found);
});

function tidy(text: string): string {
  return withFinalNewline(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
}

function readText(template: ManifestTemplate): Manifest[] {
  return splitDocuments(template.file.text).flatMap((span) => {
    const source = template.file.text.slice(span.start, span.end);
    const known = template.isSensitive ? undefined : recallDocument(source);
    if (known) {
      const { object, text, repeatedKeys, start, end } = known;
      const location = { file: template.file, start: span.start + start, end: span.start + end };
      return { template, location, object, text, repeatedKeys };
    }
    const node = template.parse(span);
    if (!node || (node.kind === 'scalar' && node.value === null)) return [];
    const found = unpack(template, node, span);
    const [only] = found;
    if (only && !template.isSensitive && !listItems(node) && !source.includes('${{')) {
      const { object, text, repeatedKeys, location } = only;
      const [start, end] = [location.start - span.start, location.end - span.start];
      rememberDocument(template.file, source, { object, text, repeatedKeys, start, end });
    }
    return found;
  });
}

/** `document` is the span of a whole document, and absent for an item of a List. */
function unpack(template: ManifestTemplate, node: YamlNode, document?: Span): Manifest[] {
  const items = listItems(node);
  if (items) return items.flatMap((item) => unpack(template, item));
  const visit: Visit = { edits: new Map(), earliest: node.location.start, repeatedKeys: new Set() };
  const object = template.read(node, visit);
  const text = document ? template.write(document, visit) : itemText(template, node, object, visit);
  return [{ template, location: node.location, object, text, repeatedKeys: visit.repeatedKeys }];
}

function listItems(node: YamlNode): readonly YamlNode[] | undefined {
  if (node.kind !== 'map') return undefined;
  const [kind, items] = [node.entries.get('kind')?.node, node.entries.get('items')?.node];
  if (kind?.kind !== 'scalar' || !String(kind.value).endsWith('List')) return undefined;
  if (items?.kind === 'list') return items.items;
  return items?.kind === 'scalar' && items.value === null ? [] : undefined;
}

/** An item's own source, moved to the margin. One that uses an anchor outside itself is written as JSON. */
function itemText(template: ManifestTemplate, { location }: YamlNode, object: Value, visit: Visit): Value {
  if (visit.earliest < location.start) {
    return sensitiveIf(holdsSensitive(object), holdsUnknown(object) ? UNKNOWN : `${toFlowYaml(object, 2)}\n`);
  }
  const marked = template.write(location, visit);
  const text = unwrap(marked);
  if (typeof text !== 'string') return marked;
  const column = location.start - template.file.text.lastIndexOf('\n', location.start) - 1;
  const moved = text.startsWith('{') ? text : text.replace(new RegExp(`\n {1,${column}}`, 'g'), '\n');
  return sensitiveIf(marked instanceof Sensitive, withFinalNewline(moved));
}

function describeAll(found: readonly Manifest[]): Value[] | Unknown {
  const seen = new Map<string, Manifest>();
  const described: Value[] = [];
  for (const manifest of found) {
    const { template, location, object, text, repeatedKeys } = manifest;
    const identity = identify(object, template.isSensitive ? undefined : location);
    if (identity === UNKNOWN) return UNKNOWN;
    const first = seen.get(identity.key);
    if (first) throw duplicate(identity.key, first, manifest);
    seen.set(identity.key, manifest);
    const repeated = repeatedKeys.size > 0 && { repeated_keys: [...repeatedKeys] };
    described.push(
      sensitiveIf(template.isSensitive, sortedMap(Object.entries({ ...identity, object, text, ...repeated }))),
    );
  }
  return described;
}

function duplicate(key: string, first: Manifest, second: Manifest): Failure {
  if (first.template.isSensitive || second.template.isSensitive) {
    return new Failure('Two manifests, at least one of them sensitive, describe the same object.');
  }
  const { location } = first;
  const hint = `It first appears on line ${lineAndColumn(location).line} of ${location.file.name}.`;
  return failureAt(second.location, `Two manifests describe ${key}.`, hint);
}

// At the start of a line these end a document wherever they stand, so no parsing is needed to find them.
const MARKER = /(?<![^\n])(?:---|\.\.\.)(?=[ \t\n]|$)[ \t]*/g;
const BLANK_LINES = /(?:[ \t]*\n)*/y;
const CONTENT = /^(?!%)[ \t]*[^\s#]/m;

/** The documents of a YAML stream that hold more than comments, without their markers. */
export function splitDocuments(text: string): Span[] {
  const spans: Span[] = [];
  let start = 0;
  const add = (end: number): void => {
    start += matchAt(BLANK_LINES, text, start)?.[0].length ?? 0;
    if (CONTENT.test(text.slice(start, end))) spans.push({ start, end });
  };
  for (const { 0: marker, index } of text.matchAll(MARKER)) {
    add(index);
    start = index + marker.length;
  }
  add(text.length);
  return spans;
}
