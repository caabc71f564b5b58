import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { applyPlan, storeFindings } from '../../engine/apply/apply.ts';
import { makePlan } from '../../engine/plan/plan.ts';
import type { Planned } from '../../engine/plan/planned.ts';
import type { Run } from '../../engine/run.ts';
import { parsePlan, replayPlan } from '../../engine/saved-plan.ts';
import { errorCode, errorMessage, UserError } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/dict.ts';
import { hasChanges } from '../../model/plan.ts';
import { unseal } from '../../state/encryption.ts';
import { type Context, type Handler, passphraseOf } from '../context.ts';
import { openToPlan, planOptions, showPlan } from '../planning.ts';
import { NAME_THINGS } from '../pointers.ts';
import { restoreProject } from '../project.ts';
import { withRun } from '../session.ts';

export const apply: Handler = (context, [savedPlan]) =>
  savedPlan === undefined ? planAndApply(context, context.flags.destroy === true) : applySaved(context, savedPlan);

export const destroy: Handler = (context) => planAndApply(context, true);

async function planAndApply(context: Context, isDestroy: boolean): Promise<number> {
  const options = planOptions(context.flags, isDestroy);
  return withRun(context, openToPlan(context, options), 'write', async (run) => {
    const planned = await showPlan(context, run, () => makePlan(run, options));
    if (!planned) return 1;
    if (hasChanges(planned.plan) && !context.flags.autoApprove) await approve(context, run, isDestroy);
    return carryOut(context, run, planned);
  });
}

async function applySaved(context: Context, name: string): Promise<number> {
  refusePlanningFlags(context);
  const path = resolve(context.cwd, name);
  const saved = parsePlan(await unseal(readPlan(path, name), passphraseOf(context), 'plan', name), name);
  const project = restoreProject(context, saved, path);
  project.configuration.files.disk.hide((each) => each === path);
  return withRun(context, project, 'write', async (run) => {
    const planned = await showPlan(context, run, () => replayPlan(run, saved));
    if (!planned) return 1;
    // Taking a serial uses the plan up, even if it then changes nothing.
    await run.state.commit([]);
    return carryOut(context, run, planned);
  });
}

async function carryOut({ display, flags }: Context, run: Run, planned: Planned): Promise<number> {
  const { plan } = planned;
  if (!hasChanges(plan) && !flags.json) {
    await storeFindings(run, planned);
    display.errors(plan.unresolved);
    return plan.unresolved.length > 0 ? 1 : 0;
  }
  const summary = await applyPlan(run, planned, { failFast: flags.failFast });
  const { reason } = run.signal;
  const lost = summary.failures.length === 0 && reason instanceof UserError ? reason.diagnostics : [];
  display.summary({ ...summary, failures: [...summary.failures, ...lost] });
  return summary.failures.length > 0 || summary.interrupted ? 1 : 0;
}

async function approve({ flags, interrupts }: Context, run: Run, isDestroy: boolean): Promise<void> {
  if (!process.stdin.isTTY || flags.json) {
    throw new UserError({
      message: `There are changes, but ${flags.json ? '--json cannot ask' : 'no terminal to ask'} for approval. Nothing was changed.`,
      hint: 'Pass --auto-approve (-y), or apply a saved plan.',
    });
  }
  interrupts.isBusy = false;
  process.stderr.write(`\n${isDestroy ? 'Destroy these objects' : 'Apply these changes'}? Type "yes" to go ahead: `);
  // Not as a terminal, which would swallow Ctrl-C.
  const lines = createInterface({ input: process.stdin, terminal: false, signal: run.signal });
  const answer = await new Promise<string | undefined>((settle) =>
    lines.once('line', settle).once('close', () => settle(undefined)),
  );
  lines.close();
  interrupts.isBusy = true;
  if (answer === undefined) process.stderr.write('\n');
  if (run.signal.reason instanceof UserError) throw run.signal.reason;
  if (!/^y(es)?$/i.test(answer?.trim() ?? '')) throw new UserError({ message: 'Cancelled. Nothing was changed.' });
}

function refusePlanningFlags({ flags }: Context): void {
  const given = Object.entries({
    '--var': flags.var,
    '--var-file': flags.varFile,
    '--target': flags.target,
    '--exclude': flags.exclude,
    '--replace': flags.replace,
    '--destroy': flags.destroy,
    '--delete-failed': flags.deleteFailed,
    '--no-refresh': !flags.refresh,
  }).flatMap(([flag, value]) => (value ? flag : []));
  if (given.length === 0) return;
  throw new UserError({
    message: `A saved plan is applied as it was made, so it takes no ${given.join(' or ')}.`,
    hint: 'Give that to "shellform plan --out" instead.',
  });
}

function readPlan(path: string, name: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    const reasons: Dict<string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' };
    const why = reasons[errorCode(error) ?? ''] ?? errorMessage(error);
    throw new UserError({ message: `Cannot read the saved plan ${name}: ${why}.`, hint: NAME_THINGS });
  }
}
