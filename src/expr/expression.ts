import type { Location } from '../model/diagnostic.ts';
import type { FileAccess } from '../model/files.ts';
import type { Folders } from '../model/folders.ts';
import type { Value } from '../model/value.ts';

export const ROOTS = ['vars', 'locals', 'env', 'each', 'path', 'stage', 'resources', 'data', 'modules'] as const;
/** `test` exists in test files alone. */
export type Root = (typeof ROOTS)[number] | 'test';

/** A use of `root.name` or `root["name"]`. */
export interface Reference {
  readonly root: Root;
  /** Undefined for a bare root, or one indexed by a computed name. */
  readonly name: string | undefined;
  /** The fields and indexes that follow it; undefined stands for a computed index. */
  readonly path: readonly (string | undefined)[];
  readonly location: Location;
}

/** File functions start from its folders. */
export interface Scope extends Folders {
  /** Undefined if there is no such name. */
  lookup(root: Root, name: string): Value | undefined;
  /** Every name under a root: for a bare root, and for messages. */
  names(root: Root): readonly string[];
  readonly files: FileAccess;
}

/** A parsed text that holds `${{ … }}`. */
export interface Expression {
  readonly references: readonly Reference[];
  /** Paths and globs given to file functions as literals, relative to the spec's folder. */
  readonly literalPaths: readonly string[];
  /** Throws a UserError with a location. */
  evaluate(scope: Scope): Value;
}

export interface ParseContext {
  /** Where a span of the parsed text lies in its file. */
  readonly locate: (start: number, end: number) => Location;
  /** Declared names under a root, which tells `resources.my-db` from a subtraction. */
  declared(root: Root): ReadonlySet<string>;
}
