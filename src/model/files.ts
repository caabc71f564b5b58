import type { Unknown } from './value.ts';

/** The name of a script's private copy, where it lies among its helpers. */
export const SCRIPT_COPY = 'shellform-script';

/** `name` is the path within the asset, and empty for the asset itself. */
export type AssetEntry = { readonly name: string } & (
  | { readonly kind: 'file'; readonly mode: number; readonly size: number }
  | { readonly kind: 'folder'; readonly mode: number }
  | { readonly kind: 'link'; readonly target: string }
);

/**
 * The files that a spec can see. Paths and patterns are absolute or relative to the root spec's
 * folder. An answer is unknown where a pending change generates the file. Failures are UserErrors
 * without a location.
 */
export interface FileAccess {
  /** Through `decodeText`. Undefined if there is no such file. */
  read(path: string): string | undefined | Unknown;
  /** True for a file or a folder. */
  exists(path: string): boolean | Unknown;
  /** The folder of an installed npm package, as Node finds it from `dir`. */
  findPackage(dir: string, name: string): string | undefined;
  /** SHA-256 of the bytes, in hex. */
  hash(path: string): string | Unknown;
  /** Of an asset, less the paths `leftOut`. Undefined if there is no such file or folder. */
  digest(path: string, leftOut: readonly string[]): string | undefined | Unknown;
  /**
   * Files that match, dot files too, sorted. Patterns and results are relative to `dir`. `!`
   * excludes, and a folder stands for all it holds. shellform's own state files never match.
   */
  glob(dir: string, patterns: readonly string[]): readonly string[] | Unknown;
}
