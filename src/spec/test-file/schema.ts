// The JSON schema of a test file.

import type { ErrorCode } from '../../model/diagnostic.ts';
import type { Action } from '../../model/plan.ts';
import { DEFAULTS } from '../fields/schema.ts';
import { described, named, SCRIPT, type Schema, TEXT, withKeys } from '../fields/schema-parts.ts';

const ACTIONS: readonly Action[] = [
  'create',
  'update',
  'replace',
  'delete',
  'forget',
  'import',
  'move',
  'record',
  'wait',
];

/** The errors that a step can bring about. A test has a state of its own, and lifts `guard` and `prevent_destroy`. */
const CODES: readonly ErrorCode[] = [
  'invalid_spec',
  'assertion',
  'script_failed',
  'missing_secret',
  'unresolved',
  'not_found',
  'stale_plan',
  'state_unreadable',
  'failed',
];

const oneOf = (words: readonly string[]): Schema => ({ title: `one of ${words.join(', ')}`, enum: words });

const STEP: Schema = {
  title: 'a map with keys such as "vars" and "expect"',
  type: 'object',
  ...withKeys({
    before: described('A script that runs before the plan, as to cause drift.', SCRIPT),
    vars: described('Values that go over the earlier ones, from this step on.', named({})),
    expect: {
      description: 'The action that the plan must show for each address. All others must be unchanged.',
      title: 'a map of addresses to actions ({} for no change)',
      type: 'object',
      additionalProperties: oneOf(ACTIONS),
    },
    fails: described('The error code with which the plan or the apply must fail.', oneOf(CODES)),
    check: described('A script that runs after the apply, and must exit with 0.', SCRIPT),
  }),
};

export const TEST_SCHEMA: Schema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'a map with a "source"',
  description: 'A test for a shellform spec or module, run by "shellform test".',
  type: 'object',
  ...withKeys({
    source: described('What to test: a folder, a spec file, shellform:NAME or npm:PACKAGE.', TEXT),
    vars: described('Values for its vars. They may use test.id, test.dir, test.setup and env.', named({})),
    defaults: described('Fields for every resource and data source in it, as in a module call.', DEFAULTS),
    setup: described('A script that runs first. Its result is test.setup.', SCRIPT),
    teardown: described('A script that runs last, even after a failure.', SCRIPT),
    steps: {
      description: 'What to try after the first apply, in order.',
      title: 'a list of steps',
      type: ['array', 'null'],
      items: STEP,
    },
  }),
  required: ['source'],
};
