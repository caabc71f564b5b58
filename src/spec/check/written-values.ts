// Runs the checks of a plan on the values that hold no expression, so that `validate` finds their errors.

import type { Scope } from '../../expr/expression.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import type { Folders } from '../../model/folders.ts';
import type { Value } from '../../model/value.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import type { BlockDeclaration, Repeatable, Term } from '../declarations.ts';
import { expand } from '../evaluate/expand.ts';
import { interpret } from '../evaluate/interpret.ts';
import { expressionsIn, staticValue } from '../evaluate/terms.ts';
import { FieldValue } from '../fields/field-value.ts';
import { collectProblems } from '../problems.ts';
import type { Names } from './references.ts';

/** The spec file that is being loaded. */
export interface SpecFile extends Folders {
  readonly isRoot: boolean;
  readonly hasStages?: boolean;
  readonly files: FileAccess;
  readonly names: Names;
  /** Nodes that fail the schema. */
  readonly faulty: ReadonlySet<YamlNode>;
  readonly problems: Diagnostic[];
}

export function checkWrittenKeys(file: SpecFile, repeatable: Repeatable): void {
  const { forEach, keyBy, location } = repeatable;
  if (!forEach || [forEach, keyBy].some((term) => term && expressionsIn(term).length > 0)) return;
  const scope: Scope = { dir: file.dir, files: file.files, lookup: () => undefined, names: () => [] };
  collectProblems(file.problems, location, () => expand({ ...repeatable, enabled: undefined }, scope));
}

/** Required keys that a module may leave to its caller's `defaults`. */
const CALLER_MAY_GIVE = new Map<string, Value>([
  ['connection', new Map([['host', 'any']])],
  ['retry', new Map([['attempts', 1n]])],
]);

export function checkWrittenValues(file: SpecFile, block: BlockDeclaration, applied: readonly [string, Term][]): void {
  const { dir, isRoot, problems } = file;
  const origin = { dir, prefix: '' };
  const written = applied.map(([name, term]) => new FieldValue(name, staticValue(term), term, origin));
  const assumed = applied.flatMap(([name, term]) => {
    const value = isRoot ? undefined : CALLER_MAY_GIVE.get(name);
    return value ? new FieldValue(name, value, term, origin) : [];
  });
  interpret(block, [...assumed, ...written], { address: block.name, dir, allowsUnknown: true, problems });
}
