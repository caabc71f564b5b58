import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { markProject } from '../../app/ownership.ts';
import { makePlan } from '../../engine/plan/plan.ts';
import type { Planned } from '../../engine/plan/planned.ts';
import type { Run } from '../../engine/run.ts';
import { serializePlan } from '../../engine/saved-plan.ts';
import { errorMessage, UserError } from '../../model/diagnostic.ts';
import { hasChanges } from '../../model/plan.ts';
import { shellQuote } from '../../model/text.ts';
import { realPath } from '../../platform/checkout.ts';
import { seal } from '../../state/encryption.ts';
import { parseLocation } from '../../state/location.ts';
import { type Context, type Handler, passphraseOf } from '../context.ts';
import { openToPlan, planOptions, showPlan } from '../planning.ts';
import type { LocatedProject } from '../project.ts';
import { withRun } from '../session.ts';

export const plan: Handler = async (context) => {
  const { flags, display } = context;
  const options = planOptions(flags, flags.destroy === true);
  const project = openToPlan(context, options);
  if (flags.out !== undefined) checkPlanPath(context, project, flags.out);
  return withRun(context, project, flags.lock === false ? 'peek' : 'lock', async (run) => {
    const planned = await showPlan(context, run, () => makePlan(run, options));
    if (!planned) return 1;
    const { plan } = planned;
    if (flags.out !== undefined) await savePlan(context, project, run, planned, flags.out);
    display.errors(plan.unresolved);
    if (plan.unresolved.length > 0) return 1;
    const differs = hasChanges(plan) || plan.notices.some(({ kind }) => kind === 'drift');
    return flags.detailedExitcode && differs ? 2 : 0;
  });
};

/** What a store keeps beside a state file, after its name. */
const STATE_PART = /^($|\.(journal|backup|previous|history|lock|rescue-\w+|damaged-[\w-]+)($|\/))/;

function checkPlanPath(
  { cwd, flags }: Context,
  { specFile, location, configuration }: LocatedProject,
  name: string,
): void {
  const path = resolve(cwd, name);
  const target = parseLocation(path, cwd).identity;
  const { root, files } = configuration;
  const inputs = [
    ...Object.keys(files.save().read).map((each) => resolve(root, each)),
    ...(flags.varFile ?? []).map((each) => resolve(cwd, each)),
  ];
  let what: string | undefined;
  if (inputs.some((each) => realPath(each) === target)) what = 'a file that the plan is made from';
  if (realPath(specFile) === target) what = 'the spec';
  if (target.startsWith(location.identity) && STATE_PART.test(target.slice(location.identity.length)))
    what = 'the state';
  if (what) {
    throw new UserError({
      code: 'usage',
      message: `--out ${name} would overwrite ${what}.`,
      hint: 'Choose another name.',
    });
  }
  files.disk.hide((each) => each === path);
}

async function savePlan(
  context: Context,
  project: LocatedProject,
  run: Run,
  planned: Planned,
  name: string,
): Promise<void> {
  const { specFile, hasSpec, location, configuration } = project;
  const isRelative = location.path && !isAbsolute(location.portable) && !location.portable.startsWith('~/');
  const path = resolve(context.cwd, name);
  const text = serializePlan(planned, run, {
    project: markProject(specFile, path),
    spec: { path: relative(context.cwd, specFile), exists: hasSpec },
    location: isRelative ? `./${relative(configuration.root, location.path)}` : location.portable,
  });
  const draft = `${path}.${process.pid}.tmp`;
  try {
    // By rename, so that it is private even where a readable file stood.
    writeFileSync(draft, await seal(text, passphraseOf(context), 'plan'), { mode: 0o600, flag: 'wx' });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    // The rest of the system's message names the draft.
    const why = errorMessage(error).replace(/, \w+ '.*/s, '');
    throw new UserError({ message: `Cannot save the plan as ${name}: ${why}.` });
  }
  context.display.message(`\nSaved. To apply exactly this plan: shellform apply ${shellQuote(name)}`);
}
