import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/model/diagnostic.ts';
import { EXPECTED } from './format-1.ts';
import { parseState, record, serializeState } from './support.ts';

const withRecord = (changes, address = 'a') =>
  JSON.stringify({ format_version: 1, serial: 1, outputs: {}, resources: { [address]: { ...record(), ...changes } } });

test.each([
  ['', 'it is empty'],
  [' \n', 'it is empty'],
  ['{\n"serial": 1,\n<<<<<<< HEAD', 'not valid JSON (line 3)'],
  ['null', 'it is not an object'],
  ['{}', 'format_version is missing'],
  ['{"format_version": 3}', 'newer shellform'],
  ['{"version": 4, "terraform_version": "1.9.0"}', 'shellform convert'],
  ['{"format_version": 1, "serial": 1, "outputs": {}}', 'resources is missing'],
  ['{"format_version": 1, "serial": -1}', 'serial is not a whole number'],
  [withRecord({ status: 'fine' }), 'resources.a.status is not ready or failed'],
  [withRecord({ scripts: { delete: 1 } }), 'resources.a.scripts.delete is not text'],
  [withRecord({ inputs: { environment: { A: 1 } } }), 'resources.a.inputs.environment.A is not text'],
  [withRecord({ settings: { prevent_destroy: 'yes' } }), 'settings.prevent_destroy is not true'],
  [withRecord({ dependencies: undefined }), 'dependencies is missing'],
  [withRecord({}, 'data.a'), 'not the address of a resource'],
  [withRecord({}, 'a["b"]'), 'not the address of a resource'],
])('refuses %j by name', (text, flaw) => {
  expect(() => parseState(text, 'my.json')).toThrow(flaw);
  expect(() => parseState(text, 'my.json')).toThrow('my.json');
});

test('a syntax error quotes nothing of the state', () => {
  expect(() => parseState('{"password": hunter2}', 'state')).toThrow(/^state cannot be read: it is not valid JSON\.$/);
});

test('a field that this version does not know is kept in its record', () => {
  expect(serializeState(parseState(withRecord({ later: [1] }), 'state'))).toContain('"later"');
});

test('any value in any place is either read or refused as a user error', () => {
  const lines = serializeState(EXPECTED).split('\n');
  const property = fc.property(fc.nat(lines.length - 1), fc.json({ maxDepth: 2 }), (index, json) => {
    const text = lines
      .with(
        index,
        lines[index].replace(/: .*?(,?)$/, (_, comma) => `: ${json}${comma}`),
      )
      .join('\n');
    try {
      expect(parseState(text, 'state').resources.size).toBe(4);
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
