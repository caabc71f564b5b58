import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { REPOSITORY } from './support/build.ts';

/** Each folder of src/ imports only from itself and those before it. */
const LAYERS = [
  'model',
  'platform',
  'redaction',
  'yaml',
  'expr',
  'spec',
  'decide',
  'state',
  'script',
  'kubernetes',
  'engine',
  'app',
  'render',
  'convert',
  'cli',
  'index.ts',
];

/** What the bundler takes from outside src/. cel-js is pinned because it does not export its parser. */
const OUTSIDE = /^(package\.json|lib\/index\.cjs|node_modules\/@marcbachmann\/cel-js\/.*|docs\/examples\/.*\?raw)$/;

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"`](\.[^'"`]*)['"`]/g;
const USES_PROCESS = /(?<![\w#./-])process(\.[a-z]|\[)|['"](node:)?process['"]/;
const USES_DISK = /['"](node:)?(fs|child_process)(\/promises)?['"]|['"](execa|tinyglobby)['"]/;

const layerOf = (path) => /^src\/([^/]+)/.exec(path)?.[1];
const rankOf = (path) => LAYERS.indexOf(layerOf(path));

/** Each check takes the sources as `{path: text}`, and gives what breaks its rule. */
function importsOf(sources) {
  return Object.entries(sources).flatMap(([file, text]) =>
    Array.from(text.matchAll(RELATIVE_IMPORT), ([, path]) => [file, posix.join(posix.dirname(file), path)]),
  );
}

function importsFromLaterLayers(sources) {
  return importsOf(sources).filter(([file, target]) =>
    rankOf(target) < 0 ? !OUTSIDE.test(target) : rankOf(target) > rankOf(file),
  );
}

function cyclesIn(edges) {
  const cycles = [];
  const done = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) return cycles.push([...path.slice(path.indexOf(node)), node].join(' > '));
    if (done.has(node)) return;
    for (const next of new Set(edges.filter(([from]) => from === node).map(([, to]) => to)))
      visit(next, [...path, node]);
    done.add(node);
  };
  for (const [node] of edges) visit(node, []);
  return cycles;
}

const fileCycles = (sources) => cyclesIn(importsOf(sources));

/** Among folders that stand side by side, at any depth. The files directly in their parent may serve them all. */
function folderCycles(sources) {
  const edges = importsOf(sources).flatMap((pair) => {
    const [from, to] = pair.map((path) => posix.dirname(path).split('/'));
    const depth = from.findIndex((name, index) => name !== to[index]);
    return depth < 0 || depth >= to.length ? [] : [[from, to].map((path) => path.slice(0, depth + 1).join('/'))];
  });
  return cyclesIn(edges);
}

const filesThat = (pattern, isForbiddenIn) => (sources) =>
  Object.keys(sources).filter((file) => isForbiddenIn(layerOf(file)) && pattern.test(sources[file]));

const usersOfProcess = filesThat(USES_PROCESS, (layer) => !['platform', 'cli'].includes(layer));
const usersOfDisk = filesThat(USES_DISK, (layer) =>
  ['model', 'redaction', 'yaml', 'expr', 'spec', 'decide', 'engine'].includes(layer),
);

const files = globSync('src/**/*.{ts,js}', { cwd: REPOSITORY, ignore: '**/*.d.ts' });
const SOURCES = Object.fromEntries(files.map((file) => [file, readFileSync(join(REPOSITORY, file), 'utf8')]));

test('every source file is in a layer, and no layer is empty', () => {
  expect(new Set(files.map(layerOf))).toEqual(new Set(LAYERS));
});

test.each([
  ['no layer imports from a later one', importsFromLaterLayers],
  ['no files import each other in a cycle', fileCycles],
  ['no folders import each other in a cycle', folderCycles],
  ['only platform/ and cli/ use process', usersOfProcess],
  ['the engine and the layers that it evaluates with reach the machine only through platform/', usersOfDisk],
])('%s', (_, check) => {
  expect(check(SOURCES)).toEqual([]);
});

test.each([
  [importsFromLaterLayers, "import { main } from '../cli/main.ts';"],
  [importsFromLaterLayers, "import type {\n  Run,\n} from '../engine/run/run.ts';"],
  [importsFromLaterLayers, "export * from '../state/session.ts';"],
  [importsFromLaterLayers, "import '../render/display.ts';"],
  [importsFromLaterLayers, "await import(\n  '../convert/convert.ts'\n);"],
  [importsFromLaterLayers, "import text from '../script/transports/remote.sh?raw';"],
  [importsFromLaterLayers, "import { until } from '../../test/support/project.ts';"],
  [importsFromLaterLayers, "import yaml from '../../node_modules/yaml/dist/index.js';"],
  [usersOfProcess, 'const home = process.env.HOME;'],
  [usersOfProcess, "import { cwd } from 'node:process';"],
  [usersOfDisk, "import { readFile } from 'node:fs/promises';"],
])('planted fault %# is caught', (check, text) => {
  expect(check({ 'src/spec/load.ts': text })).toHaveLength(1);
});

test('planted cycles are caught', () => {
  expect(fileCycles({ 'src/spec/a.ts': "import './b.ts';", 'src/spec/b.ts': "import './a.ts';" })).toHaveLength(1);
  const folders = { 'src/spec/x/a.ts': "import '../y/z/b.ts';", 'src/spec/y/c.ts': "import '../x/d.ts';" };
  expect(fileCycles(folders)).toEqual([]);
  expect(folderCycles(folders)).toEqual(['src/spec/x > src/spec/y > src/spec/x']);
});
