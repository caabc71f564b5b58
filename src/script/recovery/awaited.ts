// A remote state's identity says where its runs keep their results, but it cannot be relied on alone. One server may
// have several names, and version 0.1 gave one identity to states in different schemas or on different S3 servers.
// The token of a script on record settles whose result it is.
import type { State } from '../../model/record.ts';
import type { Ledger } from './ledger.ts';

/** The scripts whose end a state does not know: the address of each, by its token. */
export type Awaited = ReadonlyMap<string, string>;

export function awaitedScripts({ resources }: State): Awaited {
  const awaited = new Map<string, string>();
  for (const [address, { running }] of resources) if (running) awaited.set(running.token, address);
  return awaited;
}

/** Whether a run may have started one of these scripts. A ledger of version 0.1 has only addresses. */
export function mayHaveStarted({ scripts }: Ledger, awaited: Awaited): boolean {
  const addresses = new Set(awaited.values());
  return scripts.some(({ token, address }) => (token === undefined ? addresses.has(address) : awaited.has(token)));
}

/** Whether the results of a finished run are this state's to throw away. */
export function ownsResults(ledger: Ledger, results: readonly { token: string }[], awaited: Awaited): boolean {
  return results.some(({ token }) => awaited.has(token)) || ledger.scripts.some(({ token }) => token !== undefined);
}
