// The smallest spec and record that agree with each other. Each test changes what it is about.
import { newRecord } from '../../src/decide/records.ts';

export const LINKS = { dependencies: [], revisions: {} };
export const PLAIN = { create: 'make', read: 'look', delete: 'remove' };
export const UPDATABLE = { ...PLAIN, update: 'change' };

export const GONE = { answer: 'gone' };
export const STALE = { answer: 'stale' };
export const present = (outputs = { size: '1' }) => ({ answer: 'present', result: { text: '', outputs, marks: [] } });

export const spec = (fields = {}) => ({
  address: 'web',
  scripts: PLAIN,
  inputs: { environment: { SIZE: '1' }, triggers: { value: 'a' } },
  settings: {},
  sensitivePaths: [],
  sensitiveTexts: [],
  unknownSettings: [],
  liftsProtection: false,
  always: false,
  replaceOn: [],
  ignoreChanges: [],
  ...fields,
});

export const withInputs = (inputs, fields = {}) => spec({ inputs: { ...spec().inputs, ...inputs }, ...fields });

/** What applying `spec(applied)` left, with these fields changed. */
export const record = (fields = {}, applied = {}) => ({
  ...newRecord('id', spec(applied), LINKS),
  outputs: { size: '1' },
  baseline: { text: '', outputs: { size: '1' } },
  ...fields,
});
