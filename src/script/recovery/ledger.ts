// A run's ledger tells later runs which scripts it started, and how each ended. It is a file of JSON lines.
import type { ScriptKind } from '../../model/events.ts';
import { tryParseJson } from '../../model/util/json.ts';
import { linesOf } from '../../model/util/text.ts';
import type { ProcessIdentity } from '../../platform/process.ts';

export const LEDGER = 'ledger';

/**
 * A supervisor is the process that starts a script and waits for it: a launcher, or an SSH client.
 * It outlives a killed run. `pid` is always a supervisor's.
 */
export type LedgerEntry =
  | { readonly owner: ProcessIdentity }
  /** The run has ended, although its process may live on. */
  | { readonly closed: true }
  /** A supervisor. Version 0.1 wrote this key, and its ledgers are still read. */
  | { readonly carrier: ProcessIdentity }
  | { readonly pid: number; readonly address: string; readonly action?: ScriptKind; readonly token?: string }
  | { readonly pid: number; readonly script: ProcessIdentity }
  /** launcher.sh writes this one, so that it is there even if shellform is not. */
  | { readonly pid: number; readonly status: number }
  | { readonly timedOut: string };

/** A script that was given to a supervisor. */
export interface StartedScript {
  readonly supervisor: ProcessIdentity;
  readonly address: string;
  readonly action?: ScriptKind;
  readonly token?: string;
  process?: ProcessIdentity;
  /** As the shell gave it. */
  status?: number;
}

export interface Ledger {
  owner?: ProcessIdentity;
  closed?: true;
  readonly scripts: StartedScript[];
  /** Each supervisor's last script, by the supervisor's pid. The earlier ones have ended. */
  readonly latest: Map<number, StartedScript>;
  /** Tokens. */
  readonly timedOut: Set<string>;
}

export function parseLedger(text: string): Ledger {
  const ledger: Ledger = { scripts: [], latest: new Map(), timedOut: new Set() };
  const supervisors = new Map<number, ProcessIdentity>();
  for (const line of linesOf(text)) {
    const entry = tryParseJson(line) as LedgerEntry | undefined;
    // A crash or a full disk can tear a line.
    if (entry === undefined) continue;
    if ('owner' in entry || 'closed' in entry) Object.assign(ledger, entry);
    else if ('timedOut' in entry) ledger.timedOut.add(entry.timedOut);
    else if ('carrier' in entry) supervisors.set(entry.carrier.pid, entry.carrier);
    else if ('address' in entry) {
      const supervisor = supervisors.get(entry.pid);
      if (!supervisor) continue;
      const script = { ...entry, supervisor };
      ledger.scripts.push(script);
      ledger.latest.set(entry.pid, script);
    } else {
      const script = ledger.latest.get(entry.pid);
      if (script && 'status' in entry) script.status = entry.status;
      else if (script && 'script' in entry) script.process = entry.script;
    }
  }
  return ledger;
}
