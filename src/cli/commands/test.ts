import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { View } from '../../app/context.ts';
import type { FileResult, PartResult, TestListener } from '../../app/test/report.ts';
import { test } from '../../app/test/test.ts';
import { errorMessage, UserError } from '../../model/diagnostic.ts';
import { formatDuration } from '../../model/util/duration.ts';
import { listSome, plural } from '../../model/util/text.ts';
import type { Display } from '../../render/display.ts';
import { type JunitCase, type JunitSuite, junitXml } from '../../render/junit.ts';
import type { CommandContext, Handler } from '../context.ts';
import type { Flags } from '../flags.ts';

export const testCommand: Handler = async (context, paths) => {
  const { view, options, stop } = context;
  refuseSpecFlags(options);
  const suites: JunitSuite[] = [];
  // Written first too: a bad path shows before the tests run, and no earlier report can pass for this one.
  writeReport(context, suites);
  const listener: TestListener = {
    fileStarted: (file) => view.message(file),
    partFinished: (part) => printPart(view, part),
    fileFinished(result) {
      for (const { addresses, reason } of result.unchecked)
        view.message(`  not checked: ${listSome(addresses)}: ${reason}`);
      view.message('');
      if (options.junit !== undefined) suites.push({ file: result.file, cases: casesOf(view, result) });
    },
  };
  const results = await test({ ...context, view: testView(view, options.verbose === true) }, paths, listener);
  writeReport(context, suites);
  const failed = results.filter(({ passed }) => !passed).map(({ file }) => file);
  const passed = `${plural(results.length - failed.length, 'test')} passed`;
  if (stop.aborted) view.message(`Interrupted. ${passed}.`);
  else view.message(failed.length === 0 ? `${passed}.` : `${passed}, and ${failed.length} failed: ${listSome(failed)}`);
  return failed.length === 0 ? 0 : 1;
};

/** To ignore one of these could make the test use a name that the user meant to avoid. */
function refuseSpecFlags({ var: vars, varFile, file }: Flags): void {
  const flag = (vars && '--var') ?? (varFile && '--var-file') ?? (file && '--file');
  if (!flag) return;
  throw new UserError({
    code: 'usage',
    message: `A test file names its own source and vars, so test takes no ${flag}.`,
    hint: 'Name the test file as an argument. For a value from outside, use env.NAME in its "vars".',
  });
}

/** A test has many plans and applies. Only `--verbose` shows them. */
function testView(display: Display, verbose: boolean): View {
  return {
    conceal: (text) => display.conceal(text),
    emit(event) {
      if (verbose || !/^(phase|change)-/.test(event.type)) display.emit(event);
    },
    plan: async (plan) => (verbose ? display.plan({ ...plan, warnings: [] }) : undefined),
    summary: () => undefined,
  };
}

function printPart(view: Display, { name, errors, warnings, elapsedMs }: PartResult): void {
  view.message(errors.length > 0 ? `  FAILED  ${name}` : `  ok      ${name} (${formatDuration(elapsedMs)})`);
  for (const diagnostic of warnings) view.emit({ type: 'warning', diagnostic });
  view.errors(errors);
}

function casesOf(view: Display, { parts, unchecked, passed }: FileResult): JunitCase[] {
  const cases: JunitCase[] = parts.map(({ name, errors, warnings, elapsedMs }) => ({
    name,
    elapsedMs,
    problems: [
      ...errors.map((each) => view.masked('error', each)),
      ...warnings.map((each) => view.masked('warning', each)),
    ],
  }));
  if (!passed && parts.every(({ errors }) => errors.length === 0)) {
    const problem = view.masked('error', { code: 'interrupted', message: 'The test was interrupted.' });
    cases.push({ name: 'interrupted', elapsedMs: 0, problems: [problem] });
  }
  const skipped = unchecked.map(({ addresses, reason }) => ({
    name: `not checked: ${listSome(addresses)}`,
    elapsedMs: 0,
    problems: [],
    skipped: reason,
  }));
  return [...cases, ...skipped];
}

function writeReport({ machine, options: { junit } }: CommandContext, suites: readonly JunitSuite[]): void {
  if (junit === undefined) return;
  if (/\.ya?ml$/.test(junit)) {
    const hint = 'It takes the file to write, as in --junit report.xml.';
    throw new UserError({ code: 'usage', message: `--junit would overwrite ${junit}.`, hint });
  }
  try {
    const path = resolve(machine.cwd, junit);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, junitXml(suites));
  } catch (error) {
    throw new UserError({ message: `Could not write ${junit}: ${errorMessage(error)}.` });
  }
}
