import type { Json } from '../../model/util/json.ts';
import { refuse } from '../diagnostics/refusal.ts';

/** The code of a CEL expression, with facts about it that let the converter write simpler code or a safer script. */
export interface Cel {
  readonly code: string;
  readonly type: Type;
  /** The precedence of its outermost operator. Absent if it never needs parentheses. */
  readonly precedence?: number;
  readonly constant?: Json;
  readonly items?: readonly Cel[];
  readonly entries?: ReadonlyMap<string, Cel>;
  /** The pieces of a template. */
  readonly parts?: readonly Cel[];
  /** The values that a conditional chooses between. */
  readonly branches?: readonly Cel[];
  /** The value is one of these or a part of one: the argument of a module's var, or the collection behind `each`. */
  readonly sources?: readonly Cel[];
  /** For a var: the value that it is given now. */
  readonly argument?: Cel;
  /** A text var of the root module. `sources` has today's value, but a later run may give any other. */
  readonly varies?: boolean;
  /** What a local or a template file stands for. */
  readonly definition?: Cel;
  /** For `file()`: the path as Terraform had it, and the file if it is there now. */
  readonly source?: Cel;
  readonly file?: { readonly path: string; readonly text: string };
  /** For `string(x)`: x, which is enough wherever a value becomes text anyway. */
  readonly unconverted?: Cel;
  /** An environment variable, such as `SHELLFORM_KEY`, that already holds this value in every script. */
  readonly variable?: string;
  /** For `self.triggers.x`: the path `triggers`, `x`, under which Terraform's state has the value. */
  readonly origin?: readonly string[];
  /** All of it is already marked as sensitive. */
  readonly sensitive?: boolean;
  /** Simpler code than the general one for mapping and counting its items. */
  readonly map?: (convert: (item: Cel) => Cel) => Cel;
  readonly size?: Cel;
  /** Simpler code for `this[key]`, or undefined for the general one. */
  readonly shortcut?: (key: Cel) => Cel | undefined;
}

/** What is known of a value's Terraform type. Terraform converts types by itself, and in CEL that takes a call. */
export type Type =
  | { readonly kind: 'any' | 'string' | 'number' | 'bool' }
  | { readonly kind: 'list' | 'set' | 'map'; readonly item: Type }
  | {
      readonly kind: 'object';
      readonly fields: ReadonlyMap<string, Type>;
      /** For the `optional` fields of a declared type. */
      readonly defaults?: ReadonlyMap<string, Cel>;
    }
  | Handle;

/** A resource, a module or a name such as `var`. A spec spells its attributes differently: `.output` is `.outputs`. */
export interface Handle {
  readonly kind: 'handle';
  readonly name: string;
  attribute(self: Cel, name: string): Cel;
  /** The whole of it as plain data. Absent if a spec cannot express that. */
  whole?(self: Cel): Cel;
}

export const ANY: Type = { kind: 'any' };
export const STRING: Type = { kind: 'string' };
export const NUMBER: Type = { kind: 'number' };
export const BOOL: Type = { kind: 'bool' };

export function listType(item: Type): Type {
  return { kind: 'list', item };
}

export function mapType(item: Type): Type {
  return { kind: 'map', item };
}

export function isKeyed(type: Type): boolean {
  return type.kind === 'map' || type.kind === 'object';
}

export function isSequence(type: Type): boolean {
  return type.kind === 'list' || type.kind === 'set';
}

export function handleIn(type: Type): Handle | undefined {
  if (type.kind === 'handle') return type;
  if (type.kind === 'object') return [...type.fields.values()].map(handleIn).find(Boolean);
  return 'item' in type ? handleIn(type.item) : undefined;
}

export function itemType(type: Type): Type {
  if (type.kind === 'object') return commonType([...type.fields.values()]);
  return 'item' in type ? type.item : ANY;
}

/** What is true of a value that has any one of these types. */
export function commonType(types: readonly Type[]): Type {
  const [first = ANY] = types;
  if (types.every((type) => type === first)) return first;
  if (types.every((type) => type.kind === 'object')) {
    const names = new Set(types.flatMap(({ fields }) => [...fields.keys()]));
    const field = (name: string): Type => commonType(types.flatMap(({ fields }) => fields.get(name) ?? []));
    return { kind: 'object', fields: new Map([...names].map((name) => [name, field(name)])) };
  }
  if (types.every(isKeyed)) return mapType(commonType(types.map(itemType)));
  if (types.every(isSequence)) {
    const kind = types.every((type) => type.kind === 'set') ? 'set' : 'list';
    return { kind, item: commonType(types.map(itemType)) };
  }
  const handle = types.map(handleIn).find(Boolean);
  if (!handle) return ANY;
  // A mix must stay a handle, or Terraform's attribute names would pass into the spec unchanged.
  const { name } = handle;
  return { kind: 'handle', name, attribute: () => refuse(`it mixes ${name} with values of another kind`) };
}
