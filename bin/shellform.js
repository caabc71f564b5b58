#!/usr/bin/env node
const { loadBundle } = require('./bundle.js');
const { expectResources } = require('./optimizer.js');

const args = process.argv.slice(2);
const bundle = loadBundle(args.find((word) => /^(plan|apply|destroy)$/.test(word)) ?? 'other');
// Stands if the work is ever left waiting on nothing, which must not pass for success.
process.exitCode = 1;
// Nothing is left to do by then, and taking the heap apart would only cost time.
process.once('beforeExit', () => process.exit());
bundle.exports.main(args, expectResources).then((code) => {
  process.exitCode = code;
  // A run that failed may have stopped before it reached most of its code.
  if (code === 0 || code === 2) process.once('exit', bundle.keepBytecode);
});
