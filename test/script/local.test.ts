import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { temporaryFolder, until } from '../support/project.ts';
import { describeProtocol } from './protocol.ts';
import { isRunning, openRig, WAIT } from './rig.ts';

describe('the protocol', () => describeProtocol(openRig));

test("passes on shellform's environment, less its passphrases and an outer run's variables", async () => {
  const withheld = ['PASSPHRASE', 'NEW_PASSPHRASE', 'OUT_id', 'OLD_A', 'TRIGGER_a', 'KEY'];
  const environment = Object.fromEntries([...withheld, 'VAR_a'].map((name) => [`SHELLFORM_${name}`, 'outer']));
  const { run, workspace, dir } = await openRig({
    environment: { ...environment, LC_ALL: undefined, 'odd.name': 'outer' },
  });
  const script = 'env | grep -e =outer -e ^LC_ALL= | sort';
  expect((await run(script)).log).toMatch(/^(SHELLFORM_VAR_a=outer\n|odd.name=outer\n){2}$/);
  expect(await workspace.captureSecret('env | grep SHELLFORM_', dir)).toBe('SHELLFORM_VAR_a=outer');
});

test.each([undefined, 'C.UTF-8'])(
  'sends a launcher text of several bytes a character, with LC_ALL=%s',
  async (LC_ALL) => {
    const { run } = await openRig({ environment: { LANG: 'C.UTF-8', LC_ALL } });
    for (const TEXT of ['日本 🙂', 'é\x01\x7f\\'])
      expect((await run('printf %s "$TEXT"', { environment: { TEXT } })).log).toBe(TEXT);
  },
);

test('is not swayed by what the environment tells shells to do', async () => {
  const startUp = join(temporaryFolder(), 'start-up');
  writeFileSync(startUp, 'echo sourced');
  const { run } = await openRig({
    environment: { BASH_ENV: startUp, SHELLOPTS: 'errexit:xtrace', 'BASH_FUNC_wait%%': '() { echo exported; }' },
  });
  const outcome = await run('wait; exit 3', { secrets: { TOKEN: 'hunter2' } });
  expect(outcome).toMatchObject({ ending: { code: 3 }, log: 'sourced\nexported\n' });
});

test.each([
  [{ environment: { BIG: 'é'.repeat(66_000) } }, /environment\.BIG is too large/, /`files`/],
  [{ environment: { A: 'a\0b' } }, /environment\.A holds a NUL/, /`files`/],
  [{ secrets: { BIG: 'x'.repeat(140_000) } }, /secrets\.BIG is too large/, /path of a file/],
  [{ environment: { PPID: '1' } }, /environment\.PPID is not a name/, /another/],
  [{ files: { 'a b': '1' } }, /files\.a b is not a name/, /another/],
  [
    { environment: Object.fromEntries([...'ABCDEFGH'].map((name, n) => [name, 'x'.repeat(100_000 + n)])) },
    /largest entry is H/,
    /`files`/,
  ],
  [{ interpreter: ['sh', '-c'], script: '#'.repeat(140_000) }, /script is too large/, /`-c`/],
])('refuses what the system cannot pass (%#)', async (fields, message, hint) => {
  const { run } = await openRig();
  expect((await run('true', fields)).ending).toEqual({
    kind: 'not-started',
    problem: { message: expect.stringMatching(message), hint: expect.stringMatching(hint) },
  });
});

test('passes the largest value that it accepts', async () => {
  const { run } = await openRig();
  expect((await run('echo ${#A}', { environment: { A: 'x'.repeat(131_061) } })).log).toBe('131061\n');
});

test('calls a result that it cannot open flawed', async () => {
  const { run } = await openRig();
  const outcome = await run('rm "$SHELLFORM_OUTPUT"; ln -s "$SHELLFORM_OUTPUT" "$SHELLFORM_OUTPUT"');
  expect(outcome.flaw).toBe('cannot be read (ELOOP)');
});

