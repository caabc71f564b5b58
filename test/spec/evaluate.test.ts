import { describe, expect, test } from 'vitest';
import { fromJson, sensitive, UNKNOWN } from '../../src/model/value.ts';
import { evaluateDefaults } from '../../src/spec/evaluate/defaults.ts';
import { evaluateResource } from '../../src/spec/evaluate/resource.ts';
import { load, memoryFiles, scopeOf, thrownBy } from './support.ts';

const X = '${{ vars.x }}';

/** A block of the module `mod`, whose caller may give it defaults. */
function desired(fields, { x, defaults, caller, files = {}, lenient } = {}) {
  const inner = {
    vars: { x: null },
    defaults,
    resources: { key: { create: 'true', connection: null, secrets: { B: null } }, a: { create: 'true', ...fields } },
  };
  const outer = { modules: { m: { source: 'mod', defaults: caller } }, resources: { vault: { create: 'true' } } };
  const call = load(outer, { 'mod/shellform.yaml': inner }).root.modules.get('m');
  return evaluateResource(call.module.resources.get('a'), {
    address: 'module.m.a',
    prefix: 'module.m.',
    scope: scopeOf({ vars: { x } }, { dir: 'mod', files: memoryFiles(files) }),
    inherited: evaluateDefaults(call.defaults, scopeOf(), '', undefined),
    fileDefaults: call.module.defaults,
    lenient,
  });
}

describe('inputs', () => {
  test('become the text that a script gets', () => {
    const { inputs, environment } = desired({
      environment: { N: 3, LIST: [1, 'a'], MAP: { b: 1, a: null }, NONE: null },
      files: { CONFIG: 'a\nb\n' },
      triggers: 'v1',
      update_triggers: { 'any name': true },
      idempotent: 'yes',
    });
    expect(inputs).toEqual({
      environment: { N: '3', LIST: '[1,"a"]', MAP: '{"a":null,"b":1}', NONE: null },
      files: { CONFIG: 'a\nb\n' },
      triggers: { value: 'v1' },
      update_triggers: { 'any name': 'true' },
    });
    expect(environment.get('LIST')).toEqual([1n, 'a']);
  });

  test('a kind with no entry is absent', () => {
    expect(desired({ environment: {}, files: null, triggers: {}, watch: ['none/*'] }).inputs).toStrictEqual({});
  });

  test('an unknown spreads no further than it must', () => {
    const { inputs } = desired({ environment: { A: [X], B: 1 }, files: X, triggers: X, watch: [X] }, { x: UNKNOWN });
    expect(inputs).toEqual({ environment: { A: UNKNOWN, B: '1' }, files: UNKNOWN, triggers: UNKNOWN, watch: UNKNOWN });
  });

  test('watch hashes files by their path from the spec, less what the block generates', () => {
    const files = { 'mod/src/a.c': 'a', 'mod/src/out/a.o': 'o', 'other/b.c': 'b' };
    expect(desired({ watch: 'src/**', generates: 'src/out' }, { files }).inputs.watch).toEqual({
      'src/a.c': 'ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb',
    });
  });

  test('what is sensitive is listed, with its text', () => {
    const { sensitivePaths, sensitiveTexts } = desired(
      { environment: { A: [X], B: 1 }, mutex: X },
      { x: sensitive('hunter2') },
    );
    expect(sensitivePaths).toEqual(['environment.A', 'settings.mutex']);
    expect(sensitiveTexts).toEqual(['hunter2', '["hunter2"]']);
    expect(desired({ files: X }, { x: sensitive(fromJson({ A: 1, B: 2 })) }).sensitivePaths).toEqual([
      'files.A',
      'files.B',
    ]);
  });
});

describe('settings', () => {
  test('take their stored form', () => {
    const result = desired({
      read: 'true',
      interpreter: 'python3',
      working_directory: '../work/',
      capture: 'stdout',
      gone_on: ['3', 'empty'],
      timeout: { create: '1m30s' },
      retry: { attempts: '3', on_exit: 7 },
      mutex: 1,
      secrets: {
        A: { file: 'token' },
        B: { file: '~/token' },
        C: { from: 'key', key: 'k' },
        D: { command: 'echo $${{' },
      },
      prevent_destroy: 'True',
      delete_last: false,
      sensitive: ['b', 'a'],
      always: true,
      replace_on: 'drift',
      ignore_changes: ['outputs.a.b'],
      import: { id: 7 },
    });
    expect(result.settings).toStrictEqual({
      dir: 'mod',
      interpreter: ['python3'],
      working_directory: 'work',
      capture: 'stdout',
      gone_on: [3, 'empty'],
      timeout_ms: { create: 90_000 },
      retry: { attempts: 3, delay_ms: 1000, on_exit: [7] },
      mutex: '1',
      secrets: {
        A: { file: 'mod/token' },
        B: { file: '~/token' },
        C: { from: 'module.m.key', key: 'k' },
        D: { command: 'echo $${{', dir: 'mod' },
      },
      prevent_destroy: true,
      sensitive: ['a', 'b'],
    });
    expect(result).toMatchObject({
      always: true,
      replaceOn: ['drift'],
      ignoreChanges: ['outputs.a.b'],
      import: { id: 7 },
    });
  });

  test('only an explicit false lifts protection', () => {
    expect([false, true, null, undefined].map((flag) => desired({ prevent_destroy: flag }).liftsProtection)).toEqual([
      true,
      false,
      false,
      false,
    ]);
  });

  test('with a connection, the working directory stays as typed', () => {
    expect(desired({ connection: { host: 'web' }, working_directory: 'app' }).settings.working_directory).toBe('app');
  });

  test('may be unknown, and a known host is kept apart', () => {
    const result = desired({ connection: { host: 'web', port: X }, timeout: X }, { x: UNKNOWN });
    expect(result).toMatchObject({ host: 'web', unknownSettings: ['timeout_ms', 'connection'] });
    expect(result.settings).toEqual({ dir: 'mod' });
    expect(desired({ connection: X }, { x: UNKNOWN }).host).toBe(UNKNOWN);
  });

  test('a sensitive value under import stays hidden as an output', () => {
    expect(desired({ read: 'true', import: { id: 1, pin: X } }, { x: sensitive('1') }).settings.sensitive).toEqual([
      'pin',
    ]);
  });
});

