// Runs each shape at its size and at ten times that, and prints how time, memory and the state grow.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Command, Option } from 'commander';
import { SHAPES } from './shapes.js';

const SHELLFORM = process.env.SHELLFORM_TEST_BIN ?? join(import.meta.dirname, '..', '..', 'bin', 'shellform.js');
const COMMANDS = { apply: ['apply', '-y'], plan: ['plan', '--detailed-exitcode'], destroy: ['destroy', '-y'] };
const REPORTER = `process.on('exit', () => require('fs').writeFileSync('usage.json', JSON.stringify(process.resourceUsage())))`;
const MIB = 2 ** 20;

const flags = new Command('npm run bench:growth --')
  .addOption(new Option('--shapes <name...>', 'what to measure (default: all)').choices(SHAPES.map(({ name }) => name)))
  .option('--cpu', "give shellform's own CPU time, which varies less on a busy machine")
  .parse()
  .opts();

function run(args, cwd) {
  const env = { PATH: process.env.PATH, HOME: process.env.HOME };
  const start = performance.now();
  const options = { cwd, env, encoding: 'utf8', stdio: ['ignore', 'ignore', 'pipe'] };
  const { status, stderr } = spawnSync(process.execPath, ['-r', './report.cjs', SHELLFORM, ...args], options);
  const elapsed = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`shellform ${args.join(' ')} exited with ${status}:\n${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(join(cwd, 'usage.json'), 'utf8'));
  return { seconds: flags.cpu ? (userCPUTime + systemCPUTime) / 1e6 : elapsed, memory: maxRSS / 1024 };
}

/** Gives each figure with its unit, by name. */
function measure(shape, size) {
  const folder = mkdtempSync(join(tmpdir(), 'shellform-bench-'));
  try {
    for (const [name, text] of Object.entries({ ...shape.files(size), 'report.cjs': REPORTER })) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    const figures = {};
    let memory = 0;
    let state = 0;
    for (const [name, args] of Object.entries(COMMANDS)) {
      const used = run(args, folder);
      figures[name] = [used.seconds, 's'];
      memory = Math.max(memory, used.memory);
      state = Math.max(state, statSync(join(folder, 'shellform.state.json')).size / MIB);
    }
    return { ...figures, memory: [memory, 'MiB'], state: [state, 'MiB'] };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const row = (cells) => console.log(`| ${cells.join(' | ')} |`);
const number = (value) => value.toLocaleString('en', { maximumSignificantDigits: value < 100 ? 2 : 3 });

row(['Shape', 'Size', 'Apply', 'Plan', 'Destroy', 'Peak memory', 'State']);
console.log(`${'|---'.repeat(7)}|`);
for (const shape of SHAPES.filter(({ name }) => flags.shapes?.includes(name) ?? true)) {
  const [small, large] = [measure(shape, shape.size), measure(shape, shape.size * 10)];
  const cells = Object.entries(small).map(([name, [before, unit]]) => {
    const [after] = large[name];
    return `${number(before)} → ${number(after)} ${unit} (${(after / before).toFixed(1)}×)`;
  });
  row([shape.title, `${number(shape.size)} → ${number(shape.size * 10)} ${shape.unit}`, ...cells]);
}
