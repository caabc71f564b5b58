import { BOOLEAN, described, oneOrMore, type Schema, TEXT, withKeys } from './schema-parts.ts';

const ASSERTION = {
  title: 'a map with "that" and "message"',
  type: 'object',
  ...withKeys({
    that: described('What must be true.', {
      ...BOOLEAN,
      title: 'a condition such as ${{ vars.replicas > 1 }}',
      type: ['string', 'boolean'],
    }),
    message: described('The error to show if it is false. It may hold expressions.', TEXT),
  }),
  required: ['that', 'message'],
};

export const ASSERTIONS: Schema = oneOrMore(ASSERTION);
