// The results of a test file, and how each problem is put to the user.

import { STILL_THERE } from '../../engine/apply/checks.ts';
import { type Check, isFinding } from '../../engine/testing/findings.ts';
import { blockIn, moduleAt } from '../../engine/walk/lookup.ts';
import { tryParseAddress } from '../../model/address.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { ScriptName } from '../../model/record.ts';
import type { Dict } from '../../model/util/dict.ts';
import { nodeOf } from '../../spec/block-node.ts';
import type { ModuleDeclaration } from '../../spec/declarations.ts';
import { entriesOf } from '../../spec/load/parser.ts';

/** One part of a test, such as `first apply` or `step 2`. */
export interface PartResult {
  readonly name: string;
  readonly errors: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
  readonly elapsedMs: number;
}

export interface FileResult {
  /** Relative to the current folder. */
  readonly file: string;
  readonly parts: readonly PartResult[];
  /** The checks that could not be made. */
  readonly unchecked: readonly { readonly addresses: readonly string[]; readonly reason: string }[];
  readonly passed: boolean;
}

/** Told of each result as soon as it is known. */
export interface TestListener {
  fileStarted(file: string): void;
  partFinished(part: PartResult): void;
  fileFinished(result: FileResult): void;
}

/** The engine's own hints speak of the next apply, which a test does not have. */
const HINTS: Dict<string> = {
  create: 'Fix create, or the vars that the test gives it.',
  update: 'Fix update. It gets the earlier inputs as $SHELLFORM_OLD_NAME.',
  ready: 'Check that ready tests what create makes, or raise timeout.ready.',
  read: 'Check that read looks for what create makes, and exits with 0 when it is there.',
  delete: 'Fix delete. It gets the recorded inputs, and the outputs as $SHELLFORM_OUT_key.',
};
const AFTER_DESTROY = 'It worked the first time, so check that delete removes all that create makes.';
const NOT_GONE = 'Make delete remove what create made. If the object is only slow to go, raise timeout.verify_delete.';

/** Names the check, and points at the script. `ran` is the script whose run the problem is about. */
export function describe(
  problem: Diagnostic,
  during: Check | undefined,
  ran: ScriptName | undefined,
  root: ModuleDeclaration,
): Diagnostic {
  const { check, script, hint } = isFinding(problem) ? problem : explainRun(problem, during, ran);
  const address = tryParseAddress(problem.address ?? '');
  const block = address && blockIn(moduleAt(root, address.modules), address.block);
  const scripts = block && script && entriesOf(nodeOf(block));
  // An idempotent create serves as update.
  const written = scripts && (scripts.get(script) ?? (script === 'update' ? scripts.get('create') : undefined));
  return {
    ...problem,
    message: check ? `Check "${check}": ${problem.message}` : problem.message,
    hint,
    location: written?.keyLocation ?? problem.location ?? block?.location,
  };
}

function explainRun(
  { hint, address, message, notStarted }: Diagnostic,
  check: Check | undefined,
  script: ScriptName | undefined,
): { check?: Check; script?: ScriptName; hint?: string } {
  const isData = tryParseAddress(address ?? '')?.block?.kind === 'data';
  if (!script || !check || isData || notStarted) return { check, script, hint };
  if (message.endsWith(`${STILL_THERE}.`)) return { check: 'read says gone', script: 'delete', hint: NOT_GONE };
  return { check, script, hint: check === 'everything can be made again' ? AFTER_DESTROY : HINTS[script] };
}
