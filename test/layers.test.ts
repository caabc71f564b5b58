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

const rankOf = (path) => LAYERS.indexOf(/^src\/([^/]+)/.exec(path)?.[1]);

function forbiddenImports(file, text) {
  return Array.from(text.matchAll(RELATIVE_IMPORT), ([, path]) => posix.join(posix.dirname(file), path))
    .filter((target) => (rankOf(target) < 0 ? !OUTSIDE.test(target) : rankOf(target) > rankOf(file)))
    .map((target) => `${file} imports ${target}`);
}

const sources = globSync('src/**/*.{ts,js}', { cwd: REPOSITORY, ignore: '**/*.d.ts' });

test('every source file is in a layer, and no layer is empty', () => {
  expect(new Set(sources.map((file) => file.split('/')[1]))).toEqual(new Set(LAYERS));
});

test('no layer imports from a later one', () => {
  expect(sources.flatMap((file) => forbiddenImports(file, readFileSync(join(REPOSITORY, file), 'utf8')))).toEqual([]);
});

test.each([
  "import { main } from '../cli/main.ts';",
  "import type {\n  Run,\n} from '../engine/run/run.ts';",
  "export * from '../state/session.ts';",
  "import '../render/display.ts';",
  "await import(\n  '../convert/convert.ts'\n);",
  "import text from '../script/transports/remote.sh?raw';",
  "import { until } from '../../test/support/project.ts';",
  "import yaml from '../../node_modules/yaml/dist/index.js';",
])('the check catches %j', (text) => {
  expect(forbiddenImports('src/spec/load.ts', text)).toHaveLength(1);
});
