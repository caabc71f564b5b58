import { type Location, UserError } from '../../model/diagnostic.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import { listSome } from '../../model/util/text.ts';
import {
  describeType,
  holdsSensitive,
  holdsUnknown,
  isList,
  isMap,
  type PlainValue,
  Sensitive,
  sensitiveIf,
  toText,
  UNKNOWN,
  unwrap,
  type Value,
} from '../../model/value.ts';
import { parseYaml, yamlToValue } from '../../yaml/parse.ts';
import type { VarDeclaration } from '../declarations.ts';
import { asBoolean, asNumber, asText } from '../fields/scalars.ts';
import { unlessFailed } from '../problems.ts';

const TYPES = {
  string: { wanted: 'text', convert: asText },
  number: { wanted: 'a number, such as 3 or 0.5', convert: asNumber },
  boolean: { wanted: 'true or false', convert: asBoolean },
  list: { wanted: 'a list, such as [a, b]', convert: (value: PlainValue) => asCollection(value, isList) },
  map: { wanted: 'a map, such as {a: 1}', convert: (value: PlainValue) => asCollection(value, isMap) },
  path: { wanted: 'a path, such as dist/app.tgz', convert: (value: PlainValue) => asText(value) || undefined },
};

/** Undefined if the text is empty or is not YAML. */
export function readAsYaml(text: string): PlainValue | undefined {
  const node = unlessFailed(() => parseYaml({ name: '', text }));
  return node && unwrap(yamlToValue(node));
}

function asCollection(value: PlainValue, fits: (value: Value | undefined) => boolean): PlainValue | undefined {
  const read = typeof value === 'string' ? readAsYaml(value) : value;
  return fits(read) ? read : undefined;
}

export function isGiven(value: Value | undefined): boolean {
  return value !== undefined && unwrap(value) !== null;
}

/** The value that a var takes when it is given this one. Null, like nothing, gives the default. */
export function acceptVar(declaration: VarDeclaration, given: Value | undefined, location?: Location): Value {
  const { name, type } = declaration;
  const fail = (problem: string, hint: string): never => {
    throw new UserError({ message: `The var "${name}" ${problem}.`, hint, location });
  };
  const value = isGiven(given) ? given : declaration.default;
  if (value === undefined) return fail('needs a value', 'Give it one, or declare it with "default: null".');
  let plain = unwrap(value);
  if (plain === null) return null;
  const hidden = declaration.sensitive || holdsSensitive(value);
  const shown = (): string =>
    hidden || asText(plain) === undefined ? '' : `, not ${JSON.stringify(toText(plain).slice(0, 80))}`;
  if (type && plain !== UNKNOWN) {
    const { wanted, convert } = TYPES[type];
    const found = asText(plain) === undefined ? `, not ${describeType(plain)}` : shown();
    plain = convert(plain) ?? fail(`must be of type ${type}${found}`, `Give it ${wanted}.`);
  }
  if (declaration.enum && !holdsUnknown(plain)) {
    // By text, so that `--var size=2` finds the number 2.
    const [text, choices] = [toText(plain), declaration.enum.map(toText)];
    const choice = declaration.enum[choices.indexOf(text)];
    if (choice === undefined) {
      const allowed = declaration.sensitive ? 'the values in its "enum"' : listSome(choices, 20);
      const suggestion = hidden ? undefined : didYouMean(text, choices);
      fail(`must be one of ${allowed}${shown()}`, suggestion ?? 'Choose one of them.');
    } else if (!type && asText(plain) !== undefined) plain = unwrap(choice);
  }
  return sensitiveIf(declaration.sensitive || value instanceof Sensitive, plain);
}
