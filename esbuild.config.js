// Bundles src/ into one file, which starts several times faster than its loose dependencies.
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { licenses } from './esbuild.licenses.js';
import { onFirstUse, plugins, withoutOverridden } from './esbuild.plugins.js';

const root = import.meta.dirname;
const outdir = resolve(process.argv[2] ?? join(root, 'dist'));

rmSync(outdir, { recursive: true, force: true });
const options = {
  absWorkingDir: root,
  // One bundle serves both front ends. The command line never sets up the library's part.
  stdin: {
    contents: "export { main } from './src/cli/main.ts'; export const loadLibrary = () => import('./src/index.ts');",
    resolveDir: root,
  },
  bundle: true,
  // bin/bundle.js can cache the bytecode only of a script. What `import()` names is still set up on demand.
  format: 'cjs',
  supported: { 'dynamic-import': false },
  // bin/bundle.js calls this function. The sources are modules, so they count on strict mode.
  banner: { js: "(function (module, require, __filename) { 'use strict';" },
  footer: { js: '})' },
  define: { 'import.meta.url': '__filename' },
  minifyWhitespace: true,
  lineLimit: 200,
  platform: 'node',
  target: 'node20.19',
  // Large, rarely needed, and loaded on demand.
  external: ['pg', '@aws-sdk/*', '@cdktn/hcl2json'],
  // yaml's build for Node prints all that it reads, secrets too, if LOG_TOKENS is set. Its portable build does not.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  plugins: [...plugins, onFirstUse, withoutOverridden, licenses],
  logLevel: 'warning',
};
await Promise.all([
  build({ ...options, outfile: join(outdir, 'main.cjs'), minify: true }),
  // The same program under its own names, for the stack traces of SHELLFORM_DEBUG.
  build({ ...options, outfile: join(outdir, 'debug.cjs') }),
]);
