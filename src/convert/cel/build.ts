import { ROOTS } from '../../expr/expression.ts';
import { isJsonObject, type Json } from '../../model/util/json.ts';
import { refuse } from '../diagnostics/refusal.ts';
import {
  ANY,
  BOOL,
  type Cel,
  commonType,
  isKeyed,
  isSequence,
  itemType,
  listType,
  NUMBER,
  STRING,
  type Type,
} from './types.ts';

const LEVELS = [['?'], ['||'], ['&&'], ['==', '!=', '<', '<=', '>', '>=', 'in'], ['+', '-'], ['*', '/', '%'], ['!']];
const levelOf = (operator: string): number => LEVELS.findIndex((operators) => operators.includes(operator));
const UNARY = levelOf('!');

const RESERVED = new Set(
  `true false null in as break const continue else for function if import let loop package namespace return var void
   while __proto__ prototype constructor`.split(/\s+/),
);

export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name);
}

function wrapped({ code, precedence }: Cel, least = UNARY + 1): string {
  return precedence !== undefined && precedence < least ? `(${code})` : code;
}

export function named(code: string, type: Type = ANY): Cel {
  return { code, type };
}

/** The same expression, with nothing known about it but this type. */
export function typed({ code, precedence }: Cel, type: Type): Cel {
  return { code, precedence, type };
}

export function constant(value: Json): Cel {
  if (Array.isArray(value)) return list(value.map(constant));
  if (isJsonObject(value)) return object(new Map(Object.entries(value).map(([key, item]) => [key, constant(item)])));
  if (typeof value === 'string') {
    const body = JSON.stringify(value).slice(1, -1);
    const code = value.includes("'") ? `"${body}"` : `'${body.replace(/\\(.)/g, (all, c) => (c === '"' ? c : all))}'`;
    return { code, type: STRING, constant: value };
  }
  if (value === null) return { code: 'null', type: ANY, constant: null };
  const code = String(value);
  const precedence = code.startsWith('-') ? UNARY : undefined;
  return { code, precedence, type: typeof value === 'boolean' ? BOOL : NUMBER, constant: value };
}

/** Null and empty collections fit any type, so they say nothing about it. */
export function typeOfAny(values: readonly Cel[]): Type {
  const telling = values.filter(({ code }) => !['null', '[]', '{}'].includes(code));
  return commonType((telling.length > 0 ? telling : values).map(({ type }) => type));
}

const isConstant = (cel: Cel): boolean => cel.constant !== undefined;
const codeOfAll = (all: readonly Cel[]): string => all.map(({ code }) => code).join(', ');

export function list(items: readonly Cel[]): Cel {
  const value = items.every(isConstant) ? items.map((item) => item.constant as Json) : undefined;
  return { code: `[${codeOfAll(items)}]`, type: listType(typeOfAny(items)), items, constant: value };
}

export function object(entries: ReadonlyMap<string, Cel>): Cel {
  const pairs = [...entries];
  const value = [...entries.values()].every(isConstant)
    ? Object.fromEntries(pairs.map(([key, item]) => [key, item.constant as Json]))
    : undefined;
  const type: Type = { kind: 'object', fields: new Map(pairs.map(([key, item]) => [key, item.type])) };
  return { code: mapCode(pairs.map(([key, item]) => [constant(key), item])), type, entries, constant: value };
}

export function mapCode(pairs: readonly (readonly [Cel, Cel])[]): string {
  return `{${pairs.map(([key, value]) => `${wrapped(key, 1)}: ${value.code}`).join(', ')}}`;
}

export function call(name: string, type: Type, ...args: Cel[]): Cel {
  return named(`${name}(${codeOfAll(args)})`, type);
}

export function method(target: Cel, name: string, type: Type, ...args: Cel[]): Cel {
  return call(`${wrapped(target)}.${name}`, type, ...args);
}

export function unary(operator: '!' | '-', operand: Cel): Cel {
  return { code: operator + wrapped(operand), precedence: UNARY, type: operator === '!' ? BOOL : NUMBER };
}

export function binary(left: Cel, operator: string, right: Cel): Cel {
  const precedence = levelOf(operator);
  const type = precedence < levelOf('+') ? BOOL : typeOfAny([left, right]);
  const leftLevel = precedence === levelOf('==') ? precedence + 1 : precedence;
  return { code: `${wrapped(left, leftLevel)} ${operator} ${wrapped(right, precedence + 1)}`, precedence, type };
}