describe('defaults', () => {
  test("the block beats the file's, which beat the caller's", () => {
    const { inputs, settings } = desired(
      { environment: { C: 'block' }, timeout: { delete: '3s', read: null }, connection: { options: { B: 'block' } } },
      {
        defaults: {
          environment: { B: 'file', C: 'file' },
          retry: { delay: '2s' },
          connection: { port: 22, options: { A: 'file' } },
        },
        caller: {
          environment: { A: 'caller', B: 'caller' },
          timeout: '1s',
          retry: { attempts: 2 },
          connection: { host: 'web' },
        },
      },
    );
    expect(inputs.environment).toEqual({ A: 'caller', B: 'file', C: 'block' });
    expect(settings).toStrictEqual({
      dir: 'mod',
      timeout_ms: { create: 1000, update: 1000, delete: 3000 },
      retry: { attempts: 2, delay_ms: 2000 },
      connection: { host: 'web', port: 22, options: { A: 'file', B: 'block' } },
    });
  });

  test('paths and addresses belong to the file that holds them', () => {
    const caller = { connection: { host: 'web', identity_file: 'id' }, secrets: { A: { from: 'vault', key: 'k' } } };
    const { settings } = desired({}, { caller, defaults: { secrets: { B: { from: 'key', key: 'k' } } } });
    expect(settings.connection.identity_file).toBe('id');
    expect(settings.secrets).toEqual({ A: { from: 'vault', key: 'k' }, B: { from: 'module.m.key', key: 'k' } });
    expect(desired({}, { caller: { working_directory: 'work' } }).settings.working_directory).toBe('work');
  });

  test('null opts out', () => {
    const caller = { connection: { host: 'web' }, timeout: '1s', interpreter: ['sh'], secrets: { A: { env: 'A' } } };
    const result = desired({ connection: null, timeout: null, interpreter: null, secrets: { A: null } }, { caller });
    expect([result.settings, result.host]).toEqual([{ dir: 'mod' }, undefined]);
  });
});

describe('errors', () => {
  test.each(['idempotent', 'always', 'replace_on', 'ignore_changes', 'prevent_destroy', 'delete_last', 'sensitive'])(
    '%s must be known when planning',
    (field) => {
      expect(thrownBy(() => desired({ [field]: X }, { x: UNKNOWN }))).toMatchObject([
        { message: `"${field}" must be known when planning.`, address: 'module.m.a', source: X },
      ]);
    },
  );

  test.each([
    [{ environment: X }, fromJson({ 'a-b': 1 }), /not a valid name/],
    [{ environment: { A: X } }, 'a\0b', /NUL/],
    [{ connection: { host: X } }, null, /must be text, but it is null/],
    [{ connection: { host: X } }, '', /is empty/],
    [{ connection: X }, fromJson({ hots: 'web' }), /unknown key "hots"/],
    [{ connection: { user: 'deploy' } }, null, /has no "host"/],
    [{ idempotent: X, update_triggers: 1 }, false, /needs a script that updates/],
    [{ timeout: X }, sensitive('hunter2'), /must be a duration such as 30s, 5m or 1h30m\.$/],
  ])('%j is checked once it is evaluated', (fields, x, message) => {
    expect(thrownBy(() => desired(fields, { x }))).toMatchObject([{ message: expect.stringMatching(message) }]);
  });

  test('every wrong field is reported', () => {
    expect(thrownBy(() => desired({ timeout: X, always: X }, { x: 'soon' }))).toHaveLength(2);
  });

  test('when lenient, what fails is unknown', () => {
    const fields = { environment: { A: X }, prevent_destroy: X, timeout: X, secrets: { S: { env: 'S' } } };
    const result = desired(fields, { lenient: true });
    expect(result.unknownSettings).toEqual(['timeout_ms', 'prevent_destroy']);
    expect(result.inputs.environment).toEqual({ A: UNKNOWN });
    expect(result.settings.secrets).toEqual({ S: { env: 'S' } });
    expect(result.liftsProtection).toBe(false);
  });
});
