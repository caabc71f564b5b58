import { posix } from 'node:path';
import { type Diagnostic, diagnosticsOf, type Location, type SourceFile, UserError } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/util/dict.ts';
import type { Value } from '../../model/value.ts';
import type { VarDeclaration } from '../declarations.ts';
import { rebasePath } from '../evaluate/path-var.ts';
import { acceptVar, isGiven, readAsYaml } from '../evaluate/var-value.ts';
import { hintForName } from '../fields/hints.ts';
import { withoutSource } from '../problems.ts';
import { type Assignment, readVarFile } from './var-files.ts';

/** Lowest precedence first. */
export interface GivenVars {
  readonly stage?: { readonly files: readonly SourceFile[]; readonly vars: readonly Assignment[] };
  readonly environment: Dict<string | undefined>;
  readonly files: readonly SourceFile[];
  /** Each is `name=value`. */
  readonly flags: readonly string[];
  /** Absolute: the root spec's folder, and the one that flags and the names of `files` start from. */
  readonly folders?: { readonly root: string; readonly cwd: string };
}

export interface RootVars {
  /** Lacks the vars that are `missing`. */
  readonly values: Map<string, Value>;
  readonly missing: Diagnostic[];
  readonly warnings: Diagnostic[];
}

/** A value for a var, and where it came from. */
interface Offer {
  readonly value: Value;
  /** A place in a var file, or the name of a flag or variable. */
  readonly source: Location | string;
}

type Offers = [name: string, offer: Offer][];
type Declared = ReadonlyMap<string, VarDeclaration>;

/** Throws a UserError with every bad value. A missing one is left to the caller, as `destroy` can do without. */
export function resolveRootVars(declared: Declared, given: GivenVars): RootVars {
  const result: RootVars = { values: new Map(), missing: [], warnings: [] };
  const problems: Diagnostic[] = [];
  const { files: stageFiles = [], vars: stageVars = [] } = given.stage ?? {};
  const offers = new Map([
    ...stageFiles.flatMap((file) => fromFile(declared, file, problems, result.warnings)),
    ...stageVars.map(({ name, value, location }): [string, Offer] => [name, { value, source: location }]),
    ...fromEnvironment(declared, given.environment),
    ...given.files.flatMap((file) => fromFile(declared, file, problems, result.warnings)),
    ...given.flags.flatMap((flag) => fromFlag(declared, flag, problems)),
  ]);
  for (const [name, declaration] of declared) {
    const offer = offers.get(name);
    if ((offer?.value ?? null) === null && declaration.default === undefined) {
      result.missing.push(missingVar(declaration));
      continue;
    }
    try {
      const value = acceptVar(declaration, offer && likeDefault(declaration, offer.value));
      result.values.set(name, declaration.type === 'path' ? fromRootSpec(value, offer, given) : value);
    } catch (error) {
      problems.push(...diagnosticsOf(error).map((problem) => placed(problem, offer?.source ?? 'default', declared)));
    }
  }
  if (problems.length > 0) throw new UserError(problems);
  return result;
}

/** A path starts from the var file that holds it, or from the current folder. A default starts from the spec. */
function fromRootSpec(path: Value, offer: Offer | undefined, { folders }: GivenVars): Value {
  if (!folders) return path;
  const file = typeof offer?.source === 'object' ? offer.source.file.name : '.';
  const dir = isGiven(offer?.value) ? posix.resolve(folders.cwd, posix.dirname(file)) : '.';
  return rebasePath(path, { dir }, { dir: '.' }, folders.root);
}

function environmentName(name: string): string {
  return `SHELLFORM_VAR_${name.replaceAll('-', '_')}`;
}

function fromEnvironment(declared: Declared, environment: GivenVars['environment']): Offers {
  return [...declared.keys()].flatMap((name) =>
    [environmentName(name), `SHELLFORM_VAR_${name}`].flatMap((source): Offers => {
      const value = environment[source];
      return value === undefined ? [] : [[name, { value, source }]];
    }),
  );
}

/** These messages about a var file quote no value. Others may, as in "the alias *hunter2". */
const QUOTES_NO_VALUE = /^(?:Duplicate key|This file|This line|This YAML|A second YAML|A var file)/;

function fromFile(declared: Declared, file: SourceFile, problems: Diagnostic[], warnings: Diagnostic[]): Offers {
  try {
    const assignments = readVarFile(file);
    if (assignments.length === 0) warnings.push({ message: `The var file ${file.name} sets nothing.` });
    return assignments.flatMap(({ name, value, location }): Offers => {
      if (declared.has(name)) return [[name, { value, source: location }]];
      // A file shared with other programs may hold their secrets, so the line is never shown.
      if (!name.startsWith('x-')) warnings.push(withoutSource({ ...undeclaredVar(name, declared), location }));
      return [];
    });
  } catch (error) {
    for (const problem of diagnosticsOf(error)) {
      const mayLeak = anySensitive(declared) && !QUOTES_NO_VALUE.test(problem.message);
      const vague = { message: 'This is not valid YAML or JSON.', hint: 'Quote the value, and check the indentation.' };
      problems.push(placed(mayLeak ? vague : problem, problem.location ?? file.name, declared));
    }
    return [];
  }
}

function fromFlag(declared: Declared, flag: string, problems: Diagnostic[]): Offers {
  const equals = flag.indexOf('=');
  const name = flag.slice(0, equals);
  if (equals > 0 && declared.has(name)) return [[name, { value: flag.slice(equals + 1), source: '--var' }]];
  const malformed = { message: 'It takes name=value.', hint: 'For example: --var replicas=3' };
  problems.push(prefixed(equals > 0 ? undeclaredVar(name, declared) : malformed, '--var'));
  return [];
}

/** With no declared type, text is read as YAML where the default is a number, boolean, list or map. */
function likeDefault(declaration: VarDeclaration, value: Value): Value {
  const staysText = declaration.type !== undefined || typeof (declaration.default ?? '') === 'string';
  if (staysText || typeof value !== 'string') return value;
  const read = readAsYaml(value);
  if (read !== undefined) return read;
  throw new UserError({
    message: `The var "${declaration.name}" is read as YAML, like its default, but this is empty or not valid YAML.`,
    hint: 'Write a value such as 3, true or [a, b], or declare the var with "type: string".',
  });
}

function undeclaredVar(name: string, declared: Declared): Diagnostic {
  const hint = hintForName(name, declared.keys(), 'Declare it under "vars".');
  return { message: `The spec has no var named ${JSON.stringify(name)}.`, hint };
}

function missingVar({ name, description, location }: VarDeclaration): Diagnostic {
  return {
    message: `The var "${name}" needs a value${description ? `: ${description.trim().replace(/\.$/, '')}` : ''}.`,
    hint: `Pass --var ${name}=VALUE, set ${environmentName(name)}, or put it in a --var-file.`,
    location,
  };
}

function anySensitive(declared: Declared): boolean {
  return [...declared.values()].some((declaration) => declaration.sensitive);
}

/** A location shows its line, and any line of a var file may hold a sensitive var, as in one-line JSON. */
function placed(problem: Diagnostic, source: Offer['source'], declared: Declared): Diagnostic {
  if (typeof source === 'string') return prefixed(problem, source);
  const located = { ...problem, location: source };
  return anySensitive(declared) ? withoutSource(located) : located;
}

function prefixed({ message, hint }: Diagnostic, source: string): Diagnostic {
  return { message: `${source}: ${message}`, hint };
}
