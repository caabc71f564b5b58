// `shellform test`: finds the test files, and gives each a folder of its own.

import { randomInt } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { Files } from '../../engine/configuration/files.ts';
import { type Diagnostic, errorMessage, UserError } from '../../model/diagnostic.ts';
import { filterDict } from '../../model/util/dict.ts';
import { sortNaturally } from '../../model/util/natural-order.ts';
import { listSome, shellQuote } from '../../model/util/text.ts';
import { Disk, readText } from '../../platform/disk.ts';
import { kindOfPath } from '../../platform/files.ts';
import { loadTestFile } from '../../spec/test-file/load.ts';
import { type Context, explain } from '../context.ts';
import type { FileResult, PartResult, TestListener } from './report.ts';
import { Scenario } from './scenario.ts';
import { STATE_FILE } from './subject.ts';

/** These are meant for the user's real project. Scripts do not get them either, since one may run shellform. */
const IGNORED_VARIABLES = /^SHELLFORM_(STATE$|STAGE$|VAR_)/;

/** Runs the files one after another, since they may share a server or a name. After an interrupt it starts no more. */
export async function test(context: Context, paths: readonly string[], listener: TestListener): Promise<FileResult[]> {
  const variables = filterDict(context.machine.variables, (_, name) => !IGNORED_VARIABLES.test(name));
  const isolated = { ...context, machine: { ...context.machine, variables } };
  const results: FileResult[] = [];
  for (const path of findTestFiles(context.machine.cwd, paths)) {
    if (!context.stop.aborted) results.push(await testFile(isolated, path, listener));
  }
  return results;
}

function findTestFiles(cwd: string, paths: readonly string[]): Set<string> {
  const found = (paths.length > 0 ? paths : ['.']).flatMap((name) => {
    const path = resolve(cwd, name);
    const kind = kindOfPath(path);
    if (kind === undefined) throw new UserError({ code: 'not_found', message: `There is no file or folder ${name}.` });
    if (kind !== 'folder') return path;
    const options = { cwd: path, absolute: true, followSymbolicLinks: false, ignore: '**/node_modules/**' };
    const files = globSync('**/*.test.yaml', options).sort();
    if (files.length > 0) return files;
    throw new UserError({
      code: 'not_found',
      message: `There is no *.test.yaml file under ${name === '.' ? 'this folder' : name}.`,
      hint: 'Write one beside the spec. The line "source: ." is a whole test.',
    });
  });
  return new Set(found);
}

async function testFile(context: Context, path: string, listener: TestListener): Promise<FileResult> {
  const file = relative(context.machine.cwd, path);
  const parts: PartResult[] = [];
  const report = (part: PartResult): void => {
    parts.push(part);
    listener.partFinished(part);
  };
  const fail = (name: string, errors: readonly Diagnostic[]): void =>
    report({ name, errors, warnings: [], elapsedMs: 0 });
  listener.fileStarted(file);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'shellform-test-')));
  let scenario: Scenario | undefined;
  try {
    const loaded = loadTestFile({ name: file, text: readText(path, file) ?? '' }, new Files(new Disk(dirname(path))));
    const values = new Map([
      ['dir', join(folder, 'scratch')],
      ['id', newTestId()],
    ]);
    mkdirSync(join(folder, 'scratch'));
    scenario = new Scenario({ context, path, test: loaded, folder, values }, report);
    await scenario.run();
  } catch (error) {
    fail(scenario ? 'clean-up' : 'load', explain(error, context.machine.variables));
  }
  if (scenario?.remaining.length) fail('left over', [leftOver(folder, scenario.remaining)]);
  else removeFolder(context, folder);
  const unchecked = Array.from(scenario?.notes.unchecked ?? [], ([reason, addresses]) => ({
    reason,
    addresses: sortNaturally(addresses),
  }));
  const result = {
    file,
    parts,
    unchecked,
    passed: !context.stop.aborted && parts.every(({ errors }) => errors.length === 0),
  };
  listener.fileFinished(result);
  return result;
}

/** Lower case and led by a letter, so that it is a valid name nearly anywhere, and never reads as a number. */
function newTestId(): string {
  return `t${randomInt(36 ** 6, 36 ** 7).toString(36)}`;
}

function leftOver(folder: string, addresses: readonly string[]): Diagnostic {
  return {
    message: `The test could not destroy ${listSome(addresses)}, so its state is kept in ${folder}.`,
    // That folder has no spec, so the recorded scripts and inputs are used, and not those of the real project.
    hint: `To finish the job: shellform destroy -y --delete-failed -C ${shellQuote(folder)} --state ${shellQuote(join(folder, STATE_FILE))}`,
  };
}

function removeFolder({ view }: Context, folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    view.emit({
      type: 'warning',
      diagnostic: { message: `Could not remove the test's folder: ${errorMessage(error)}` },
    });
  }
}
