// Reads a `*.test.yaml` file.
import type { Root } from '../../expr/expression.ts';
import { type Address, parseAddress } from '../../model/address.ts';
import { type Diagnostic, type ErrorCode, type Location, type SourceFile, UserError } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import { LIMITS } from '../../model/limits.ts';
import type { Action } from '../../model/plan.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import { checkAgainstSchema } from '../check/against-schema.ts';
import { checkSavedText, parseUserYaml } from '../check/file-text.ts';
import { namesBy } from '../check/references.ts';
import type { Term } from '../declarations.ts';
import { referencesOf } from '../evaluate/terms.ts';
import { hintForName } from '../fields/hints.ts';
import { readFields } from '../load/field-terms.ts';
import { childOf, entriesOf, type Literal, literalOf, SpecParser, textOf } from '../load/parser.ts';
import { readScript } from '../load/scripts.ts';
import { sortProblems } from '../problems.ts';
import validateTest from './schema.ts?validator';

export interface TestFile {
  readonly source: Literal;
  readonly vars: TestVars;
  readonly defaults?: Term;
  readonly setup?: Literal;
  readonly teardown?: Literal;
  readonly steps: readonly TestStep[];
}

/** `location` is where the name is written. */
export type TestVars = ReadonlyMap<string, { readonly term: Term; readonly location: Location }>;

export interface TestStep {
  readonly location: Location;
  readonly before?: Literal;
  readonly vars: TestVars;
  /** Undefined if the plan may hold anything. */
  readonly expect?: readonly Expectation[];
  readonly fails?: ErrorCode;
  readonly check?: Literal;
}

export interface Expectation {
  readonly address: Address;
  readonly action: Action;
  readonly location: Location;
}

const TEST_NAMES = new Set(['id', 'dir', 'setup']);
const NO_NAMES = new Set<string>();

/** `files` start from the test file's folder. Throws one UserError with every error. */
export function loadTestFile(file: SourceFile, files: FileAccess): TestFile {
  const root = parse(file);
  const { problems: shapeProblems, faulty } = checkAgainstSchema(root, validateTest, 'A test file');
  const problems = [...shapeProblems];
  const declared = (name: Root): ReadonlySet<string> => (name === 'test' ? TEST_NAMES : NO_NAMES);
  const names = namesBy(() => new Map());
  const parser = new SpecParser({ dir: '.', isRoot: true, files, names, faulty, problems }, declared);
  const source = literalOf(childOf(root, 'source'), 'source', problems);
  const steps = childOf(root, 'steps');
  const test = {
    vars: readVars(parser, root),
    defaults: readDefaults(parser, childOf(root, 'defaults')),
    setup: scriptOf(parser, root, 'setup'),
    teardown: scriptOf(parser, root, 'teardown'),
    steps: steps?.kind === 'list' ? steps.items.map((step) => readStep(parser, step)) : [],
  };
  if (source && problems.length === 0) return { source, ...test };
  throw new UserError(sortProblems(problems));
}

function parse(file: SourceFile): YamlNode {
  if (Buffer.byteLength(file.text) > LIMITS.specBytes) {
    const message = `${file.name} is larger than ${LIMITS.specBytes / 2 ** 20} MiB, the limit for a test file.`;
    throw new UserError({ code: 'invalid_spec', message, hint: 'Keep long scripts in files of their own.' });
  }
  checkSavedText(file);
  const root = parseUserYaml(file);
  if (root) return root;
  const hint = 'Name what to test, as in "source: .".';
  throw new UserError({ message: `${file.name} is empty.`, hint, location: { file, start: 0, end: 0 } });
}

function readStep(parser: SpecParser, node: YamlNode): TestStep {
  const expect = childOf(node, 'expect');
  const [first] = entriesOf(node).values();
  return {
    location: first?.keyLocation ?? node.location,
    before: scriptOf(parser, node, 'before'),
    vars: readVars(parser, node),
    expect: expect && readExpectations(parser, expect),
    fails: textOf(childOf(node, 'fails')) as ErrorCode | undefined,
    check: scriptOf(parser, node, 'check'),
  };
}

function readExpectations(parser: SpecParser, expect: YamlNode): Expectation[] {
  return [...entriesOf(expect)].flatMap(([key, { node, keyLocation: location }]) => {
    const address = parser.attempt(location, () => parseAddress(key));
    return address ? { address, action: textOf(node) as Action, location } : [];
  });
}

function scriptOf(parser: SpecParser, parent: YamlNode, name: string): Literal | undefined {
  const node = childOf(parent, name);
  if (!node) return undefined;
  const hint =
    'The script gets each var as $VAR_name, each output as $OUT_name, and $SHELLFORM_TEST_ID and $SHELLFORM_TEST_DIR.';
  // `readScript` looks only for the names that a spec can use.
  const found = /(?<!\$)\$\{\{\s*test\.[^}]*\}*/.exec(textOf(node) ?? '');
  if (found && node.kind === 'scalar') {
    const location = node.locate(found.index, found.index + found[0].length);
    parser.report('Scripts are never expanded, so that a value cannot become code.', hint, location);
  }
  return { text: readScript(parser, name, node, hint), location: node.location };
}

function readVars(parser: SpecParser, parent: YamlNode): TestVars {
  return new Map(
    Array.from(entriesOf(childOf(parent, 'vars')), ([name, { node, keyLocation }]) => [
      name,
      { term: checked(parser.term(node), parser.file.problems), location: keyLocation },
    ]),
  );
}

function readDefaults(parser: SpecParser, node: YamlNode | undefined): Term | undefined {
  if (node?.kind !== 'map') return undefined;
  const entries = readFields(parser, node, 'defaults');
  return checked({ kind: 'map', entries, location: node.location }, parser.file.problems);
}

function checked(term: Term, problems: Diagnostic[]): Term {
  for (const { root, name, location } of referencesOf(term)) {
    if (root !== 'test' && root !== 'env') {
      const hint = 'Use test.id, test.dir, test.setup or env.';
      problems.push({ message: `A test file cannot use "${root}".`, hint, location });
    } else if (root === 'test' && name !== undefined && !TEST_NAMES.has(name)) {
      problems.push({
        message: `test has no ${JSON.stringify(name)}.`,
        hint: hintForName(name, TEST_NAMES, ''),
        location,
      });
    }
  }
  return term;
}
