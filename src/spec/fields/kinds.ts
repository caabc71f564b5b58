// The kinds of entry in the field table. A field's kind says when it is read and where its value goes.
import type { BlockKind } from '../../model/address.ts';
import type { FileAccess } from '../../model/files.ts';
import type { Dict } from '../../model/util/dict.ts';
import type { Shape } from '../../model/util/shape.ts';
import type { Unknown } from '../../model/value.ts';
import type { BlockDeclaration } from '../declarations.ts';
import type { FieldValue, Layers } from './field-value.ts';
import type { Schema } from './schema-parts.ts';

export type Field = ScriptField | StructureField | EvaluatedField;
export type EvaluatedField = InputField | SettingField | OptionField;

/** Where a field may be written. `module` is a module call. */
export type Place = BlockKind | 'module' | 'defaults';

export const RESOURCES = ['resource'] as const;
export const BLOCKS = ['resource', 'data'] as const;
export const BLOCKS_AND_DEFAULTS = ['resource', 'data', 'defaults'] as const;

interface Described {
  readonly in: readonly Place[];
  /** Shown by editors. */
  readonly description: string;
  /** What may be written, expressions included. */
  readonly schema: Schema;
}

/** Script text or `{file: path}`. It is never evaluated, and is recorded under `scripts`. */
interface ScriptField extends Described {
  readonly kind: 'script';
}

/** Shapes the graph or its instances. `load/` gives it a property of its own in the declaration. */
interface StructureField extends Described {
  readonly kind: 'structure';
}

/** Evaluated for each instance. `read` is not called for a field that is absent or null. */
interface Evaluated<Result> extends Described {
  read(value: FieldValue, context: ReadContext): Result | Unknown | undefined;
  /** Its name in the record or in `Desired`, if that differs from its name in the spec. */
  readonly key?: string;
  /** It is a map that merges with `defaults` key by key. Otherwise the block's value replaces the default. */
  readonly merges?: true;
  /** Its keys become environment variables, so they must be valid names that no other such field has. */
  readonly namesVariables?: true;
  /** It decides what the plan does, so a value that is known only during the apply is an error. */
  readonly knownWhenPlanning?: true;
}

/** Recorded under `inputs`. An edit updates or replaces the instance. `read` gives a Map of values, or digests. */
export interface InputField extends Evaluated<ReadonlyMap<string, FieldValue> | Dict<string | null | Unknown>> {
  readonly kind: 'input';
  /** Its values never pass through an environment variable. */
  readonly mayHoldNul?: true;
}

/** Recorded under `settings`. An edit is only recorded. `read` is called once the whole value is known. */
export interface SettingField extends Evaluated<unknown> {
  readonly kind: 'setting';
  /** Checks the value in a state that is being opened. */
  readonly stored: Shape;
  /**
   * Which value `read` and `delete` get between an edit and the apply that records it: the `recorded` one,
   * the `edited` one, or the one that goes `with-scripts`. A `combined` one has a rule in `decide/scripts.ts`.
   */
  readonly afterEdit: 'recorded' | 'edited' | 'with-scripts' | 'combined';
}

/** A property of `Desired` that is never recorded. */
export interface OptionField extends Evaluated<unknown> {
  readonly kind: 'option';
  /** Its value where the spec gives none. */
  readonly default?: unknown;
}

export interface ReadContext {
  /** For a field that `merges`: its value at each level. */
  readonly layers: Layers;
  /** For a field that `namesVariables`: its entries, merged. */
  readonly variables: ReadonlyMap<string, FieldValue>;
  readonly block: BlockDeclaration;
  /** Absent when a spec is only being checked. */
  readonly files: FileAccess | undefined;
  /** The `connection` that applies. Absent if the scripts run on this machine. */
  readonly connection: { readonly value: FieldValue; readonly host: string | Unknown } | undefined;
  /** Reports a failure in one part of a field, which then counts as unknown. */
  attempt<T>(read: () => T): T | Unknown;
}

/** What `read` gives for each field of one kind in a table, by the field's `key` or name. */
export type ValuesOf<Table, Kind extends EvaluatedField['kind']> = {
  readonly [Name in keyof Table as Table[Name] extends { kind: Kind }
    ? Table[Name] extends { key: infer Key extends string }
      ? Key
      : Name
    : never]: Table[Name] extends { read(...args: never): infer Result } ? Result : never;
};
