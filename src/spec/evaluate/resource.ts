import type { Expression, Scope } from '../../expr/expression.ts';
import type { Desired } from '../../model/desired.ts';
import { type Diagnostic, UserError } from '../../model/diagnostic.ts';
import { runDirOf } from '../../model/folders.ts';
import type { Value } from '../../model/value.ts';
import type { BlockDeclaration, Term } from '../declarations.ts';
import { FieldValue } from '../fields/field-value.ts';
import { takesDefaults } from '../fields/other-outputs.ts';
import { asBoolean } from '../fields/scalars.ts';
import { collectProblems, unknownIfWrong } from '../problems.ts';
import { checkAssertion } from './assertion.ts';
import { type Defaults, defaultsLeftBy } from './defaults.ts';
import { interpret } from './interpret.ts';
import { evaluateWith } from './terms.ts';

export interface InstanceContext {
  readonly address: string;
  /** The address of the module instance and a dot; empty in the root spec. */
  readonly prefix: string;
  readonly scope: Scope;
  readonly inherited: Defaults | undefined;
  readonly fileDefaults: Term | undefined;
  /** Never throw: whatever fails counts as unknown. */
  readonly lenient?: boolean;
}

/** Evaluates one instance of a resource or data source. Throws a UserError with every field that is wrong. */
export function evaluateResource(block: BlockDeclaration, context: InstanceContext): Desired {
  const { address, scope } = context;
  const origin = { dir: scope.dir, runDir: scope.runDir, prefix: context.prefix };
  const problems: Diagnostic[] = [];
  const evaluate = (expression: Expression): Value => unknownIfWrong(problems, () => expression.evaluate(scope));
  for (const assertion of block.assertions) {
    collectProblems(problems, undefined, () => checkAssertion(assertion, scope, address));
  }
  // A false assertion explains the errors that its fields would give.
  if (problems.length > 0 && !context.lenient) throw new UserError(problems);
  const { inherited = [], fileDefaults } = block.kind === 'resource' || takesDefaults(block.fields) ? context : {};
  const fields = [...inherited];
  for (const [name, term] of [...defaultsLeftBy(block.fields, fileDefaults), ...block.fields]) {
    fields.push(new FieldValue(name, evaluateWith(term, evaluate), term, origin));
  }
  fields.push(...inherited.filter(isProtection));
  const allowsUnknown = problems.length > 0;
  const { files } = scope;
  const desired = interpret(block, fields, { address, dir: runDirOf(scope), files, allowsUnknown, problems });
  if (problems.length === 0 || context.lenient) return desired;
  throw new UserError(problems.map((problem) => ({ address, ...problem })));
}

/** A module cannot opt out of its caller's `prevent_destroy`, so that one has the last word. */
function isProtection({ name, plain }: FieldValue): boolean {
  return name === 'prevent_destroy' && asBoolean(plain ?? false) !== false;
}
