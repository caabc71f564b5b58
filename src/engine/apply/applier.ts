import { type Decision, decide, isPending, isWithin, runsScripts } from '../../decide/decide.ts';
import { certainly, type Links, type Observation } from '../../decide/facts.ts';
import { restate } from '../../decide/records.ts';
import { foundAfterFailure } from '../../decide/refusals.ts';
import { blockOf } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { type Diagnostic, diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { UNKNOWN } from '../../model/value.ts';
import { dataValue } from '../execution/calls.ts';
import type { Tools } from '../execution/data-sources.ts';
import { Stopped } from '../execution/limiter.ts';
import { Reader } from '../execution/object-reader.ts';
import type { Preflight } from '../execution/preflight.ts';
import { graphFacts } from '../execution/triggers.ts';
import type { Planned, PlannedStep } from '../plan/planned.ts';
import { levelsOf } from '../walk/levels.ts';
import { isCovered } from '../walk/selection.ts';
import type { Effect } from '../walk/upstream.ts';
import { recordedValue } from '../walk/values.ts';
import type { Settled, Settler, Step } from '../walk/visitor.ts';
import type { Destroyer } from './delete-scheduler.ts';
import type { Operations } from './operations.ts';
import type { Pruner } from './orphan-remover.ts';
import type { Report } from './progress.ts';
import type { Ledger } from './record-store.ts';

export interface ApplyParts {
  readonly tools: Tools;
  readonly ledger: Ledger;
  readonly operations: Operations;
  readonly destroyer: Destroyer;
  readonly pruner: Pruner;
  readonly preflight: Preflight;
  readonly report: Report;
}

/** Settles each instance by deciding again, now that its values are known, and acting within the plan. */
export class Applier implements Settler {
  readonly #parts: ApplyParts;
  readonly #planned: Planned;
  readonly #reader: Reader;
  readonly #deferred: ReadonlySet<string>;
  /** Why nothing may be created, if that is so. */
  readonly #createsWait: string | undefined;

  constructor(parts: ApplyParts, planned: Planned, createsWait: string | undefined) {
    this.#parts = parts;
    this.#planned = planned;
    this.#reader = new Reader(parts.tools, planned.options);
    this.#deferred = new Set(planned.plan.deferred.map(({ address }) => address));
    this.#createsWait = createsWait;
  }

  async settle(step: Step): Promise<Settled> {
    const desired = step.desire();
    const { tools, ledger, pruner, report } = this.#parts;
    if (step.block.kind === 'data') return { value: dataValue(await tools.readData(desired), desired) };
    const { address } = step;
    const planned = this.#planned.steps.get(address);
    tools.conceal(desired, ledger.get(address));
    await this.#converge(step, desired, planned);
    const record = ledger.get(address);
    const blocked = report.setbackOf(address);
    if (!record || blocked) return { value: UNKNOWN, blocked };
    pruner.settled(address);
    // Generated files are read anew exactly where the plan took them for unknown.
    const pending = !planned || isPending(planned.decision);
    return { value: recordedValue(record, desired), pending };
  }

  async expanded(address: string, keys: ReadonlyMap<string | undefined, unknown>): Promise<Effect> {
    if (!this.#isDeferred(address)) return { pending: this.#planned.shrinking.has(address) };
    return { pending: true, blocked: await this.#parts.pruner.removeOutside(address, keys, this.#reader) };
  }

  skipped(address: string, reason: string): void {
    const action = this.#planned.steps.get(address)?.decision.action;
    if (action ? action !== 'none' : this.#isDeferred(address)) this.#parts.report.skip(address, reason);
  }

  failed(address: string, diagnostics: readonly Diagnostic[]): void {
    this.#parts.report.fail(address, diagnostics);
  }

  #isDeferred(address: string): boolean {
    return this.#deferred.size > 0 && levelsOf(address).some((level) => this.#deferred.has(level.address));
  }

  async #converge(step: Step, desired: Desired, planned: PlannedStep | undefined): Promise<void> {
    const { tools, ledger, operations, destroyer, pruner, report } = this.#parts;
    const { address } = step;
    await pruner.preventCycles(blockOf(address), [...step.upstream.resources]);
    const observation = destroyer.deleteOf(address) ? {} : await this.#observe(desired, planned);
    // From here to the decision nothing is awaited unless it is being deleted, so no delete can slip in.
    const deletedAhead = destroyer.deleteOf(address);
    if (deletedAhead && (await deletedAhead)) return;
    const record = ledger.get(address);
    const { links, ...triggers } = graphFacts(step, record, { current: ledger.revisions });
    const { options } = this.#planned;
    const isOrdered = planned
      ? planned.decision.action === 'replace' && !planned.decision.conditional
      : isCovered(options.replace, address);
    const decision = decide(desired, record, {
      ...(deletedAhead ? {} : observation),
      links,
      replaceTriggers: isOrdered ? [certainly('the plan replaces it')] : triggers.replaceTriggers,
      updateTriggers: triggers.updateTriggers,
      deleteFailed: options.deleteFailed,
    });
    if (decision.action !== 'replace') destroyer.spare(address);
    if (decision.action === 'refuse') throw new UserError(foundAfterFailure(desired, record));
    const allowed = planned?.decision.action ?? (this.#isDeferred(address) ? 'replace' : 'none');
    if (!isWithin(decision.action, allowed === 'none' ? 'record' : allowed)) throw beyondPlan(desired, decision);

    if (runsScripts(decision) || decision.adopts) return this.#act(desired, links, decision, observation, record);
    if (record && decision.action === 'record') {
      const restated = restate(record, desired, links, observation.reading);
      if (!decision.triesRead) await ledger.put(address, restated);
      else await tools.gate.pass(desired.settings.mutex, () => operations.restateIfFound(desired, restated));
    }
    if (allowed === 'record' && (decision.action === 'record' || !planned?.decision.conditional)) {
      report.finish(address, 'record');
    } else if (planned && allowed !== 'none') report.dismiss(address);
  }

  #observe(desired: Desired, planned: PlannedStep | undefined): Promise<Observation> | Observation {
    const { ledger, report } = this.#parts;
    // What the plan found to import may have been a removed instance's object.
    const mayBeDeleted = planned?.decision.adopts && report.deleted.size > 0;
    const record = ledger.get(desired.address);
    if (!planned || mayBeDeleted) return this.#reader.observe(desired, record);
    return planned.observation.readLater ? this.#reader.observeAgain(desired, record) : planned.observation;
  }

  async #act(
    desired: Desired,
    links: Links,
    decision: Decision,
    { found }: Observation,
    onRecord: InstanceRecord | undefined,
  ): Promise<void> {
    const { tools, operations, report } = this.#parts;
    const { address } = desired;
    if (report.stop.aborted) throw new Stopped();
    if (this.#createsWait && (decision.action !== 'update' || decision.adopts)) {
      return report.skip(address, this.#createsWait);
    }
    const record = decision.adopts ? await operations.adopt(desired, links, found) : onRecord;
    if (decision.action === 'import') return report.finish(address, 'import');
    if (decision.action === 'replace') return this.#replace(desired, links);
    const action = report.deleted.has(address) ? 'replace' : decision.action === 'update' ? 'update' : 'create';
    const change = async (): Promise<void> => {
      if (action === 'update' && record) await operations.update(desired, links, record);
      else await operations.create(desired, links, decision.resumes && record);
      report.finish(address, action);
    };
    await tools.gate.pass(desired.settings.mutex, () => report.during(address, action, change));
  }

  async #replace(desired: Desired, links: Links): Promise<void> {
    const { tools, destroyer, operations, preflight, report } = this.#parts;
    const { address } = desired;
    const create = async (): Promise<void> => {
      await operations.create(desired, links);
      report.finish(address, 'replace');
    };
    await preflight.beforeDelete(desired).catch((error: unknown) => {
      destroyer.veto(address, diagnosticsOf(error));
      throw error;
    });
    // The delete of something that it depended on may have taken it along during the check.
    const deletedAhead = destroyer.deleteOf(address);
    if (deletedAhead) {
      if (await deletedAhead) return;
      return tools.gate.pass(desired.settings.mutex, () => report.during(address, 'replace', create));
    }
    const doom = { action: 'replace', desired } as const;
    const refusals = destroyer.refusals(desired.address, doom);
    if (refusals.length > 0) throw new UserError(refusals);
    await destroyer.delete(desired.address, doom, create);
  }
}

function beyondPlan({ address, location }: Desired, { action, reasons }: Decision): UserError {
  return new UserError({
    message: `${address} now needs more than the plan showed: ${action} (${reasons.join('; ')}).`,
    hint: 'It was left as it is. Run apply again to see and approve that.',
    address,
    location,
  });
}
