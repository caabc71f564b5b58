// Checks of stored JSON. Every run makes them, and compiling a JSON Schema would take longer than the run.

import { type Dict, own } from './dict.ts';
import { isJsonObject, tryParseJson } from './json.ts';

/** Gives what is wrong, as in `.status is not text`, or undefined. Never quotes a value. */
export type Shape = (value: unknown) => string | undefined;

export function satisfying(what: string, test: (value: unknown) => boolean): Shape {
  return (value) => {
    if (test(value)) return undefined;
    return value === undefined ? ' is missing' : ` is not ${what}`;
  };
}

export const anything = satisfying('present', (value) => value !== undefined);
export const text = satisfying('text', (value) => typeof value === 'string');
export const number = satisfying('a number', (value) => typeof value === 'number' || typeof value === 'bigint');
export const count = satisfying('a whole number', (value) => Number.isSafeInteger(value) && Number(value) >= 0);
export const object = satisfying('an object', isJsonObject);
const list = satisfying('a list', Array.isArray);

export function oneOf(...choices: readonly unknown[]): Shape {
  return satisfying(choices.map(String).join(' or '), (value) => choices.includes(value));
}

export function optional(shape: Shape): Shape {
  return (value) => (value === undefined ? undefined : shape(value));
}

/** Reports the flaw that the first shape finds. */
export function either(first: Shape, ...others: readonly Shape[]): Shape {
  return (value) => {
    const flaw = first(value);
    return flaw && others.every((shape) => shape(value)) ? flaw : undefined;
  };
}

export function listOf(item: Shape): Shape {
  const members = membersOf(item);
  return (value) => list(value) ?? members(value as object);
}

export function dictOf(item: Shape): Shape {
  const members = membersOf(item);
  return (value) => object(value) ?? members(value as object);
}

/** Other fields may be there too. */
export function fields(shapes: Dict<Shape>): Shape {
  const entries = Object.entries(shapes).map(([name, shape]) => ({ name, shape }));
  return (value) => {
    if (!isJsonObject(value)) return object(value);
    for (const { name, shape } of entries) {
      const flaw = shape(own(value, name));
      if (flaw) return `.${name}${flaw}`;
    }
    return undefined;
  };
}

/** Any of these fields, each of the same shape. */
export function someOf(names: readonly string[], shape: Shape): Shape {
  return fields(Object.fromEntries(names.map((name) => [name, optional(shape)])));
}

/** Undefined unless the text is JSON of that shape. */
export function parseIfShaped<T>(json: string, shape: Shape): T | undefined {
  const value = tryParseJson(json);
  return shape(value) === undefined ? (value as T) : undefined;
}

const MANY_MEMBERS = 32;

/** Gives the first flaw among the members. A large container is checked once, however many records share it. */
function membersOf(shape: Shape): (container: object) => string | undefined {
  const sound = new WeakSet<object>();
  return (container) => {
    if (sound.has(container)) return undefined;
    const keys = Object.keys(container);
    for (const key of keys) {
      const flaw = shape((container as Dict<unknown>)[key]);
      if (flaw) return `.${key}${flaw}`;
    }
    if (keys.length >= MANY_MEMBERS) sound.add(container);
    return undefined;
  };
}
