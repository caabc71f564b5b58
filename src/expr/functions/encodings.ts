import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { diagnosticsOf, errorMessage } from '../../model/diagnostic.ts';
import { parseJson, stringifyJson } from '../../model/util/json.ts';
import { fromJson, toJson, type Value } from '../../model/value.ts';
import { parseYaml, yamlToValue } from '../../yaml/parse.ts';
import { readPlainScalar } from '../../yaml/scalar.ts';
import { toYaml } from '../../yaml/write.ts';
import { tooDeep } from '../evaluate/budget.ts';
import { finite } from '../evaluate/operators.ts';
import { Failure, failureAt } from '../failure.ts';
import { type CallContext, define } from './builtin.ts';

export function digest(algorithm: 'md5' | 'sha1' | 'sha256' | 'sha512', text: string): string {
  return createHash(algorithm).update(text).digest('hex');
}

function readJson({ sensitivity }: CallContext, text: string): Value {
  try {
    const json = parseJson(text.replace(/^\uFEFF/, ''));
    // A number too large for a double is read as Infinity, which would be stored as null.
    if (/\de\+?\d{3}/i.test(text)) JSON.parse(text, (_, part) => (typeof part === 'number' ? finite(part) : part));
    return fromJson(json);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    if (!(error instanceof SyntaxError)) throw error;
    const hint = sensitivity.seen ? undefined : `${errorMessage(error)}.`;
    throw new Failure('fromJson() got text that is not JSON.', hint);
  }
}

/** Turns the errors of reading YAML into a failure, which for a sensitive text says nothing of its content. */
export function readingYaml<T>(name: string, isSensitive: boolean, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const [first] = diagnosticsOf(error);
    if (isSensitive || !first) throw new Failure(`${name}() got sensitive text that is not valid YAML.`);
    throw failureAt(first.location, first.message, first.hint);
  }
}

function writeYaml({ evaluator }: CallContext, value: Value): Value {
  const text = toYaml(value);
  evaluator.budget.spendOnYaml(text);
  return text;
}

function readYaml({ evaluator, sensitivity }: CallContext, text: string): Value {
  evaluator.budget.spendOnYaml(text);
  const file = { name: 'the text given to fromYaml()', text };
  const node = readingYaml('fromYaml', sensitivity.seen, () =>
    parseYaml(file, { readPlain: readPlainScalar, holdsExpressions: false }),
  );
  return node ? yamlToValue(node) : null;
}

function readBase64(_: CallContext, text: string): Value {
  const digits = text.replace(/\s/g, '').replace(/={1,2}$/, '');
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1) {
    throw new Failure('fromBase64() got text that is not base64.');
  }
  const bytes = Buffer.from(digits, 'base64');
  if (isUtf8(bytes)) return bytes.toString('utf8');
  throw new Failure('fromBase64() decoded bytes that are not UTF-8 text.', 'Decode binary data in the script.');
}

export const ENCODING_FUNCTIONS = {
  toJson: define(['any'], (_, value: Value) => stringifyJson(toJson(value))),
  fromJson: define(['text'], readJson),
  toYaml: define(['any'], writeYaml),
  fromYaml: define(['text'], readYaml),
  base64: define(['text'], (_, text: string) => Buffer.from(text).toString('base64')),
  fromBase64: define(['text'], readBase64),
  sha256: define(['text'], (_, text: string) => digest('sha256', text)),
  sha512: define(['text'], (_, text: string) => digest('sha512', text)),
  sha1: define(['text'], (_, text: string) => digest('sha1', text)),
  md5: define(['text'], (_, text: string) => digest('md5', text)),
};
