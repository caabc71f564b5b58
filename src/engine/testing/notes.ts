import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { type JsonObject, stringifyJson } from '../../model/util/json.ts';
import type { Finding } from './findings.ts';

/** What one test has learned so far of its objects. It outlasts each plan and apply. */
export class TestNotes {
  /** The ids of the records whose objects were imported. */
  readonly imported = new Set<string>();
  /** The addresses that have held one of those. */
  readonly importedAt = new Set<string>();
  /** The ids of the records whose create failed, where nothing shows that an object by that name is the test's. */
  readonly doubtful = new Set<string>();
  /** By `identityOf`: what `read` said at a time when the instance had no object. */
  readonly names = new Map<string, 'free' | 'taken'>();
  /** By `identityOf`: objects that the test made, and that have no `delete`. */
  readonly leftBehind = new Set<string>();
  /** The jobs whose log names a `SHELLFORM_OUT_` variable, as when a helper or another program finds one unset. */
  readonly missedOutputs = new Set<number | undefined>();
  /** By record id: the outputs of a first create, where a second one changed them. */
  readonly firstOutputs = new Map<string, JsonObject>();
  /** The addresses whose create, and whose delete, has had its second run. */
  readonly repeated = { create: new Set<string>(), delete: new Set<string>() };
  /** Failures that did not stop the change in which they were found. The test takes them out as it reports them. */
  readonly failures: Finding[] = [];
  readonly warnings: Diagnostic[] = [];
  /** The addresses for which a check could not be made, by the reason. */
  readonly unchecked = new Map<string, Set<string>>();

  skip(address: string, reason: string): void {
    this.unchecked.set(reason, (this.unchecked.get(reason) ?? new Set<string>()).add(address));
  }
}

/** All that can tell a script which object is meant, short of the outputs. */
export function identityOf(address: string, { inputs, settings }: Pick<Desired, 'inputs' | 'settings'>): string {
  return stringifyJson([address, inputs, settings.working_directory ?? null, settings.connection ?? null]);
}
