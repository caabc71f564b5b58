import { compareText } from '../../model/util/dict.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { binary, call, choose, constant, field, inText, isNull, list, object, stringOf, typed } from './build.ts';
import { mapList, mapValues } from './loops.ts';
import { ANY, BOOL, type Cel, handleIn, isKeyed, itemType, NUMBER, STRING, type Type } from './types.ts';

/** Turns any resource or module inside a value into plain data, as an input or an output needs it. */
export function asData(cel: Cel): Cel {
  const handle = handleIn(cel.type);
  if (!handle) return cel;
  if (!handle.whole && !cel.items && !cel.entries)
    refuse(`it uses all of ${handle.name} as one value`, undefined, 'Name the attributes that it needs.');
  if (cel.type === handle && handle.whole) return handle.whole(cel);
  return isKeyed(cel.type) ? mapValues(cel, asData) : mapList(cel, asData);
}

export function asText(cel: Cel): Cel {
  if (cel.type === STRING || cel.constant === null) return cel;
  const isScalar = cel.constant !== undefined && typeof cel.constant !== 'object';
  const text = isScalar ? constant(String(cel.constant)) : stringOf(asData(cel));
  return { ...text, variable: cel.variable, origin: cel.origin };
}

export function asSensitive(cel: Cel): Cel {
  return cel.sensitive ? cel : { ...call('sensitive', cel.type, cel), sensitive: true };
}

/** Joins pieces into one text. `parts` keeps them apart, so that YAML and scripts can write each in place. */
export function concatenate(pieces: readonly Cel[]): Cel {
  const parts: Cel[] = [];
  for (const piece of pieces.flatMap((each) => partsOf(asData(each)))) {
    const last = parts.at(-1);
    if (!isFixed(piece)) parts.push(piece);
    else if (last && isFixed(last)) parts[parts.length - 1] = constant(`${last.constant}${piece.constant}`);
    else if (piece.constant !== '') parts.push(asText(piece));
  }
  const [first = constant(''), ...rest] = parts;
  if (rest.length === 0) return asText(first);
  return { ...rest.reduce((sum, part) => binary(sum, '+', asText(part)), typed(asText(first), STRING)), parts };
}

export function partsOf(cel: Cel): readonly Cel[] {
  return cel.parts && !cel.origin ? cel.parts : [cel];
}

/** Whether the value can be written into a script. `self.x` never can: a delete needs the recorded, older value. */
export function isFixed(cel: Cel): boolean {
  return cel.constant !== undefined && cel.origin === undefined;
}

export function asSet(cel: Cel): Cel {
  if (cel.type.kind === 'set') return cel;
  const type: Type = { kind: 'set', item: itemType(cel.type) };
  if (cel.items?.every(({ constant: value }) => typeof value === 'string')) {
    return { ...list([...new Set(cel.constant as string[])].sort(compareText).map(constant)), type };
  }
  if (type.item.kind !== 'any' && type.item !== STRING && type.item !== NUMBER) {
    if (cel.items?.length === 1) return { ...cel, type };
    refuse('it makes a set of values that are not text or numbers, and Terraform gives those an order of its own');
  }
  return { ...call('sort', type, call('distinct', type, cel)), sources: [cel] };
}

/** Terraform's automatic conversion. A value whose own type is not known is taken to fit already. */
export function coerce(cel: Cel, type: Type): Cel {
  if (type.kind === 'any' || cel.constant === null) return cel;
  const value = asData(cel);
  switch (type.kind) {
    case 'string':
      return value.type === ANY ? value : asText(value);
    case 'number':
      if (value.type !== STRING) return value;
      return isNumeric(value.constant) ? constant(Number(value.constant)) : call('fromJson', NUMBER, value);
    case 'bool':
      if (value.type !== STRING) return value;
      return /^(true|false)$/.test(`${value.constant}`)
        ? constant(value.constant === 'true')
        : call('bool', BOOL, value);
    case 'list':
    case 'set': {
      const items = convertItems(value, type.item, mapList);
      if (type.kind === 'set') return asSet(items);
      return items.type.kind === 'set' ? { ...items, type: { kind: 'list', item: items.type.item } } : items;
    }
    case 'map':
      return convertItems(value, type.item, mapValues);
    case 'object':
      return coerceObject(value, type);
    default:
      return value;
  }
}

function isNumeric(text: unknown): boolean {
  return typeof text === 'string' && /^-?\d{1,15}(\.\d+)?$/.test(text);
}

function convertItems(collection: Cel, type: Type, map: typeof mapValues): Cel {
  const { items, entries, type: own } = collection;
  const samples = own.kind === 'object' ? [...own.fields.values()] : [itemType(own)];
  const changes = samples.some((sample) => coerce({ code: 'item', type: sample }, type).code !== 'item');
  return items || entries || changes ? map(collection, (item) => coerce(item, type)) : collection;
}

function coerceObject(value: Cel, type: Extract<Type, { kind: 'object' }>): Cel {
  const known = value.type.kind === 'object' ? value.type.fields : undefined;
  const fields = [...type.fields].map(([name, fieldType]): [string, Cel] => {
    const fallback = type.defaults?.get(name);
    if (value.entries) {
      const given = value.entries.get(name) ?? fallback ?? refuse(`its value lacks the attribute "${name}"`);
      return [name, coerce(fallback ? orElse(given, fallback) : given, fieldType)];
    }
    const given = field(value, name, known?.get(name) ?? itemType(value.type));
    const present = fallback ? orElse(call('try', given.type, given, constant(null)), fallback) : given;
    return [name, coerce(present, fieldType)];
  });
  const isSame = !value.entries && fields.every(([name, { code }]) => code === field(value, name).code);
  if (isSame && (known?.size ?? fields.length) === fields.length) return value;
  const rebuilt = object(new Map(fields));
  return value.entries ? rebuilt : choose(isNull(value), constant(null), rebuilt);
}

export function orElse(value: Cel, fallback: Cel): Cel {
  if (value.constant === null) return fallback;
  const isNeverNull = value.constant !== undefined || value.parts || value.items || value.entries;
  return isNeverNull || fallback.constant === null ? value : choose(isNull(value), fallback, value);
}

/**
 * For a value that is computed with, and so cannot be null. One of unknown type may turn out to be text, as an
 * untyped var from the command line does. Terraform converts it then, where CEL would give "10" + "9" as "109".
 */
export function asOperand(cel: Cel, type: Type): Cel {
  if (cel.type !== ANY || cel.constant === null) return coerce(cel, type);
  if (type === BOOL) return call('bool', BOOL, cel);
  return coerce(type === NUMBER ? asText(cel) : cel, type);
}

/** As a spec or a template writes it: text, with `${{ … }}` for whatever is not fixed. */
export function interpolated(cel: Cel): string {
  const parts = cel.parts ?? [cel];
  // A dollar sign just before an expression would escape it.
  const isAmbiguous = parts.slice(0, -1).some((part) => String(part.constant).endsWith('$'));
  if (isAmbiguous) return slot(cel);
  const piece = (part: Cel): string =>
    part.constant === undefined ? slot(cel.parts ? inText(part) : part) : literal(String(part.constant));
  return parts.map(piece).join('');
}

function slot({ code }: Cel): string {
  return `\${{ ${code} }}`;
}

function literal(text: string): string {
  return text.replaceAll('${{', () => '$${{');
}
