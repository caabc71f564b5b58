import { randomBytes } from 'node:crypto';
import { userInfo } from 'node:os';
import { fields, number, parseIfShaped, text } from '../model/shape.ts';
import { identifyProcess, type ProcessIdentity } from '../platform/process.ts';

/** A run that holds, or wants, the lock of a state. */
export interface Holder {
  readonly id: string;
  readonly user: string;
  readonly operation: string;
  readonly process: ProcessIdentity;
}

export const UNKNOWN_HOLDER = 'an unknown run';

const HOLDER = fields({
  id: text,
  user: text,
  operation: text,
  process: fields({ host: text, pid: number, seen: number }),
});

export function newHolder(operation: string): Holder {
  return { id: randomBytes(12).toString('hex'), user: currentUser(), operation, process: identifyProcess() };
}

export function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under a uid that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export function parseHolder(json: string): Holder | undefined {
  return parseIfShaped<Holder>(json, HOLDER);
}

export function describeHolder(holder: Omit<Holder, 'id'> | undefined): string {
  if (!holder) return UNKNOWN_HOLDER;
  const { host, pid, seen } = holder.process;
  const since = new Date(seen).toJSON()?.replace(/T(.*)\..*/, ' $1 UTC');
  return `${holder.user}@${host} (pid ${pid}, running ${holder.operation} since ${since})`;
}
