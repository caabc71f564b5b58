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

/** This machine as seen from a folder that the user named, as if after `cd`. The process itself stays as it is. */
export function machineIn(dir: string | undefined, overrides: Variables = {}): Machine {
  const cwd = dir === undefined ? process.cwd() : realFolder(dir);
  const variables = { ...process.env, ...overrides, ...(dir !== undefined && { PWD: cwd }) };
  return { cwd, variables, now: Date.now, timer: TIMER, exists: existsSync };
}

function realFolder(dir: string): string {
  try {
    // The system follows links before `..`, and the final slash makes it refuse a file.
    return realpathSync.native(dir && `${dir}/`);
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
