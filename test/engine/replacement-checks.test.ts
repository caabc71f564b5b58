// A replacement whose create could not start must leave the old object alone.
import { describe, expect, test } from 'vitest';
import { applied, idOf, plain, scripts } from '../support/scripted.ts';

const TOO_MUCH = Object.fromEntries(Array.from('ABCDEFGH', (name) => [name, 'x'.repeat(100_000)]));
const SEEN_IN_VALUES = [
  ['an environment over the total limit', { environment: TOO_MUCH }, /environment is too large/],
  ['a host that is not valid', { connection: { host: 'a,b' } }, /connection\.host/],
  ['a script too long for -c', { interpreter: ['sh', '-c'], create: '#'.repeat(140_000) }, /script is too large/],
];
const MISSING_PROGRAMS = [
  ['a mistyped #!', { create: '#!/usr/bin/pyhton3\nprint()' }, /\/usr\/bin\/pyhton3 was not found/],
  ['a mistyped program after env', { create: '#!/usr/bin/env pyhton3\nprint()' }, /pyhton3 was not found/],
  ['a mistyped interpreter', { interpreter: ['bsah'] }, /bsah was not found/],
];
const UNSET_SECRET = ['a secret that is not set', { secrets: { TOKEN: { env: 'UNSET' } } }, /UNSET is not set/];

describe('a replacement deletes nothing', () => {
  const FILE_AS_FOLDER = ['a file as its folder', { working_directory: 'shellform.yaml' }, /cannot be entered/];

  test.each([...SEEN_IN_VALUES, ...MISSING_PROGRAMS, FILE_AS_FOLDER])(
    'with %s, which the plan tells',
    async (_, fields, message) => {
      const p = await applied({ a: plain({ triggers: 1 }) });
      p.declare({ a: plain({ triggers: 2, ...fields }) });
      expect((await p.fails('plan')).stderr).toMatch(message);
      expect((await p.failedApply()).calls).toEqual([]);
    },
  );

  test.each([
    MISSING_PROGRAMS[0],
    ['a missing folder', { working_directory: 'nope' }, /nope does not exist/],
    ['a secret whose command fails', { secrets: { TOKEN: { command: 'exit 3' } } }, /TOKEN is missing/],
  ])('with %s, once its dependency is done', async (_, fields, message) => {
    const p = await applied({ a: plain({ triggers: 1 }) });
    p.declare({ first: plain(), a: plain({ triggers: 2, depends_on: 'first', ...fields }) });
    const { all, calls } = await p.failedApply();
    expect(all).toMatch(message);
    expect(all).toContain('a is not replaced, since its create could not start');
    expect(calls).toEqual(['create first']);
    expect(await p.record('a')).toMatchObject({ status: 'ready' });
  });
});

describe('a dependent that would be deleted ahead', () => {
  const chain = (version, fields) => ({
    base: plain({ triggers: version }),
    middle: plain({ triggers: idOf('base') }),
    top: plain({ triggers: idOf('middle'), ...fields }),
  });

  test.each([...SEEN_IN_VALUES, ...MISSING_PROGRAMS, UNSET_SECRET])(
    'stops every delete with %s',
    async (_, fields, message) => {
      const p = await applied(chain(1));
      p.declare(chain(2, fields));
      const { all, calls } = await p.failedApply();
      expect(all).toMatch(message);
      expect(calls).toEqual([]);
    },
  );

  test('stops the delete of a removed instance that it depended on', async () => {
    const p = await applied({ base: plain(), top: plain({ triggers: 1, depends_on: 'base' }) });
    p.declare({ top: plain({ triggers: 2, ...UNSET_SECRET[1] }) });
    expect((await p.failedApply()).calls).toEqual([]);
  });

  test('may get its folder and its interpreter from the dependency', async () => {
    const spec = (version) => ({
      base: plain({ triggers: version, create: `${scripts.create}\nmkdir ${version}; ln -s "$BASH" ${version}/bash` }),
      top: plain({ triggers: idOf('base'), working_directory: version, interpreter: ['./bash'] }),
    });
    const p = await applied(spec('v1'));
    p.declare(spec('v2'));
    expect(await p.applyCalls()).toEqual(['delete top', 'delete base', 'create base', 'create top']);
  });
});

test('depends_on lets a new resource take the name that a replaced one gives up', async () => {
  const named = (NAME, fields) => plain({ environment: { NAME }, ...fields });
  const p = await applied({ web: named('port80') });
  p.declare({ web: named('port8080'), proxy: named('port80', { depends_on: 'web' }) });
  expect(await p.applyCalls()).toEqual(['delete web', 'create web', 'create proxy']);
  expect(p.object('port80')).toBeDefined();
});
