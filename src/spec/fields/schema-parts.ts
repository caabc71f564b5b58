import type { Dict } from '../../model/util/dict.ts';

/** Draft-07 JSON Schema. A `title` says what is expected, in words that complete "It must be …". */
export interface Schema {
  readonly title?: string;
  readonly description?: string;
  readonly properties?: Dict<Schema>;
  readonly [keyword: string]: unknown;
}

const EXPRESSION = String.raw`\$\{\{`;
const NAME = '[A-Za-z_][A-Za-z0-9_-]*';

export function described(description: string, schema: Schema): Schema {
  return { description, ...schema };
}

/** Text must match `pattern` or hold an expression. Values of the other `types` pass. */
export function computed(title: string, types: readonly string[], pattern?: string): Schema {
  return {
    title,
    type: ['string', 'null', ...types],
    pattern: pattern === undefined ? EXPRESSION : `^(?:${pattern})$|${EXPRESSION}`,
  };
}

/** A map with these keys and no others. */
export function withKeys(properties: Dict<Schema>): Schema {
  return { properties, patternProperties: { '^x-': {} }, additionalProperties: false };
}

/** A map from names to `entry`. */
export function named(entry: Schema): Schema {
  return {
    title: 'a map of names',
    type: ['object', 'null'],
    propertyNames: { title: 'letters, digits, "_" and "-", and start with a letter or "_"', pattern: `^${NAME}$` },
    additionalProperties: entry,
  };
}

/** A list of `item`, or one alone. */
export function oneOrMore(item: Schema & { readonly title: string }): Schema {
  const types = new Set([item.type, 'array', 'null'].flat());
  return { ...item, title: `${item.title}, or a list of them`, type: [...types], items: item };
}

export function choice(...words: string[]): Schema & { readonly title: string } {
  const title = words.map((word) => `"${word}"`).join(' or ');
  return { ...computed(title, [], words.join('|')), title, examples: words };
}

export const TRUE_WORDS = ['true', 'yes', 'on'];
export const FALSE_WORDS = ['false', 'no', 'off'];
const BOOLEAN_WORDS = [...TRUE_WORDS, ...FALSE_WORDS]
  .flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])
  .join('|');

export const TEXT = { title: 'text', type: ['string', 'number', 'boolean'] } as const;
export const OPTIONAL_TEXT = { title: 'text', type: [...TEXT.type, 'null'] } as const;
export const LITERAL_BOOLEAN = {
  title: 'true or false',
  type: ['boolean', 'string'],
  pattern: `^(?:${BOOLEAN_WORDS})$`,
};
export const BOOLEAN = computed('true or false', ['boolean'], BOOLEAN_WORDS);
export const WHOLE_NUMBER = computed('a whole number', ['integer'], String.raw`\d+`);
export const DURATION = computed(
  'a duration such as 30s, 5m or 1h30m',
  ['number'],
  String.raw`[\d.]+|([\d.]+(ms|s|m|h|d))+`,
);
export const VALUES = computed('a map of names to values', ['object']);
export const ADDRESSES = oneOrMore({ ...TEXT, title: 'an address' });
export const SCRIPT: Schema = {
  title: 'script text, or {file: path}',
  type: [...TEXT.type, 'object'],
  ...withKeys({ file: described('A script file, relative to this spec. Its content is recorded.', TEXT) }),
  required: ['file'],
};
export const ASSERTIONS = oneOrMore({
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
});
