// Where a script's private copy and its helpers lie.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Job } from './runner.ts';

export interface CodeLayout {
  /** The folder of the script and its helpers, as a suffix of the private prefix. */
  readonly folder: string;
  /** Symbolic links to make, likewise by suffix, with their targets. */
  readonly links: ReadonlyMap<string, string>;
}

const RESOLVES_AS_NODE = /^(node|nodejs|tsx|ts-node|zx|bun|deno)$/;

/**
 * Undefined if the script needs no folder. Node looks for `node_modules` in each folder above a file, and `import`
 * knows no other way. So the folder is nested in one folder for each `node_modules` above the spec, with a link to it.
 */
export function codeLayoutOf({ helpers, connection, specDir }: Job, program: string): CodeLayout | undefined {
  if (!helpers && (connection || !RESOLVES_AS_NODE.test(basename(program)))) return undefined;
  const links = new Map<string, string>();
  let folder = 'code';
  for (const modules of connection ? [] : modulesAbove(specDir)) {
    links.set(`${folder}/node_modules`, modules);
    folder += '/code';
  }
  return { folder, links };
}

/** The farthest first. */
function modulesAbove(folder: string): string[] {
  const above = dirname(folder) === folder ? [] : modulesAbove(dirname(folder));
  const modules = join(folder, 'node_modules');
  return existsSync(modules) ? [...above, modules] : above;
}
