import { randomBytes } from 'node:crypto';
import { fields, number, parseIfShaped, text } from '../model/util/shape.ts';
import { identifyProcess, livenessOf, type ProcessIdentity, userName } from '../platform/process.ts';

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
  return { id: randomBytes(12).toString('hex'), user: userName(), operation, process: identifyProcess() };
}

/** The ids of this process's runs that have ended, but could not release their lock. */
const unreleased = new Set<string>();

/** Lets a later run in this process take the lock over. The process lives on, so nothing else would prove it free. */
export function markEnded({ id }: Holder): void {
  unreleased.add(id);
}

/** True only with proof. */
export function hasEnded(holder: Holder): boolean {
  return unreleased.has(holder.id) || livenessOf(holder.process) === 'dead';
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
