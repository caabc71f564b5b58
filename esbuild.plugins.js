// The imports that src/ uses beyond plain modules: a file's text, and the schema's compiled validator.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { compileValidator, VALIDATOR_SUFFIX } from './src/spec/check/compile-validator.js';

const require = createRequire(import.meta.url);

const rawText = {
  name: 'raw-text',
  setup(bundler) {
    bundler.onLoad({ filter: /./ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: readFileSync(path), loader: 'text' } : undefined,
    );
  },
};

const validator = {
  name: 'validator',
  setup(bundler) {
    bundler.onLoad({ filter: /schema\.ts$/ }, async ({ path, suffix }) =>
      suffix === VALIDATOR_SUFFIX ? { contents: await compileValidator(path) } : undefined,
    );
  },
};

export const plugins = [rawText, validator];

/** Lets bundled CommonJS dependencies load Node's own modules. */
export const banner = {
  js: "import { createRequire as __req } from 'node:module'; const require = __req(import.meta.url);",
};

/**
 * Modules that are slow to set up and that a small run never calls. Their callers are synchronous and so cannot
 * `await import()`: they get a stand-in, which loads the module when one of its members is first read.
 * docs/benchmarks.md has the gain.
 */
export const onFirstUse = {
  name: 'on-first-use',
  setup(bundler) {
    const root = import.meta.dirname;
    const callers = [join(root, 'src'), dirname(require.resolve('commander'))];
    bundler.onResolve(
      { filter: /^(execa|tinyglobby|picomatch|re2js|node:child_process|node:module|node:readline)$/ },
      ({ path, importer }) =>
        callers.some((folder) => importer.startsWith(folder)) ? { path, namespace: 'on-first-use' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'on-first-use' }, ({ path }) => {
      const members = Object.keys(require(path)).map((name) => `get ${name}() { return require('${path}').${name}; }`);
      return { contents: `module.exports = { ${members.join(', ')} };`, resolveDir: root };
    });
  },
};

const STAND_INS = {
  // The file lock gives proper-lockfile its file functions. This default for them loads and patches all of `fs`.
  'graceful-fs': "module.exports = require('node:fs');",
  // The file lock has an exit hook of its own. Merely loading proper-lockfile's takes over the process's signals.
  'signal-exit': 'module.exports = () => undefined;',
};

/** Leaves out the parts of proper-lockfile that would alter the process, which a library must not do to its host. */
export const withoutOverridden = {
  name: 'without-overridden',
  setup(bundler) {
    const filter = new RegExp(`^(${Object.keys(STAND_INS).join('|')})$`);
    bundler.onResolve({ filter }, ({ path, importer }) =>
      path === 'signal-exit' && !importer.includes('proper-lockfile') ? undefined : { path, namespace: 'overridden' },
    );
    bundler.onLoad({ filter, namespace: 'overridden' }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};
