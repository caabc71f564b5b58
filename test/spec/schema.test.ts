import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/model/diagnostic.ts';
import { SPEC_SCHEMA } from '../../src/spec/fields/schema.ts';
import { load } from './support.ts';

function fieldsOf(schema) {
  const own = Object.entries(schema.properties ?? {});
  const inner = [...own.map(([, field]) => field), schema.additionalProperties, schema.items];
  return [...own, ...inner.filter((each) => typeof each === 'object').flatMap(fieldsOf)];
}

test('every field has a description', () => {
  expect(fieldsOf(SPEC_SCHEMA).filter(([, field]) => !field.description)).toEqual([]);
});

test('every field is in the manual', () => {
  const manual = ['spec', 'modules']
    .map((page) => readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8'))
    .join('');
  const names = new Set(fieldsOf(SPEC_SCHEMA).map(([name]) => name));
  expect([...names].filter((name) => !new RegExp(`[\`{ ]${name}[\`:]`).test(manual))).toEqual([]);
});

test('the printed schema works in another validator, and takes expressions for typed fields', () => {
  const validate = new Ajv({ strictTypes: false }).compile(JSON.parse(JSON.stringify(SPEC_SCHEMA)));
  const withFields = (fields) => validate({ resources: { a: { create: 'true', ...fields } } });
  const x = '${{ vars.x }}';
  expect(withFields({ always: x, timeout: { create: x }, retry: { attempts: x }, environment: x, capture: x })).toBe(
    true,
  );
  expect(withFields({ always: 'x' })).toBe(false);
});

test('any value in any field either loads or gets a located error', () => {
  const key = fc.constantFrom(...new Set(fieldsOf(SPEC_SCHEMA).map(([name]) => name)), 'a', 'A', '__proto__', 'x-a');
  const scalar = fc.constantFrom(
    null,
    true,
    0,
    1.5,
    -1,
    '',
    'a',
    '.',
    '!',
    '**',
    'a[',
    'module.a',
    '${{ vars.a }}',
    '${{ resources }}',
    '${{',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value'), { maxKeys: 2 }),
    ),
  }));
  const fields = fc.dictionary(key, value, { maxKeys: 3 });
  const spec = fc.oneof(
    fields,
    fields.map((each) => ({
      vars: { a: each },
      outputs: { a: each },
      defaults: each,
      resources: { a: { create: 'true' } },
    })),
    fields.map((each) => ({ resources: { a: { create: 'true', ...each }, b: { create: 'true', generates: 'b' } } })),
    fields.map((each) => ({ data: { a: { read: 'true', ...each } }, modules: { a: { source: 'a', ...each } } })),
  );
  const check = fc.property(spec, (written) => {
    try {
      load(written, { 'a/shellform.yaml': 'vars: { a: 1 }' });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      for (const { message, hint, location } of error.diagnostics) {
        expect(`${message} ${hint ?? ''}`).not.toMatch(/undefined|\[object/);
        expect(location, message).toBeDefined();
      }
    }
  });
  fc.assert(check, { seed: 1, numRuns: 2000 });
});