export function isNull(value: Cel): Cel {
  return binary(value, '==', constant(null));
}

/** For a value whose type is known only when it is evaluated. */
export function isList(value: Cel): Cel {
  return binary(call('type', ANY, value), '==', named('list'));
}

export function range(...bounds: Cel[]): Cel {
  return call('range', listType(NUMBER), ...bounds);
}

export function joined(texts: Cel, separator: string): Cel {
  return method(texts, 'join', STRING, constant(separator));
}

export function size(value: Cel): Cel {
  return value.size ?? call('size', NUMBER, value);
}

export function choose(test: Cel, whenTrue: Cel, whenFalse: Cel): Cel {
  if (typeof test.constant === 'boolean') return test.constant ? whenTrue : whenFalse;
  const code = `${wrapped(test, 1)} ? ${wrapped(whenTrue, 1)} : ${whenFalse.code}`;
  return { code, precedence: 0, type: typeOfAny([whenTrue, whenFalse]), branches: [whenTrue, whenFalse] };
}

export function field(target: Cel, name: string, type: Type = ANY): Cel {
  // A declared name may hold hyphens after a dot.
  const isPlain = isIdentifier(isRoot(target.code) ? name.replace(/-\b/g, '_') : name);
  return named(wrapped(target) + (isPlain ? `.${name}` : `[${constant(name).code}]`), type);
}

export function isRoot(name: string): boolean {
  return ROOTS.some((root) => root === name);
}

/** Terraform's `a.b` and `a[b]`, which convert the key to what the collection needs. */
export function index(target: Cel, key: Cel): Cel {
  const { type } = target;
  if (key.constant === null) refuse('it has an index that is neither text nor a number');
  const name = isConstant(key) ? String(key.constant) : undefined;
  if (type.kind === 'handle') {
    return type.attribute(target, name ?? refuse(`it picks an attribute of ${type.name} by a computed name`));
  }
  const direct = writtenPart(target, name);
  const found = target.shortcut?.(key) ??
    direct ?? { ...lookUp(target, key, name), sources: [target], argument: writtenPart(target.argument, name) };
  return target.origin && name !== undefined ? { ...found, origin: [...target.origin, name] } : found;
}

export function itemAt(target: Cel, key: string | number): Cel {
  return index(target, constant(key));
}

/** The entry or item with this name, if the collection is written out. */
function writtenPart(collection: Cel | undefined, name: string | undefined): Cel | undefined {
  return name === undefined ? undefined : (collection?.entries?.get(name) ?? collection?.items?.[Number(name)]);
}

function lookUp(target: Cel, key: Cel, name: string | undefined): Cel {
  const { type } = target;
  const item = (type.kind === 'object' && name !== undefined && type.fields.get(name)) || itemType(type);
  if (name !== undefined && !isSequence(type) && (isKeyed(type) || key.type === STRING))
    return field(target, name, item);
  const fitted = isSequence(type) && key.type === STRING ? call('int', NUMBER, key) : key;
  return named(`${wrapped(target)}[${fitted.code}]`, item);
}

export function stringOf(value: Cel): Cel {
  return { ...call('string', STRING, value), unconverted: value };
}

/** For a place that turns any value into text. */
export function inText(cel: Cel): Cel {
  return cel.unconverted ?? cel;
}

/** Follows locals to what they stand for. */
export function resolved(cel: Cel): Cel {
  return cel.definition && !cel.origin ? resolved(cel.definition) : cel;
}

/** The text, if it is the same in every run. */
export function fixedText(cel: Cel): string | undefined {
  const { constant: value, parts, origin } = resolved(cel);
  if (origin) return undefined;
  if (!parts) return value === undefined || typeof value === 'object' ? undefined : String(value);
  const texts = parts.map(fixedText);
  return texts.includes(undefined) ? undefined : texts.join('');
}

/** The vars and locals that an expression names, each as `field` writes it. */
export function referencesIn(code: string): string[] {
  return code.match(/\b(vars|locals)(\.[\w-]+|\['[^']+'\])/g) ?? [];
}

/** The value that this has with the vars as they are now, if that can be told without evaluating it. */
export function valueToday(cel: Cel): Json | undefined {
  if (cel.constant !== undefined) return cel.constant;
  const inner = cel.definition ?? cel.unconverted ?? cel.argument;
  return inner && valueToday(inner);
}

/** Neither null nor empty text. */
export function isPresent(item: Cel): Cel {
  return binary(binary(item, '!=', constant(null)), '&&', binary(item, '!=', constant('')));
}
