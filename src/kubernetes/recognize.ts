// Tells whether a run has Kubernetes in it. Only such a run loads the rest of this folder.
import { createHash } from 'node:crypto';
import type { InstanceRecord } from '../model/record.ts';
import { type ModuleDeclaration, modulesIn } from '../spec/declarations.ts';

/** The module's `source`, and the `interpreter` of its resources. */
export const SOURCE = 'shellform:kubernetes';

/** Version 0.1 ran the same script names in bash, with functions that stand in each record's interpreter. */
const RELEASED_FUNCTIONS_SHA256 = 'd4eeecaa21960172464d38bc7f4bccfa2de6245d7d0397a87aff1805c8d1bdce';
let releasedFunctions: string | undefined;

export function isKubernetes({ interpreter }: { readonly interpreter?: readonly string[] }): boolean {
  if (interpreter?.length !== 5) return interpreter?.[0] === SOURCE;
  const functions = interpreter[4] ?? '';
  if (functions === releasedFunctions) return true;
  if (!functions.startsWith('KUBECTL=')) return false;
  if (createHash('sha256').update(functions).digest('hex') === RELEASED_FUNCTIONS_SHA256) releasedFunctions = functions;
  return functions === releasedFunctions;
}

export function usesKubernetes(root: ModuleDeclaration, records: ReadonlyMap<string, InstanceRecord>): boolean {
  if (modulesIn(root).some(({ resources }) => resources.get('object')?.location.file.name === SOURCE)) return true;
  for (const { settings } of records.values()) if (isKubernetes(settings)) return true;
  return false;
}
