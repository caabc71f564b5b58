import { GUARD } from './guard.ts';
import { described, named, oneOrMore, type Schema, TEXT, withKeys } from './schema-parts.ts';

const STAGE: Schema = {
  title: 'a map such as {vars: {replicas: 1}}',
  type: ['object', 'null'],
  ...withKeys({
    state: described('Where its state is kept. Default: the top-level state, else NAME.STAGE.state.json.', TEXT),
    vars: described(
      'Values for vars. They beat the defaults and var_files, and lose to every other source.',
      named({}),
    ),
    var_files: described('Var files, relative to this spec.', oneOrMore({ ...TEXT, title: 'a path' })),
    guard: GUARD,
  }),
};

export const STAGES: Schema = {
  description: 'Each binds a state to its vars. A run names one with --stage or SHELLFORM_STAGE.',
  ...named(STAGE),
};
