// The commands that plan, and those that go on to apply.
import { createInterface } from 'node:readline';
import { apply, applySaved } from '../../app/apply.ts';
import { plan } from '../../app/plan.ts';
import { UserError } from '../../model/diagnostic.ts';
import { differsFromSpec } from '../../model/plan.ts';
import { shellQuote } from '../../model/util/text.ts';
import type { Handler } from '../context.ts';
import type { Flags } from '../flags.ts';

export const planCommand: Handler = async (context) => {
  const { options, view } = context;
  const result = await plan(context, options);
  if (result.errors.length > 0) return 1;
  if (options.out !== undefined) {
    view.message(`\nSaved. To apply exactly this plan: shellform apply ${shellQuote(options.out)}`);
  }
  view.errors(result.unresolved);
  if (result.unresolved.length > 0) return 1;
  return options.detailedExitcode && differsFromSpec(result) ? 2 : 0;
};

export const applyCommand: Handler = async (context, [savedPlan]) => {
  const { options, view } = context;
  if (savedPlan !== undefined) refusePlanningFlags(options);
  const request = { ...options, skipEmpty: !options.json };
  const { plan, summary, succeeded } =
    savedPlan === undefined
      ? await apply(context, { ...request, approve: (_, signal) => ask(options, signal) })
      : await applySaved(context, savedPlan, request);
  // A summary lists these among its failures.
  if (!summary && plan.errors.length === 0) view.errors(plan.unresolved);
  return succeeded ? 0 : 1;
};

export const destroyCommand: Handler = (context) =>
  applyCommand({ ...context, options: { ...context.options, destroy: true } }, []);

async function ask({ autoApprove, json, destroy }: Flags, signal: AbortSignal): Promise<boolean> {
  if (autoApprove) return true;
  if (!process.stdin.isTTY || json) {
    throw new UserError({
      code: 'not_approved',
      message: `There are changes, but ${json ? '--json cannot ask' : 'no terminal to ask'} for approval. Nothing was changed.`,
      hint: 'Pass --auto-approve (-y), or apply a saved plan.',
    });
  }
  process.stderr.write(`\n${destroy ? 'Destroy these objects' : 'Apply these changes'}? Type "yes" to go ahead: `);
  // Not as a terminal, which would swallow Ctrl-C.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const answer = await new Promise<string | undefined>((settle) =>
    lines.once('line', settle).once('close', () => settle(undefined)),
  );
  lines.close();
  if (answer === undefined) process.stderr.write('\n');
  return /^y(es)?$/i.test(answer?.trim() ?? '');
}

function refusePlanningFlags(flags: Flags): void {
  const given = Object.entries({
    '--var': flags.var,
    '--var-file': flags.varFile,
    '--target': flags.target,
    '--exclude': flags.exclude,
    '--replace': flags.replace,
    '--update': flags.update,
    '--destroy': flags.destroy,
    '--delete-failed': flags.deleteFailed,
    '--override-guard': flags.overrideGuard,
    '--no-refresh': !flags.refresh,
  }).flatMap(([flag, value]) => (value ? flag : []));
  if (given.length === 0) return;
  throw new UserError({
    code: 'usage',
    message: `A saved plan is applied as it was made, so it takes no ${given.join(' or ')}.`,
    hint: 'Give that to "shellform plan --out" instead.',
  });
}
