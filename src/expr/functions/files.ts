import { posix } from 'node:path';
import { diagnosticsOf, type SourceFile } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import { matchPatterns, startOf } from '../../model/folders.ts';
import { isMap, UNKNOWN, type Unknown, unwrap, type Value, type ValueList } from '../../model/value.ts';
import { concatenate, refuseNull } from '../evaluate/sensitivity.ts';
import { Failure, fatal, locateWithin, type Span } from '../failure.ts';
import { splitText } from '../split.ts';
import { type CallContext, define, wrongType } from './builtin.ts';
import { digest } from './encodings.ts';

/** What one question to the disk counts for. */
const FILE_STEPS = 20;

function resolve({ evaluator }: CallContext, path: string): string {
  if (path === '' || path.includes('\0')) throw new Failure('A path cannot be empty or hold a NUL character.');
  return posix.isAbsolute(path) ? path : posix.join(startOf(evaluator.scope, path), path);
}

function withFiles<T>({ evaluator, sensitivity }: CallContext, use: (files: FileAccess) => T): T {
  evaluator.budget.spend(FILE_STEPS);
  try {
    return use(evaluator.scope.files);
  } catch (error) {
    const [first] = diagnosticsOf(error);
    throw sensitivity.seen || !first
      ? fatal('Cannot read a file whose path is sensitive.')
      : fatal(first.message, first.hint);
  }
}

function file(call: CallContext, path: string): string | Unknown {
  const resolved = resolve(call, path);
  const text = withFiles(call, (files) => files.read(resolved));
  if (text !== undefined) return text;
  const hint =
    'Paths are relative to the spec that holds them. If a resource writes this file, list it in "generates".';
  throw new Failure(`There is no file ${call.sensitivity.quote(resolved)}.`, hint);
}

function fileSha256(call: CallContext, path: string): Value {
  const resolved = resolve(call, path);
  // Unlike a file that cannot be read, a missing one is a failure that `try` catches.
  if (fileExists(call, path) === false) throw new Failure(`There is no file ${call.sensitivity.quote(resolved)}.`);
  return withFiles(call, (files) => files.hash(resolved));
}

function fileExists(call: CallContext, path: string): Value {
  const resolved = resolve(call, path);
  return withFiles(call, (files) => files.exists(resolved));
}

function glob(call: CallContext, name: string, patterns: ValueList, dir?: string): readonly string[] | Unknown {
  const texts = patterns.flat().map((pattern: Value) => {
    if (typeof pattern !== 'string') throw wrongType(name, 'patterns that are text', pattern);
    if (pattern === '') throw new Failure(`${name}() got an empty pattern.`);
    return pattern;
  });
  if (dir === undefined) return withFiles(call, (files) => matchPatterns(call.evaluator.scope, texts, files));
  const resolved = resolve(call, dir);
  return withFiles(call, (files) => files.glob(resolved, texts));
}

function fileset(call: CallContext, first: Value, patterns?: Value): Value {
  if (patterns === undefined) return glob(call, 'fileset', [first]);
  if (typeof first !== 'string') throw wrongType('fileset', 'a folder before its patterns', first);
  return glob(call, 'fileset', [patterns], first);
}

function hashFiles(call: CallContext, ...patterns: Value[]): Value {
  const paths = glob(call, 'hashFiles', patterns);
  if (paths === UNKNOWN) return paths;
  // A mistyped pattern would otherwise give a hash that never changes.
  if (paths.length === 0) throw new Failure(`No file matches ${call.sensitivity.quote(patterns.flat().join(', '))}.`);
  const hashes = paths.map((path) => withFiles(call, (files) => files.hash(resolve(call, path))));
  if (hashes.includes(UNKNOWN)) return UNKNOWN;
  return digest('sha256', paths.map((path, index) => `${path}\0${String(hashes[index])}\n`).join(''));
}

/** The values of a template or a manifest. */
export function checkValues(name: string, values: Value): void {
  const plain = unwrap(values);
  if (plain !== UNKNOWN && !isMap(plain)) throw wrongType(name, 'a map of values', plain);
}

/** Points a failure of `work` at the expression at `span` in the file, or hides it if the file is sensitive. */
export function within<T>(file: SourceFile, span: Span, isSensitive: boolean, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (isSensitive) {
      throw Object.assign(new Failure('An expression in a sensitive text failed.'), { fatal: error.fatal });
    }
    error.inner ??= locateWithin(span, error.span, (start, end) => ({ file, start, end }));
    error.span = undefined;
    throw error;
  }
}

function template(call: CallContext, path: string, values: Value = new Map()): Value {
  checkValues('template', values);
  const text = file(call, path);
  if (text === UNKNOWN) return concatenate([text, values]);
  call.evaluator.budget.spendOnText(text, 'loop');
  const source = { name: resolve(call, path), text };
  const { seen } = call.sensitivity;
  const parts = within(source, { start: 0, end: text.length }, seen, () => splitText(text));
  return concatenate(
    parts.map((part) =>
      typeof part === 'string'
        ? part
        : within(source, part, seen, () => refuseNull(call.evaluator.evaluateWith(part.source, values))),
    ),
  );
}

type Literals = readonly (readonly string[])[];

const FIRST_IS_PATH = { paths: ([paths = []]: Literals) => paths };

function filesetPaths([first = [], patterns]: Literals): readonly string[] {
  if (!patterns) return first;
  const included = patterns.length === 0 ? ['**'] : patterns.filter((pattern) => !pattern.startsWith('!'));
  return first.flatMap((dir) => included.map((pattern) => posix.join(dir, pattern)));
}

export const FILE_FUNCTIONS = {
  file: define(['text'], file, FIRST_IS_PATH),
  fileExists: define(['text'], fileExists, FIRST_IS_PATH),
  fileSha256: define(['text'], fileSha256, FIRST_IS_PATH),
  cleanPath: define(['text'], (_, path: string) => posix.normalize(path).replace(/(?<=.)\/$/s, '')),
  fileset: define(['any', 'any?'], fileset, { paths: filesetPaths }),
  hashFiles: define(['any...'], hashFiles, { paths: (literals) => literals.flat() }),
  template: define(['text', 'raw?'], template, FIRST_IS_PATH),
};
