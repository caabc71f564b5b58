// Whether `reconcile` stays flat: memory, descriptors and processes after all its rounds, against the first tenth.
// It reads /proc, so it runs only on Linux. Exits with 1 if anything grew.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { execaNode } from 'execa';

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '1000' }, resources: { type: 'string', default: '100' } },
});
const [rounds, size] = [Number(values.rounds), Number(values.resources)];
if (!(rounds >= 20 && size >= 1)) throw new Error('Give at least 20 rounds and 1 resource.');

const BIN = process.env.SHELLFORM_TEST_BIN ?? join(import.meta.dirname, '../../bin/shellform.js');
const MOST_GROWTH = 0.1;
/** One object is removed this often, so that rounds that lock and apply are measured too. */
const REPAIR_EVERY = 5;
/** Memory rises and falls with each collection, so each figure is the median of the rounds that lead up to it. */
const WINDOW = Math.floor(rounds / 20);

function sample(pid) {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'latin1').match(/\d+/g) ?? [],
  );
  return {
    memory: Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))[1]) / 1024,
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    processes: children.length,
  };
}

async function measure(cwd) {
  const object = {
    for_each: Array.from({ length: size }, (_, index) => `r${index}`),
    create: 'touch "$SHELLFORM_KEY"',
    read: 'test -e "$SHELLFORM_KEY" || exit 44',
  };
  writeFileSync(join(cwd, 'shellform.yaml'), JSON.stringify({ resources: { object } }));
  const env = { SHELLFORM_STATE: '', SHELLFORM_STAGE: '', SHELLFORM_PASSPHRASE: '' };
  // The pause is for the sample, which is taken between rounds.
  const args = ['reconcile', '--json', '--every', '100ms', '--allow', 'create'];
  const child = execaNode(BIN, args, { cwd, env, ipc: false, buffer: false, stderr: 'inherit', reject: false });
  const samples = [];
  let repairs = 0;
  try {
    for await (const line of createInterface({ input: child.stdout })) {
      const { type, outcome, round } = JSON.parse(line);
      if (type !== 'round-finished') continue;
      if (outcome === 'repaired') repairs++;
      else if (outcome !== 'unchanged') throw new Error(`Round ${round} ended as ${outcome}.`);
      if (samples.push(sample(child.pid)) === rounds) return { samples, repairs };
      if (round % REPAIR_EVERY === 0) rmSync(join(cwd, 'r0'), { force: true });
    }
    throw new Error(`reconcile ended after ${samples.length} rounds.`);
  } finally {
    child.stdout.resume();
    child.kill();
    await child;
  }
}

const folder = mkdtempSync(join(tmpdir(), 'shellform-bench-'));
const { samples, repairs } = await measure(folder).finally(() => rmSync(folder, { recursive: true }));
const early = Math.floor(rounds / 10);
const median = (name, end) =>
  samples
    .slice(end - WINDOW, end)
    .map((each) => each[name])
    .sort((left, right) => left - right)[Math.floor(WINDOW / 2)];

console.log(`${rounds} rounds of ${size} resources, ${repairs} of them with a repair.\n`);
console.log(`| | After ${early} rounds | After ${rounds} rounds |\n|---|---|---|`);
for (const [name, label, growth] of [
  ['memory', 'Resident memory, MiB', MOST_GROWTH],
  ['descriptors', 'Open descriptors', 0],
  ['processes', 'Child processes', 0],
]) {
  const [before, after] = [median(name, early), median(name, rounds)];
  console.log(`| ${label} | ${Math.round(before)} | ${Math.round(after)} |`);
  if (after > before * (1 + growth)) process.exitCode = 1;
}
