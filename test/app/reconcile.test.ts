import { expect, test } from 'vitest';
import { Project, until, waitForFile } from '../support/project.ts';

const file = (name, fields = {}) => ({
  create: `echo "create ${name}" >> calls; touch ${name}`,
  read: `test -e ${name} || exit 44`,
  ...fields,
});
const eventsIn = (text) => text.split('\n').flatMap((line) => (line.endsWith('}') ? JSON.parse(line) : []));
const roundsIn = (events) => events.filter(({ type }) => type === 'round-finished');

async function reconcile(project, code, rounds, ...args) {
  const { stdout } = await project.exits(
    code,
    'reconcile',
    '--json',
    '--every',
    '10ms',
    '--rounds',
    `${rounds}`,
    ...args,
  );
  const events = eventsIn(stdout);
  const warnings = events.filter(({ type }) => type === 'warning').map(({ message }) => message);
  return { outcomes: roundsIn(events).map(({ outcome }) => outcome), rounds: roundsIn(events), warnings };
}

test('it repairs only if --allow permits every change, and never for always alone', async () => {
  const resources = { a: file('a'), tick: { always: true, create: 'echo tick >> calls' } };
  const project = new Project({ resources });
  await project.apply();
  project.remove('a');
  project.calls();
  expect((await project.ok('reconcile', '--rounds', '1')).stdout).toMatch(/create a[\s\S]*Round 1: something differs/);
  expect((await reconcile(project, 0, 1, '--allow', 'update')).outcomes).toEqual(['reported']);
  expect(project.calls()).toEqual([]);

  const { outcomes } = await reconcile(project, 0, 3, '--allow', 'create,update');
  expect(outcomes).toEqual(['repaired', 'unchanged', 'unchanged']);
  expect(project.calls().sort()).toEqual(['create a', 'tick']);
  expect(JSON.parse((await project.ok('history', '--json')).stdout).runs.map(({ command }) => command)).toEqual([
    'reconcile',
    'apply',
  ]);
});

test('a failed instance is tried again, with a growing pause, only if it is idempotent', async () => {
  const failing = (name, idempotent) => ({ create: `echo ${name} >> calls; exit 1`, idempotent });
  const project = new Project({ resources: { once: failing('once', false), again: failing('again', true) } });
  const { outcomes, rounds, warnings } = await reconcile(project, 1, 3, '--allow', 'create,replace');
  expect(outcomes).toEqual(['failed', 'failed', 'failed']);
  expect(project.calls().sort()).toEqual(['again', 'again', 'again', 'once']);
  expect(rounds[1].next_in_ms).toBeGreaterThanOrEqual(30);
  expect(warnings.join()).toMatch(/once is failed .* leaves it/);
});

test('it warns of an instance that drifts again after each repair', async () => {
  const read = 'echo x >> count; echo "n=$(wc -l < count)" >&3';
  const project = new Project({ resources: { a: { create: 'true', idempotent: true, read } } });
  const { warnings } = await reconcile(project, 0, 3, '--allow', 'create,update');
  expect(warnings).toEqual(['a drifts again after each repair: 3 rounds in a row.']);
});

test('a broken spec, a held lock and a slow round each cost one round, and SIGTERM ends it with 0', async () => {
  const project = new Project({ resources: { hold: { create: `touch began; ${waitForFile('go')}` } } });
  const holder = project.start(['apply', '-y']);
  await until(() => project.exists('began'));
  project.spec('resources: [');
  const child = project.start(['reconcile', '--json', '--every', '200ms', '--allow', 'create,forget']);
  let printed = '';
  child.stdout.on('data', (text) => {
    printed += text;
  });
  const sees = (check) => until(() => eventsIn(printed.slice(0, printed.lastIndexOf('\n') + 1)).some(check));
  await sees(({ code }) => code === 'invalid_spec');
  project.spec({ resources: { a: file('a') } });
  await sees(({ code }) => code === 'locked');
  project.write('go', '');
  await holder;
  await until(() => project.exists('a'));
  await sees(({ outcome }) => outcome === 'unchanged');
  child.kill('SIGTERM');
  expect((await child).exitCode).toBe(0);
  expect(project.exists('shellform.state.json.lock')).toBe(false);

  project.spec({ data: { slow: { read: waitForFile('never') } } });
  expect((await reconcile(project, 1, 2, '--timeout', '200ms')).outcomes).toEqual(['error', 'error']);
});

test('an expired instance that prevent_destroy keeps is reported', async () => {
  const project = new Project({ resources: { a: file('a', { expires_after: '1ms', prevent_destroy: true }) } });
  await project.apply();
  expect((await reconcile(project, 0, 1, '--allow', 'replace')).outcomes).toEqual(['reported']);
});
