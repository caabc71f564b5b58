// Runs the scripts of a test file: setup, before, check and teardown.

import { dirname } from 'node:path';
import { judgeExit } from '../../decide/conclude.ts';
import { Files } from '../../engine/configuration/files.ts';
import type { ScriptCall } from '../../engine/execution/calls.ts';
import { startExecution } from '../../engine/execution/execution.ts';
import type { Attempt } from '../../engine/execution/executor.ts';
import { recordedOutputs } from '../../engine/plan/outputs.ts';
import type { Run } from '../../engine/run.ts';
import type { JsonObject } from '../../model/util/json.ts';
import { holdsUnknown, sensitiveTexts, toText, unwrap, type Value } from '../../model/value.ts';
import { Disk } from '../../platform/disk.ts';
import { evaluateTerm } from '../../spec/evaluate/terms.ts';
import { acceptVar } from '../../spec/evaluate/var-value.ts';
import { unlessFailed } from '../../spec/problems.ts';
import { givenAt, type Subject, scopeOf } from './subject.ts';

export type TestScriptName = 'setup' | 'before' | 'check' | 'teardown';

export interface TestScript {
  readonly name: TestScriptName;
  readonly text: string;
  /** It gets the vars as they are after this many steps. */
  readonly steps: number;
  /** Those of `setup`. */
  readonly outputs: JsonObject | undefined;
}

/** As for `SHELLFORM_OUT_`, a larger value is left unset rather than keep the script from starting. */
const LARGEST_VALUE = 32 * 1024;

/** It runs on this machine, in the test file's folder. */
export async function runTestScript(
  run: Run,
  subject: Subject,
  { name, text, steps, outputs }: TestScript,
): Promise<Attempt> {
  const values: [string, Value][] = [
    ...prefixed('VAR_', varsAt(run, subject, steps)),
    ...prefixed('OUT_', recordedOutputs(run.state.current.outputs)),
    ['SHELLFORM_TEST_ID', subject.values.get('id') ?? null],
    ['SHELLFORM_TEST_DIR', subject.values.get('dir') ?? null],
  ];
  const hidden = values.flatMap(([, value]) => sensitiveTexts(value));
  for (const secret of hidden) run.observer.conceal(secret);
  const environment = Object.fromEntries(values.map(([variable, value]) => [variable, asVariable(value)]));
  const settings = { dir: dirname(subject.path) };
  const call: ScriptCall = {
    address: name,
    action: 'read',
    script: text,
    id: '',
    inputs: { environment },
    settings,
    outputs,
    desired: undefined,
    hidden,
  };
  const { executor } = startExecution(run, run.state.current.resources);
  return executor.runOnce(
    call,
    (code, { flaw }) => judgeExit('read', code, name === 'setup' ? flaw : undefined),
    // Like a task, it is no part of any object's life cycle.
    (job) => ({ ...job, action: 'task' }),
  );
}

/** A var whose value is wrong, or not known before `setup`, is left out. */
function varsAt({ configuration }: Run, subject: Subject, steps: number): Map<string, Value> {
  const scope = scopeOf(subject, new Files(new Disk(dirname(subject.path))), '.');
  const given = givenAt(subject.test, steps);
  return new Map(
    Array.from(configuration.spec.root.vars, ([name, declaration]) => {
      const term = given.get(name)?.term;
      const value = unlessFailed(() => acceptVar(declaration, term && evaluateTerm(term, scope)));
      return [name, value ?? null];
    }),
  );
}

function prefixed(prefix: string, values: ReadonlyMap<string, Value>): [string, Value][] {
  return Array.from(values, ([name, value]) => [prefix + name.replaceAll('-', '_'), value]);
}

function asVariable(value: Value): string | null {
  if (unwrap(value) === null || holdsUnknown(value)) return null;
  const text = toText(value);
  return Buffer.byteLength(text) < LARGEST_VALUE && !text.includes('\0') ? text : null;
}
