import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, errorMessage, UserError } from '../model/diagnostic.ts';
import type { Dict } from '../model/util/dict.ts';

/** Environment variables. */
export type Variables = Dict<string | undefined>;

/**
 * What a run knows of the machine that it runs on. It is passed down and never global, so that several
 * projects can run in one process, and so that a test can simulate it.
 */
export interface Machine {
  /** The absolute folder from which the user's relative paths start. */
  readonly cwd: string;
  readonly variables: Variables;
  /** Milliseconds since 1970. */
  now(): number;
  /** Measures and spends the time of a wait. A pause ends early, and quietly, at the signal. */
  readonly timer: { now(): number; pause(ms: number, signal: AbortSignal): Promise<void> };
  /** Whether a file or folder is at this absolute path. */
  exists(path: string): boolean;
}

const TIMER: Machine['timer'] = {
  now: monotonicNow,
  pause: (ms, signal) => sleep(ms, undefined, { signal }).catch(() => undefined),
};

/** This machine. `dir` and `variables` stand in for the process's own, which stay as they are. */
function localMachine(dir = '.', variables: Variables = process.env): Machine {
  return { cwd: resolve(dir), variables: { ...variables }, now: Date.now, timer: TIMER, exists: existsSync };
}

/** This machine as seen from a folder that the user named, as if after `cd`. */
export function machineIn(dir: string | undefined, overrides: Variables = {}): Machine {
  const variables = { ...process.env, ...overrides };
  if (dir === undefined) return localMachine('.', variables);
  try {
    // The system follows links before `..`, and the final slash makes it refuse a file.
    const cwd = realpathSync.native(dir && `${dir}/`);
    return localMachine(cwd, { ...variables, PWD: cwd });
  } catch (error) {
    const why = errorCode(error) === 'ENOENT' ? 'there is no such folder' : errorMessage(error);
    throw new UserError({ code: 'not_found', message: `Cannot change to ${dir}: ${why}.` });
  }
}

/** The absolute form of a path that starts from `dir`, or from the user's home if it starts with `~/`. */
export function resolvePath({ variables }: Pick<Machine, 'variables'>, dir: string, path: string): string {
  return path.startsWith('~/') ? resolve(variables.HOME || homedir(), path.slice(2)) : resolve(dir, path);
}

/** Milliseconds on a clock that never goes back. `performance.now()` would load ten of Node's modules. */
export function monotonicNow(): number {
  return process.uptime() * 1000;
}
