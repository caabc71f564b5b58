import { expect, test } from 'vitest';
import { loadSpec } from '../../src/spec/load/load.ts';
import { findModuleSource } from '../../src/spec/load/sources.ts';
import { errorsOf, load, memoryFiles, needsOf, place } from './support.ts';

const user = {
  vars: { name: { type: 'string' }, size: { type: 'number', default: 1 } },
  resources: { role: { create: { file: 'up.sh' }, generates: 'out' } },
  outputs: { id: '${{ resources.role.id }}' },
};
const files = { 'lib/user/shellform.yml': user, 'lib/user/up.sh': 'true\n' };
const calling = (call, rest = {}) => ({
  modules: { m: { source: 'lib/user', vars: { name: 'ann' }, ...call } },
  ...rest,
});

test("paths in a module start from the module's folder", () => {
  const { module } = load(calling({}), files).root.modules.get('m');
  expect(module.dir).toBe('lib/user');
  expect(module.resources.get('role')).toMatchObject({ scripts: { create: 'true\n' }, generates: ['lib/user/out'] });
});

test('a file that is used many times is parsed once', () => {
  const vars = { name: 'ann' };
  const { modules } = load(
    { modules: { a: { source: 'lib/user', vars }, b: { source: './lib/user/shellform.yml', vars } } },
    files,
  ).root;
  expect(modules.get('a').module).toBe(modules.get('b').module);
});

test("a built-in module has its caller's folder", () => {
  expect(findModuleSource('shellform:kubernetes', { dir: 'app' }, memoryFiles()).dir).toBe('app');
});

test("an instance's output, depends_on and a secret each need the module", () => {
  const resources = {
    a: { create: 'x', triggers: '${{ modules.m["eu"].outputs.id }}' },
    b: { create: 'x', depends_on: 'module.m' },
    c: { create: 'x', secrets: { A: { from: 'module.m[eu].role', key: 'password' } } },
  };
  const { root } = load(calling({ for_each: ['eu'] }, { resources }), files);
  expect([...root.resources.values()].map(needsOf)).toEqual([
    ['call m', 'output m.id'],
    ['call m', 'module m'],
    ['call m', 'module m'],
  ]);
});

test("a module may leave the host to its caller's defaults", () => {
  const inner = { resources: { a: { create: 'x', connection: { user: 'deploy' } } } };
  expect(load({ modules: { m: { source: 'm.yaml' } } }, { 'm.yaml': inner }).root.modules.size).toBe(1);
});

test.each([
  [calling({ vars: { name: 'a', sise: 1 } }), /has no var named "sise"/, /Did you mean "size"/],
  [calling({ vars: {} }), /needs a value for its var "name"/, /Add "name"/],
  [calling({ vars: { name: 'a', size: 'big' } }), /must be of type number, not "big"/, /a number/],
  [calling({ size: 1 }), /Unknown key "size"/, /under "vars"/],
  [calling({ source: 'lib' }), /no spec at "lib"/, /shellform.yaml/],
  [calling({ source: 'shellform:kubernets' }), /no built-in module/, /shellform:kubernetes/],
  [calling({ source: '.' }), /includes itself/, /module of its own/],
  [calling({ moved_from: 'old' }), /not the address of a module/, /module.net/],
  [calling({}, { outputs: { a: '${{ modules.m.outputs.di }}' } }), /no output named "di"/, /id/],
  [calling({}, { forget: 'module.m.role' }), /still in the spec/, /Remove/],
])('%j is refused', (spec, message, hint) => {
  expect(errorsOf(spec, files)).toMatchObject([
    { message: expect.stringMatching(message), hint: expect.stringMatching(hint) },
  ]);
});

test('an error inside a module shows each call that led to it', () => {
  const [error, ...rest] = errorsOf('modules:\n  a: { source: a }\n  again: { source: a }', {
    'a/shellform.yaml': 'modules:\n  b: { source: b.yaml }',
    'a/b.yaml': 'resourcs: {}',
  });
  expect(rest).toEqual([]);
  expect(error.at).toBe('a/b.yaml:1:1');
  expect(error.related.map(({ location }) => place(location))).toEqual([
    'a/shellform.yaml:2:16',
    'shellform.yaml:2:16',
  ]);
});

test('a module that includes itself through another is refused', () => {
  const to = (source) => ({ modules: { next: { source } } });
  expect(errorsOf(to('a.yaml'), { 'a.yaml': to('b.yaml'), 'b.yaml': to('a.yaml') })).toMatchObject([
    { message: expect.stringContaining('includes itself'), at: 'b.yaml:3:13' },
  ]);
});

test('modules that double at every level are refused at once', () => {
  const level = (index) => ({ modules: { a: { source: `${index + 1}.yaml` }, b: { source: `${index + 1}.yaml` } } });
  const levels = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`${index}.yaml`, level(index)]));
  expect(errorsOf(level(0), { ...levels, '30.yaml': 'resources: {}' })[0].message).toMatch(/more than 100000/);
});

test('a file with endless paths, as a symbolic link gives, is refused', () => {
  const endless = {
    ...memoryFiles(),
    exists: () => true,
    read: () => 'modules: { a: { source: a }, b: { source: b } }',
  };
  expect(() => loadSpec('shellform.yaml', endless, (path) => path)).toThrow(/nested more than 32 deep/);
});