test('lets a script handle SIGINT', async () => {
  const { run } = await openRig();
  expect((await run('trap "exit 7" INT; kill -INT $$')).ending).toEqual({ kind: 'exit', code: 7 });
});

test('does not take a stopped script for a finished one', async () => {
  const { run } = await openRig();
  const script =
    '(until ps -o state= -p $$ | grep -q T; do kill -0 $$ || exit; done; sleep 0.1; kill -CONT $$) & kill -STOP $$; exit 3';
  expect((await run(script)).ending).toEqual({ kind: 'exit', code: 3 });
});

test('ends a script whose launcher was killed, and goes on with another', async () => {
  const { run, line } = await openRig();
  const running = run(`echo id=1 >&3; echo $$ $PPID >pids; ${WAIT}`);
  const [pid, launcher] = (await line('pids')).split(' ').map(Number);
  process.kill(launcher, 'SIGKILL');
  expect(await running).toMatchObject({ ending: { kind: 'lost' }, result: { text: 'id=1' } });
  await until(() => !isRunning(pid), 'the script to end');
  expect((await run('echo again')).log).toBe('again\n');
});

test('logs captured output while the script runs', async () => {
  const { run, write } = await openRig();
  const { result } = await run(`echo early; ${WAIT}; echo late`, { capture: 'stdout', log: () => write('go') });
  expect(result.text).toBe('early\nlate');
});

describe('the log of a sensitive script', () => {
  const concealResult = () => undefined;

  test('is withheld if the result cannot be read, and so cannot be masked', async () => {
    const { run } = await openRig();
    const { log } = await run(`echo hunter2; echo '{"key": hunter2}' >&3`, { concealResult });
    expect(log).toMatch(/^\(The log is not shown.*\)\n$/);
  });

  test('has all of a half-written result masked, and not only its outputs', async () => {
    const { run } = await openRig();
    const concealed = [];
    await run(`printf 'id=7\\nkey<<END\\nhunter2' >&3; exit 1`, { concealResult: (each) => concealed.push(each) });
    expect(concealed.map(({ outputs }) => outputs)).toEqual([{ id: '7' }, {}]);
  });

  test('keeps only whole lines from its end', async () => {
    const { run } = await openRig();
    const { log } = await run('for n in 1 2 3 4 5 6; do head -c 700000 /dev/zero; echo " line $n"; done', {
      concealResult,
    });
    const [notice, ...lines] = log.trimEnd().split('\n');
    expect(notice).toMatch(/start of this long log is left out/);
    expect(new Set(lines.map((line) => line.length))).toEqual(new Set([700_007]));
    expect(lines.at(-1).slice(-6)).toBe('line 6');
  });
});

describe("a secret's command", () => {
  test('gives its output, less trailing newlines', async () => {
    const { workspace, dir, write } = await openRig();
    write('token', ' two\nlines \n\n');
    expect(await workspace.captureSecret('cat token; echo noise >&2', dir)).toBe(' two\nlines ');
  });

  test('is not held up by an agent that it starts', async () => {
    const { workspace, dir } = await openRig();
    expect(await workspace.captureSecret(`(${WAIT}) & echo hunter2`, dir)).toBe('hunter2');
  });

  test.each([
    ['echo "not signed in" >&2; exit 3', /^Its command exited with 3: not signed in$/],
    ['set -x; echo hunter2; false hunter2', /^Its command exited with 1\.$/],
    ['kill -KILL $$', /killed by SIGKILL/],
    ['yes', /printed more than/],
  ])('%j fails', async (command, message) => {
    const { workspace, dir } = await openRig();
    await expect(workspace.captureSecret(command, dir)).rejects.toThrow(message);
  });

  test('is killed with the scripts', async () => {
    const { workspace, dir, line } = await openRig();
    const running = workspace.captureSecret(`echo >began; ${WAIT}`, dir);
    await line('began');
    workspace.killAll();
    await expect(running).rejects.toThrow(/SIGKILL/);
  });
});
