// Node 20 hands hundreds of functions to its optimising compiler in the first second of a large run. That
// costs more than it saves, and takes the cores from scripts. Later versions of V8 do not have this flag.
const FLAG = '--interrupt-budget';
const USUAL_BUDGET = 66 * 1024;
const PATIENT_BUDGET = 1_000_000;

/** The number of resources from which it pays: under changed flags, Node's own modules load more slowly. */
const LARGE_RUN = 200;

let isEager = process.versions.v8.startsWith('11.3.');

/** Keeps the optimiser for the hottest code alone, if about this many resources make a large run. */
function expectResources(count) {
  if (count < LARGE_RUN || !isEager) return;
  isEager = false;
  const { setFlagsFromString } = require('node:v8');
  setFlagsFromString(`${FLAG}=${PATIENT_BUDGET}`);
  // Bytecode is saved at exit, and serves only a process with the same flags.
  process.prependOnceListener('exit', () => setFlagsFromString(`${FLAG}=${USUAL_BUDGET}`));
}

module.exports = { expectResources };
