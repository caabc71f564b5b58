// Times shellform beside its peers, and prints the tables of docs/benchmarks.md.

import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { execaNode } from 'execa';
import { CASES, PHASES } from './cases.js';
import { runCycle, versionOf } from './cycle.js';
import { KUBERNETES_CASES, measureKubernetes } from './kubernetes.js';
import { report } from './report.js';
import { TOOLS } from './tools.js';

/** Each is a program in this folder, with flags of its own, that prints its own table. */
const PROGRAMS = [
  { name: 'growth', title: 'Growth' },
  { name: 'asset', title: 'A large asset' },
  { name: 'reconcile', title: 'A long reconcile' },
];

function positive(text) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

const choice = (flags, what, all) => new Option(flags, `${what} (default: all)`).choices(all.map(({ name }) => name));
const flags = new Command('npm run bench --')
  .addOption(choice('--cases <name...>', 'what to measure', [...CASES, ...KUBERNETES_CASES, ...PROGRAMS]))
  .addOption(choice('--tools <name...>', 'whom to measure', TOOLS))
  .option('--runs <count>', 'timed runs of each case (default: 3 to 21, by its length)', positive)
  .option('--limit <seconds>', 'when to give up on one command (default: 60, or 1 for each 100 resources)', positive)
  .parse()
  .opts();

const chosen = (all, names) => all.filter(({ name }) => names?.includes(name) ?? true);
const cases = chosen(CASES, flags.cases);
const tools = chosen(TOOLS, flags.tools);
const versions = new Map(tools.map((tool) => [tool, versionOf(tool)]));
const isInstalled = (tool) => versions.get(tool) !== undefined;

const interrupt = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt.abort(new Error('Interrupted.')));

const limitOf = (work) => flags.limit ?? Math.max(60, work.size / 100);

/** Short cycles vary the most and cost the least. The longest are not repeated at all. */
function runsAfter(first) {
  const seconds = Object.values(first).reduce((sum, phase) => sum + (phase.seconds ?? Infinity), 0);
  if (seconds === Infinity) return 0;
  if (flags.runs) return flags.runs;
  if (seconds > 30) return 0;
  if (seconds > 4) return 3;
  return seconds > 1 ? 5 : 21;
}

/** A tool's first cycle warms the caches and gives its memory. Then the tools take turns, unwatched. */
async function measureCase(work) {
  const run = (tool, sampled) => runCycle(tool, work, { limit: limitOf(work), sampled, signal: interrupt.signal });
  const entries = [];
  for (const tool of tools.filter(isInstalled)) {
    console.error(`${work.title}: ${tool.name}`);
    entries.push({ tool, first: await run(tool, true), timed: [] });
  }
  const due = () => entries.filter(({ first, timed }) => timed.length < runsAfter(first));
  while (due().length > 0) for (const { tool, timed } of due()) timed.push(await run(tool, false));
  return entries;
}

function median(values) {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function resultOf(work, tool, phase, { first, timed } = {}) {
  if (!tool.command(work, phase)) return undefined;
  if (!first) return { note: 'not installed' };
  const runs = (timed.length > 0 ? timed : [first]).map((cycle) => cycle[phase]);
  if (runs.some((each) => each?.overLimit)) return { note: `over ${limitOf(work)} s` };
  if (runs.includes(undefined)) return { note: 'not reached' };
  return { seconds: median(runs.map(({ seconds }) => seconds)), memory: first[phase].memory, once: runs.length === 1 };
}

function setting() {
  const machine = `${type()}, ${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const programs = tools
    .filter(({ version }) => version)
    .map((tool) => `${tool.name === 'node' ? 'Node' : tool.title} ${versions.get(tool) ?? 'is not installed'}`);
  return `${machine}. ${programs.join(', ')}.`;
}

try {
  for (const tool of tools)
    if (!isInstalled(tool)) console.error(`${tool.name} is not on PATH, so it is not measured.`);
  const results = new Map();
  for (const work of cases) {
    const entries = await measureCase(work);
    for (const tool of tools) {
      const entry = entries.find((each) => each.tool === tool);
      for (const phase of PHASES) results.set([work.name, tool.name, phase].join(), resultOf(work, tool, phase, entry));
    }
  }
  console.log(cases.length > 0 ? report(setting(), cases, tools, (...key) => results.get(key.join())) : setting());
  const manifests = chosen(KUBERNETES_CASES, flags.cases);
  if (manifests.length > 0) {
    console.log(`\n${await measureKubernetes(manifests, { runs: flags.runs, signal: interrupt.signal, median })}`);
  }
  for (const { name, title } of chosen(PROGRAMS, flags.cases)) {
    console.log(`\n### ${title}\n`);
    await execaNode(join(import.meta.dirname, `${name}.js`), {
      stdio: 'inherit',
      ipc: false,
      cancelSignal: interrupt.signal,
    });
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
