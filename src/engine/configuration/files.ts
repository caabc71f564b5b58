import { posix } from 'node:path';
import type { FileAccess } from '../../model/files.ts';
import type { Dict } from '../../model/util/dict.ts';
import { remember } from '../../model/util/maps.ts';
import { UNKNOWN } from '../../model/value.ts';
import type { Disk } from '../../platform/disk.ts';
import { mayMatch } from '../../spec/load/generated-files.ts';
import { fromRoot, isWithin } from '../../spec/paths.ts';

/** Every answer given, by path. The key of a glob or a digest is its arguments, as a JSON list. */
export interface SavedFiles {
  readonly read: Dict<string | null>;
  readonly exists: Dict<boolean>;
  readonly hash: Dict<string>;
  readonly glob: Dict<readonly string[]>;
  /** Absent in a plan of format 1. */
  readonly digest?: Dict<string | null>;
  readonly packages?: Dict<string | null>;
}

const NO_FILES: SavedFiles = { read: {}, exists: {}, hash: {}, glob: {} };

/** Asks the disk once for each file, so that the apply sees what the plan saw. */
export class Files implements FileAccess {
  readonly disk: Disk;
  readonly #read: Map<string, string | null>;
  readonly #exists: Map<string, boolean>;
  readonly #hash: Map<string, string>;
  readonly #glob: Map<string, readonly string[]>;
  readonly #digest: Map<string, string | null>;
  readonly #packages: Map<string, string | null>;

  constructor(disk: Disk, saved: SavedFiles = NO_FILES) {
    this.disk = disk;
    this.#read = new Map(Object.entries(saved.read));
    this.#exists = new Map(Object.entries(saved.exists));
    this.#hash = new Map(Object.entries(saved.hash));
    this.#glob = new Map(Object.entries(saved.glob));
    this.#digest = new Map(Object.entries(saved.digest ?? {}));
    this.#packages = new Map(Object.entries(saved.packages ?? {}));
  }

  read(path: string): string | undefined {
    return remember(this.#read, path, () => this.disk.read(path) ?? null) ?? undefined;
  }

  exists(path: string): boolean {
    return remember(this.#exists, path, () => this.disk.exists(path));
  }

  findPackage(dir: string, name: string): string | undefined {
    const key = JSON.stringify([dir, name]);
    return remember(this.#packages, key, () => this.disk.findPackage(dir, name) ?? null) ?? undefined;
  }

  hash(path: string): string {
    return remember(this.#hash, path, () => this.disk.hash(path));
  }

  glob(dir: string, patterns: readonly string[]): readonly string[] {
    return remember(this.#glob, JSON.stringify([dir, ...patterns]), () => this.disk.glob(dir, patterns));
  }

  digest(path: string, leftOut: readonly string[]): string | undefined {
    const key = JSON.stringify([path, ...leftOut]);
    return remember(this.#digest, key, () => this.disk.digest(path, leftOut) ?? null) ?? undefined;
  }

  /** The files for a node whose dependencies generate these paths. Those are unknown in a plan, and read afresh in an apply. */
  seenBehind(generated: ReadonlySet<string>, applying: boolean): FileAccess {
    if (generated.size === 0) return this;
    const fresh = applying ? new Files(this.disk) : undefined;
    const paths = [...generated];
    const isGenerated = (path: string): boolean => paths.some((each) => isWithin(posix.normalize(path), each));
    const holdsGenerated = (path: string): boolean => paths.some((each) => isWithin(each, posix.normalize(path)));
    const choose = (isAffected: boolean): FileAccess => (isAffected ? (fresh ?? UNKNOWN_FILES) : this);
    return {
      read: (path) => choose(isGenerated(path)).read(path),
      exists: (path) => choose(isGenerated(path) || holdsGenerated(path)).exists(path),
      findPackage: (dir, name) => this.findPackage(dir, name),
      hash: (path) => choose(isGenerated(path)).hash(path),
      digest: (path, leftOut) => choose(isGenerated(path) || holdsGenerated(path)).digest(path, leftOut),
      glob: (dir, patterns) => choose(paths.some((path) => mayList(dir, patterns, path))).glob(dir, patterns),
    };
  }

  save(): SavedFiles {
    return {
      read: Object.fromEntries(this.#read),
      exists: Object.fromEntries(this.#exists),
      hash: Object.fromEntries(this.#hash),
      glob: Object.fromEntries(this.#glob),
      digest: Object.fromEntries(this.#digest),
      packages: Object.fromEntries(this.#packages),
    };
  }

  /** The watched files and assets that differ now. A saved plan cannot replay those, since scripts read them from the disk. */
  changedOnDisk(): string[] {
    const { disk } = this;
    const edited = [...this.#hash].filter(([path, hash]) => !disk.exists(path) || disk.hash(path) !== hash);
    const relisted = [...this.#glob].flatMap(([key, listed]) => {
      const [dir, ...patterns]: [string, ...string[]] = JSON.parse(key);
      const [before, now] = [new Set(listed), new Set(disk.glob(dir, patterns))];
      return [...before, ...now]
        .filter((path) => before.has(path) !== now.has(path))
        .map((path) => fromRoot(dir, path));
    });
    const assets = [...this.#digest].flatMap(([key, digest]) => {
      const [path, ...leftOut]: [string, ...string[]] = JSON.parse(key);
      return (disk.digest(path, leftOut) ?? null) === digest ? [] : path;
    });
    return [...new Set([...edited.map(([path]) => path), ...relisted, ...assets])].sort();
  }
}

const UNKNOWN_FILES: FileAccess = {
  read: () => UNKNOWN,
  exists: () => UNKNOWN,
  findPackage: () => undefined,
  hash: () => UNKNOWN,
  glob: () => UNKNOWN,
  digest: () => UNKNOWN,
};

function mayList(dir: string, patterns: readonly string[], generated: string): boolean {
  const isExcluded = (pattern: string): boolean =>
    pattern.startsWith('!') && isWithin(generated, fromRoot(dir, pattern.slice(1).replace(/\/\*\*$/, '')));
  if (patterns.some(isExcluded)) return false;
  return patterns.some((pattern) => {
    const glob = fromRoot(dir, pattern);
    return !pattern.startsWith('!') && (glob === '.' || generated === '.' || mayMatch(glob, generated));
  });
}
