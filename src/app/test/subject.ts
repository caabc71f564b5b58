// Loads the spec or module that a test file names, with the test's vars and a state of its own.
import { basename, dirname, join, relative, resolve } from 'node:path';
import { Environment } from '../../engine/configuration/environment.ts';
import { Files } from '../../engine/configuration/files.ts';
import { declaredAddresses, isDeclared } from '../../engine/walk/lookup.ts';
import type { Scope } from '../../expr/expression.ts';
import { formatAddress } from '../../model/address.ts';
import { type Diagnostic, UserError, withCode } from '../../model/diagnostic.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import { sensitiveTexts, type Value, type ValueMap } from '../../model/value.ts';
import { Disk } from '../../platform/disk.ts';
import type { ModuleDeclaration } from '../../spec/declarations.ts';
import { evaluateDefaults } from '../../spec/evaluate/defaults.ts';
import { rebasePath } from '../../spec/evaluate/path-var.ts';
import { evaluateTerm } from '../../spec/evaluate/terms.ts';
import { acceptVar, isGiven } from '../../spec/evaluate/var-value.ts';
import { hintForName } from '../../spec/fields/hints.ts';
import { loadSource } from '../../spec/load/load.ts';
import { findModuleSource } from '../../spec/load/sources.ts';
import { collectProblems, sortProblems, withoutSource } from '../../spec/problems.ts';
import type { TestFile, TestVars } from '../../spec/test-file/load.ts';
import { parseLocation } from '../../state/location.ts';
import type { Context } from '../context.ts';
import { isNamedAsState, type LocatedProject } from '../project/locate.ts';

/** One run of one test file. */
export interface Subject {
  readonly context: Context;
  /** The test file, absolute. */
  readonly path: string;
  readonly test: TestFile;
  /** A private folder that holds the state and `test.dir`. */
  readonly folder: string;
  /** What expressions see under `test`. */
  readonly values: ValueMap;
}

/** Not the default name: a destroy in that folder must not take it for the project's own. */
export const STATE_FILE = 'state.json';

/** The project as it is after this many steps. Its files are read afresh. */
export function projectAt(subject: Subject, steps: number): LocatedProject {
  const { context, path, test } = subject;
  const project = loadSubject(subject);
  const { configuration } = project;
  const scope = scopeOf(subject, configuration.files, relative(configuration.root, dirname(path)) || '.');
  const { root } = configuration.spec;
  const given = givenAt(test, steps);
  const problems: Diagnostic[] = [];
  const vars = new Map<string, Value>();
  for (const [name, declaration] of root.vars) {
    const { term } = given.get(name) ?? {};
    const own: Diagnostic[] = [];
    const value = collectProblems(own, term?.location ?? test.source.location, () => {
      const written = term && evaluateTerm(term, scope);
      const accepted = acceptVar(declaration, written);
      if (declaration.type !== 'path') return accepted;
      return rebasePath(accepted, isGiven(written) ? scope : root, root, configuration.root);
    });
    problems.push(...(declaration.sensitive ? own.map(withoutSource) : own));
    vars.set(name, value ?? null);
    for (const text of sensitiveTexts(value ?? null)) context.view.conceal(text);
  }
  if (problems.length > 0) throw withCode('invalid_spec', new UserError(problems));
  const defaults = evaluateDefaults(test.defaults, scope);
  return { ...project, configuration: { ...configuration, vars, defaults } };
}

/** The project without its vars. A spec on disk is the root, as for `shellform apply`. Others run in the test's folder. */
export function loadSubject({ context: { machine }, path, test, folder }: Subject): LocatedProject {
  const problems: Diagnostic[] = [];
  const { text, location: written } = test.source;
  const beside = new Files(new Disk(dirname(path)));
  const found = collectProblems(problems, written, () => findModuleSource(text, { dir: '.' }, beside));
  if (!found) throw new UserError(problems);
  const isOnDisk = !/^(shellform|npm):/.test(text);
  const specFile = isOnDisk ? resolve(dirname(path), found.path) : path;
  const root = dirname(specFile);
  const files = isOnDisk ? new Files(new Disk(root)) : beside;
  const source = isOnDisk ? { ...found, path: basename(specFile), dir: '.' } : found;
  const spec = loadSource(
    source,
    files,
    (each) => relative(machine.cwd, resolve(root, each)),
    test.defaults !== undefined,
  );
  // The project's real states may lie here, and are not part of its assets or watched files.
  files.disk.hide(isNamedAsState);
  const environment = new Environment(machine.variables, {}, 'test');
  // Taking only the declarations leaves out the spec's own state and stages.
  const configuration = {
    root,
    spec: { root: spec.root },
    // What the test did not make is protected by `CheckedOperations` instead.
    isDisposable: () => true,
    vars: new Map(),
    files,
    environment,
  };
  const location = parseLocation(join(folder, STATE_FILE), folder, machine.variables, machine.cwd);
  return { specFile, hasSpec: true, configuration, missing: [], location, ownsState: true, isTemporary: true };
}

/** Finds the names that the spec lacks, before any script runs. */
export function checkNames(test: TestFile, root: ModuleDeclaration): void {
  const problems: Diagnostic[] = [];
  for (const [name, { location }] of [test, ...test.steps].flatMap(({ vars }) => [...vars])) {
    const hint = hintForName(name, root.vars.keys(), 'Declare it under "vars" there.');
    if (!root.vars.has(name))
      problems.push({ message: `The spec under test has no var named ${JSON.stringify(name)}.`, hint, location });
  }
  for (const { name, default: fallback, location } of root.vars.values()) {
    if (fallback !== undefined || test.vars.has(name)) continue;
    problems.push({
      message: `The test needs a value for the var "${name}".`,
      hint: `Add "${name}" under "vars" in the test file.`,
      location: test.source.location,
      related: [{ message: 'It is declared here, with no default.', location }],
    });
  }
  for (const { address, location } of test.steps.flatMap(({ expect = [] }) => expect)) {
    if (isDeclared(root, address)) continue;
    const hint = didYouMean(formatAddress(address), declaredAddresses(root)) ?? 'Write the address as a plan shows it.';
    problems.push({ message: `The spec under test has no ${formatAddress(address)}.`, hint, location });
  }
  if (problems.length > 0) throw new UserError(sortProblems(problems));
}

/** The vars of the file, and of this many steps over them. */
export function givenAt(test: TestFile, steps: number): TestVars {
  return new Map([test, ...test.steps.slice(0, steps)].flatMap(({ vars }) => [...vars]));
}

/** `dir` is the test file's folder, as `files` know it. */
export function scopeOf({ context, values }: Subject, files: Files, dir: string): Scope {
  const environment = new Environment(context.machine.variables);
  return {
    lookup: (root, name) => (root === 'env' ? environment.get(name) : values.get(name)),
    names: (root) => (root === 'env' ? environment.names() : [...values.keys()]),
    dir,
    files,
  };
}
