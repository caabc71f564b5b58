// How to reach a host is not part of what an object is. These rules say which connection serves an instance on record.

import type { Connection } from '../model/record.ts';
import { sameJson } from '../model/util/json.ts';
import type { Observation } from './facts.ts';

/** The options of ssh that decide which machine answers. */
const ROUTE_OPTIONS = ['HostName', 'Port', 'ProxyJump', 'ProxyCommand'];

/** Whether two connections differ at most in how they log in, and so lead to one machine. */
export function isSameRoute(left: Connection, right: Connection): boolean {
  return (
    left.host === right.host &&
    left.port === right.port &&
    left.jump === right.jump &&
    ROUTE_OPTIONS.every((name) => optionOf(left, name) === optionOf(right, name))
  );
}

/**
 * Whether `host` has taken over the address that the record has in `options.HostName`. That is the second step of
 * moving a machine to a new address, and it replaces nothing.
 */
export function takesOverAddress(wanted: Connection | undefined, recorded: Connection | undefined): boolean {
  if (!wanted || !recorded) return false;
  return (
    optionOf(recorded, 'HostName') === wanted.host && (optionOf(wanted, 'HostName') ?? wanted.host) === wanted.host
  );
}

/** A script for an object on record must reach the machine that has it, so a new route is checked by its host key. */
export function needsHostKeyCheck(used: Connection | undefined, recorded: Connection | undefined): boolean {
  return used !== undefined && recorded !== undefined && !isSameRoute(used, recorded);
}

/** Whether the object on record may outlast this change, so that a new route must still lead to it. */
export function mayKeepObject(
  { action, conditional }: { readonly action: string; readonly conditional: boolean },
  { reading }: Observation,
): boolean {
  return (action !== 'replace' || conditional) && reading?.answer !== 'gone';
}

/** What the spec and the state hold for one host. */
export interface HostConnections {
  /** One entry for each instance on record there. `wanted` is its connection in the spec, if it has a known one. */
  readonly instances: readonly { readonly recorded: Connection; readonly wanted: Connection | undefined }[];
  /** The `defaults.connection` that the removed instance would get today. */
  readonly defaults: Connection | undefined;
  /** For an instance in a module, the root spec's. It does not reach the module, so it can only offer a key. */
  readonly rootDefaults?: Connection;
}

/**
 * The connection that has succeeded `recorded` in the spec, for an instance that the spec no longer has. It is only
 * a fallback: the transport tries it when `recorded` fails, and checks the host key if the route differs.
 */
export function newerConnection(
  recorded: Connection,
  { instances, defaults, rootDefaults }: HostConnections,
): Connection | undefined {
  const isOnHost = (connection: Connection | undefined): connection is Connection => connection?.host === recorded.host;
  const successors = instances.filter((each) => sameJson(each.recorded, recorded)).map(({ wanted }) => wanted);
  const [successor, ...others] = successors.filter(isOnHost);
  if (successor) {
    const isUnanimous = others.every((other) => sameJson(other, successor));
    return isUnanimous && !sameJson(successor, recorded) ? successor : undefined;
  }
  // An account that another instance has on record is no successor: it may have its own machine or home folder.
  const isNew = (connection: Connection): boolean =>
    !instances.some((each) => isSameAccount(each.recorded, connection));
  return [defaults, rootDefaults, ...instances.map(({ wanted }) => wanted)]
    .filter(isOnHost)
    .filter((candidate) => !sameJson(candidate, recorded))
    .find((candidate) => isSameAccount(candidate, recorded) || (candidate === defaults && isNew(candidate)));
}

function isSameAccount(left: Connection, right: Connection): boolean {
  return isSameRoute(left, right) && userOf(left) === userOf(right);
}

function userOf(connection: Connection): string | undefined {
  return connection.user ?? optionOf(connection, 'User');
}

/** ssh ignores the case of an option's name. */
function optionOf({ options = {} }: Connection, name: string): string | undefined {
  return Object.entries(options).find(([each]) => each.toLowerCase() === name.toLowerCase())?.[1];
}
