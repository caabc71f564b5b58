// Times an apply that sends one large asset over SSH, beside scp. Its sshd listens on loopback.
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Command } from 'commander';
import { build } from 'esbuild';
import { execa } from 'execa';
import { watchMemory } from './memory.js';

const ROOT = join(import.meta.dirname, '..', '..');
const SHELLFORM = process.env.SHELLFORM_TEST_BIN ?? join(ROOT, 'bin', 'shellform.js');
const MIB = 2 ** 20;

const { size, runs } = new Command('node test/bench/asset.js')
  .option('--size <MiB>', 'of the asset', Number, 1024)
  .option('--runs <count>', 'timed runs of each tool', Number, 3)
  .parse()
  .opts();

const dir = mkdtempSync(join(tmpdir(), 'shellform-bench-'));
const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];

/** The tests' own server. Node 20 cannot load their TypeScript by itself. */
async function startSshd(options) {
  const outfile = join(dir, 'sshd.mjs');
  const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" };
  const entryPoints = [join(ROOT, 'test', 'support', 'services', 'sshd.ts')];
  await build({ entryPoints, outfile, banner, bundle: true, platform: 'node', format: 'esm' });
  return (await import(pathToFileURL(outfile))).startSshd(options);
}

function writeAsset(name, mebibytes) {
  const piece = randomBytes(MIB);
  for (let count = 0; count < mebibytes; count++) appendFileSync(join(dir, name), piece);
}

/** Runs a command that must leave a copy of this size on the host. */
async function timed(server, [file, ...args], mebibytes, { sampled = false } = {}) {
  const began = performance.now();
  const child = execa(file, args, { cwd: dir, env: { ...server.env, NODE_EXTRA_CA_CERTS: undefined } });
  const stopWatching = sampled ? watchMemory(child.pid) : () => undefined;
  let memory;
  await child.finally(() => {
    memory = stopWatching();
  });
  const seconds = (performance.now() - began) / 1000;
  if (statSync(server.path('copy')).size !== mebibytes * MIB) throw new Error(`${file} left an incomplete copy.`);
  rmSync(server.path('copy'));
  return { seconds, memory };
}

async function measure(server) {
  const SMALL = Math.ceil(size / 16);
  writeAsset('large', size);
  writeAsset('small', SMALL);
  const app = {
    connection: { host: 'box' },
    working_directory: server.dir,
    assets: { A: '${{ vars.file }}' },
    create: 'mv "$A" copy',
  };
  writeFileSync(join(dir, 'shellform.yaml'), JSON.stringify({ vars: { file: {} }, resources: { app } }));
  // A file that was written in the last two seconds is hashed a second time.
  await sleep(2500);
  const apply = (file) => [process.execPath, SHELLFORM, 'apply', '-y', '--replace', 'app', '--var', `file=${file}`];
  const scp = ['scp', '-q', '-F', server.path('config'), 'large', `box:${server.path('copy')}`];

  const small = await timed(server, apply('small'), SMALL, { sampled: true });
  const large = await timed(server, apply('large'), size, { sampled: true });
  const [ours, theirs] = [[], []];
  for (let run = 0; run < runs; run++) {
    theirs.push((await timed(server, scp, size)).seconds);
    ours.push((await timed(server, apply('large'), size)).seconds);
  }
  const row = (work, left, right, unit) =>
    `| ${work} | ${left.toFixed(1)} and ${right.toFixed(1)} ${unit} | ${(left / right).toFixed(2)}× |`;
  console.log('| Work | Measured | Ratio |\n| --- | --- | --- |');
  console.log(row(`apply with ${size} MiB, against \`scp\``, median(ours), median(theirs), 's'));
  if (large.memory) {
    console.log(row(`its peak memory, against ${SMALL} MiB`, large.memory.rss, small.memory.rss, 'MiB'));
  }
  const began = performance.now();
  await execa(process.execPath, [SHELLFORM, 'plan', '--var', 'file=large'], { cwd: dir });
  console.log(
    `\nThe plan alone, which takes the file's SHA-256, lasts ${((performance.now() - began) / 1000).toFixed(1)} s.`,
  );
}

let server;
try {
  // The forced command of the tests would keep scp from its SFTP server.
  server = await startSshd({ settings: ['Subsystem sftp internal-sftp', 'ForceCommand none'] });
  await measure(server);
} finally {
  await server?.stop();
  rmSync(dir, { recursive: true, force: true });
}
