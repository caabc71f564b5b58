// The work that every tool is given, and the check that it was done.

export const PHASES = ['apply', 'plan', 'destroy'];
export const PARALLELISM = 10;
export const LOG = 'calls.log';

/** A case marked `alone` shows how shellform grows, so no peer runs it. */
export const CASES = [
  { name: '1', title: '1 resource', size: 1 },
  { name: '100', title: '100 resources', size: 100 },
  { name: '1000', title: '1,000 resources', size: 1000 },
  { name: '10000', title: '10,000 resources', size: 10_000 },
  { name: 'for_each', title: '`for_each` of 1,000', size: 1000, repeated: true },
  { name: 'for_each-10000', title: '`for_each` of 10,000', size: 10_000, repeated: true, alone: true },
  { name: 'for_each-100000', title: '`for_each` of 100,000', size: 100_000, repeated: true, alone: true },
  { name: 'chain', title: 'chain of 200', size: 200, chained: true },
  { name: 'read', title: '1,000 with `read`', size: 1000, reads: true },
  { name: 'sh', title: '1,000 with `sh -c`', size: 1000, interpreter: ['/bin/sh', '-c'] },
];

/** It does next to nothing, so that what is measured is the tool. */
export const scriptFor = (action) => `echo "${action} $NAME" >> ${LOG}`;

export const namesOf = ({ size }) => Array.from({ length: size }, (_, index) => `r${index}`);

/** The scripts that a phase runs for each resource. */
export function actionsOf({ reads }, phase) {
  if (!reads) return { apply: ['create'], plan: [], destroy: ['delete'] }[phase];
  return { apply: ['create', 'read'], plan: ['read'], destroy: ['read', 'delete'] }[phase];
}

export function namesInOrder(work, phase) {
  return work.chained && phase === 'destroy' ? namesOf(work).reverse() : namesOf(work);
}

/** Whether the log shows each script exactly once, and a chain in its order. */
export function isDone(work, phase, log) {
  const due = actionsOf(work, phase).flatMap((action) => namesInOrder(work, phase).map((name) => `${action} ${name}`));
  const ran = log.split('\n').filter(Boolean);
  return work.chained ? due.join() === ran.join() : due.sort().join() === ran.sort().join();
}
