import { relative, resolve } from 'node:path';
import { type Diagnostic, UserError } from '../model/diagnostic.ts';
import { lintScripts } from '../script/lint/lint.ts';
import { writtenScripts } from '../spec/written-scripts.ts';
import type { Context, View } from './context.ts';
import { checkStages, loadProject } from './project/project.ts';

/** Loads the spec and checks its shell scripts. With `strict` it throws the warnings as errors. Gives the spec's path. */
export async function validate(context: Context, { strict }: { readonly strict?: boolean }): Promise<string> {
  const { view, machine, stop } = context;
  const held: Diagnostic[] = [];
  const holding: View = {
    conceal: (text) => view.conceal(text),
    emit: (event) => (strict && event.type === 'warning' ? held.push(event.diagnostic) : view.emit(event)),
    plan: (plan) => view.plan(plan),
    summary: (summary) => view.summary(summary),
  };
  const project = loadProject({ ...context, view: holding });
  checkStages({ ...context, view: holding }, project);
  const { specFile, configuration } = project;
  const { spec, files, root } = configuration;
  const scripts = writtenScripts(spec.root, files, (path) => relative(machine.cwd, resolve(root, path)));
  const { warnings, isComplete } = await lintScripts(scripts, machine.variables, stop);
  if (stop.aborted) throw new UserError({ code: 'interrupted', message: 'Interrupted.' });
  for (const diagnostic of warnings) holding.emit({ type: 'warning', diagnostic });
  if (strict && !isComplete) {
    view.emit({ type: 'note', message: 'ShellCheck is not on PATH, so only the syntax of the scripts was checked.' });
  }
  if (held.length > 0) throw new UserError(held.map((warning) => ({ ...warning, code: 'invalid_spec' })));
  return specFile;
}
