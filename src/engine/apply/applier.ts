import { setImmediate as nextTurn } from 'node:timers/promises';
import { mayKeepObject } from '../../decide/connections.ts';
import { type Decision, decide, isPending, isWithinPlan, runsScripts } from '../../decide/decide.ts';
import { expiryOf, lacksClock, renewed } from '../../decide/expiry.ts';
import { certainly, type Links, type Observation } from '../../decide/facts.ts';
import { isUpdateForced } from '../../decide/forced-update.ts';
import type { Blocker } from '../../decide/graph/blockers.ts';
import { hasFailedTurn } from '../../decide/graph/rollout.ts';
import { isCovered } from '../../decide/graph/targeting.ts';
import { graphFacts } from '../../decide/graph/triggers.ts';
import { guardedChanges } from '../../decide/guards/guard.ts';
import { beyondPlan, foundAfterFailure } from '../../decide/guards/refusals.ts';
import { asReady, restate } from '../../decide/records.ts';
import { blockOf } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { type Diagnostic, diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import type { Rollout } from '../../model/rollout.ts';
import { UNKNOWN } from '../../model/value.ts';
import type { Execution } from '../execution/execution.ts';
import { Stopped } from '../execution/limiter.ts';
import type { Planned } from '../plan/planned.ts';
import { levelsOf } from '../walk/levels.ts';
import type { Effect } from '../walk/upstream.ts';
import { recordedValue } from '../walk/values.ts';
import type { InstanceNode, InstanceVisitor, Keys, Visited } from '../walk/visitor.ts';
import type { Admissions } from './admissions.ts';
import type { DeleteScheduler } from './delete-scheduler.ts';
import type { Operations } from './operations.ts';
import type { OrphanRemover } from './orphan-remover.ts';
import type { RecordedDependencies } from './recorded-dependencies.ts';
import { awaitTurn, changeInTurn, slotFor, type TurnParts } from './turns.ts';

export interface ApplierParts extends TurnParts, Pick<Execution, 'reader' | 'dataSources' | 'preflight'> {
  readonly dependencies: RecordedDependencies;
  readonly operations: Operations;
  readonly deletes: DeleteScheduler;
  readonly admissions: Admissions;
  readonly orphans: OrphanRemover;
}

/** An instance in the spec, what is known of it now, and what is to be done with it. */
interface Work {
  readonly desired: Desired;
  readonly record: InstanceRecord | undefined;
  readonly observation: Observation;
  readonly links: Links;
  readonly decision: Decision;
}

/** Decides again for each instance, now that its values are known, and acts within the plan. */
export class Applier implements InstanceVisitor {
  readonly #planned: Planned;
  readonly #parts: ApplierParts;
  readonly #deferred: ReadonlySet<string>;
  /** Set if nothing may be created, because a removed instance is still there. */
  readonly #createBlocker: Blocker | undefined;

  constructor(planned: Planned, parts: ApplierParts, createBlocker: Blocker | undefined) {
    this.#planned = planned;
    this.#parts = parts;
    this.#deferred = new Set(planned.plan.deferred.map(({ address }) => address));
    this.#createBlocker = createBlocker;
  }

  async visit(node: InstanceNode): Promise<Visited> {
    const { dataSources, store, dependencies, progress } = this.#parts;
    const { address } = node;
    if (this.#planned.assertions?.open.size) await letAssertionsRun();
    const desired = node.evaluate();
    if (node.block.kind === 'data') return { value: await dataSources.valueFor(desired) };

    // The spec has this key, so a move to it is complete.
    const moved = store.get(address);
    if (moved?.moved_from) await store.put(address, { ...moved, moved_from: undefined });
    await dependencies.preventCycles(blockOf(address), node.upstream.resources);
    const work = await this.#decide(node, desired);
    if (work) await this.#act(work);

    const record = store.get(address);
    const blocked = progress.asBlocker(address);
    if (!record || blocked) return { value: UNKNOWN, blocked };
    if (lacksClock(desired, record)) await store.put(address, renewed(record, store.now()));
    dependencies.confirm(address);
    // Dependents read its generated files anew exactly where the plan took those for unknown.
    const planned = this.#plannedFor(address);
    return { value: recordedValue(record, desired), pending: !planned || isPending(planned) };
  }

  async expanded(address: string, keys: Keys, rollout?: Rollout): Promise<Effect> {
    if (rollout) this.#parts.rollouts.add(rollout);
    if (!this.#isDeferred(address)) return { pending: this.#planned.shrinking.has(address) };
    await letAssertionsRun();
    return { pending: true, blocked: await this.#parts.orphans.removeOutside(address, keys) };
  }

  enter(unit: string): (() => void) | undefined {
    return this.#parts.rollouts.enter(unit);
  }

  skipped(address: string, blocker: Blocker): void {
    if (this.#allowedAction(address) !== 'none') this.#parts.progress.skip(address, blocker);
  }

  failed(address: string, diagnostics: readonly Diagnostic[]): void {
    this.#parts.progress.fail(address, diagnostics);
  }

  /** Undefined if it was to be deleted ahead and was not. */
  async #decide(node: InstanceNode, desired: Desired): Promise<Work | undefined> {
    const { store, deletes } = this.#parts;
    const { address } = node;
    const seen = deletes.started(address) ? {} : await this.#observe(desired);
    // A delete ahead may have started during the read. None can from here on, since nothing else is awaited.
    const deletedAhead = deletes.started(address);
    if (deletedAhead && (await deletedAhead)) return undefined;
    const observation = deletedAhead ? {} : seen;
    const record = store.get(address);
    const graph = graphFacts(node, record, { current: store.revisions });
    const { replace, update, deleteFailed, time: now } = this.#planned.options;
    const planned = this.#plannedFor(address);
    const mustReplace = planned ? planned.action === 'replace' && !planned.conditional : isCovered(replace, address);
    const replaceTriggers = mustReplace ? [certainly('the plan replaces it')] : graph.replaceTriggers;
    const decision = decide(desired, record, {
      ...observation,
      ...graph,
      replaceTriggers,
      deleteFailed,
      now,
      forcesUpdate: isUpdateForced(update, desired),
    });

    if (decision.action !== 'replace') deletes.cancel(address);
    if (decision.action === 'refuse') throw new UserError(foundAfterFailure(desired, record));
    if (!isWithinPlan(decision.action, this.#allowedAction(address)))
      throw new UserError(beyondPlan(desired, decision));
    // The plan may not have known the connection.
    if (record?.settings.connection && mayKeepObject(decision, observation))
      await this.#parts.preflight.beforeNewRoute(desired, record);
    return { desired, record, observation, links: graph.links, decision };
  }

  /** What the plan's `read` saw, unless the plan had none or it may be out of date. */
  #observe(desired: Desired): Promise<Observation> | Observation {
    const { reader, store, progress } = this.#parts;
    const { options, instances } = this.#planned;
    const planned = instances.get(desired.address);
    // What the plan found to import may have been the object of an instance that has been deleted since.
    const isUnknown = !planned || (planned.decision.adopts && progress.deleted.size > 0);
    if (!isUnknown && !planned.observation.readLater) return planned.observation;
    return reader.observe(desired, store.get(desired.address), { ...options, postponed: !isUnknown });
  }

  #act(work: Work): Promise<void> {
    const { desired, decision } = work;
    if (decision.action === 'wait') return this.#wait(work);
    // An import changes no object, so it takes no turn in a rollout.
    if (decision.action === 'import') return this.#change(work);
    if (!runsScripts(decision)) return this.#keep(work);
    return changeInTurn(this.#parts, desired, () => this.#change(work));
  }

  /** The object stays as it is. Its record may change. */
  async #keep({ desired, record, observation, links, decision }: Work): Promise<void> {
    const { limiter, store, operations, progress } = this.#parts;
    const { address } = desired;
    if (record && decision.action === 'record') {
      const restated = restate(record, desired, links, observation.reading);
      if (!decision.triesRead) await store.put(address, restated);
      else await limiter.run(desired.settings.mutex, () => operations.restateIfFound(desired, restated));
    }
    const kept = store.get(address);
    if (kept && hasFailedTurn(kept)) await store.put(address, asReady(kept));
    const planned = this.#plannedFor(address);
    if (!planned || planned.action === 'none') return;
    const isAsPlanned = planned.action === 'record' && (decision.action === 'record' || !planned.conditional);
    if (isAsPlanned) progress.finish(address, 'record');
    else progress.dismiss(address);
  }

  /** The object stays as it is, but has yet to be ready. */
  async #wait({ desired, record, links, decision }: Work): Promise<void> {
    const { operations, progress } = this.#parts;
    const { address } = desired;
    await awaitTurn(this.#parts, desired);
    const slot = slotFor(this.#parts, desired);
    try {
      await slot.take();
      progress.start(address, 'wait');
      if (record) await operations.wait(desired, links, slot, record, decision.triesRead);
      progress.finish(address, 'wait');
    } catch (error) {
      progress.failWith(address, error);
    } finally {
      slot.release();
    }
  }

  /** Imports, creates, updates or replaces the object. All the scripts of a change run in one slot. */
  async #change({ desired, record: onRecord, observation, links, decision }: Work): Promise<void> {
    const { operations, deletes, progress } = this.#parts;
    const { address } = desired;
    if (progress.stop.aborted) throw new Stopped();
    if (this.#createBlocker && (decision.action !== 'update' || decision.adopts)) {
      return progress.skip(address, this.#createBlocker);
    }
    const refusals = this.#parts.admissions.admit(guardedChanges(address, decision));
    if (refusals.length > 0) throw new UserError(refusals);
    const record = decision.adopts ? await operations.adopt(desired, links, observation.found) : onRecord;
    if (decision.action === 'import') return progress.finish(address, 'import');
    if (decision.action === 'replace') await this.#admitReplacement(desired);

    const slot = slotFor(this.#parts, desired);
    try {
      if (decision.action === 'replace' && (await deletes.delete({ address, action: 'replace', desired }, slot)))
        return;
      await slot.take();
      const action = progress.deleted.has(address) ? 'replace' : decision.action === 'update' ? 'update' : 'create';
      progress.start(address, action);
      const renews = record && expiryOf(desired, record, this.#planned.options.time) === 'expired';
      if (action === 'update' && record) await operations.update(desired, links, slot, record, renews);
      else await operations.create(desired, links, slot, decision.resumes && record);
      progress.finish(address, action);
    } catch (error) {
      progress.failWith(address, error);
    } finally {
      slot.release();
    }
  }

  /** Throws, with nothing deleted, if the replacement or a delete that must precede it cannot go through. */
  async #admitReplacement(desired: Desired): Promise<void> {
    const { preflight, deletes } = this.#parts;
    const { address } = desired;
    try {
      await preflight.beforeDelete(desired);
    } catch (error) {
      deletes.veto(address, diagnosticsOf(error));
      throw error;
    }
    const refusals = deletes.refusals({ address, action: 'replace', desired });
    if (refusals.length > 0) throw new UserError(refusals);
  }

  /** Undefined for an instance that the plan did not know, such as one of a deferred block. */
  #plannedFor(address: string): Decision | undefined {
    return this.#planned.instances.get(address)?.decision;
  }

  #allowedAction(address: string): Decision['action'] {
    return this.#plannedFor(address)?.action ?? (this.#isDeferred(address) ? 'replace' : 'none');
  }

  #isDeferred(address: string): boolean {
    return this.#deferred.size > 0 && levelsOf(address).some((level) => this.#deferred.has(level.address));
  }
}

/** Yields to the event loop, so that an assertion whose values have just become known can stop the run first. */
function letAssertionsRun(): Promise<void> {
  return nextTurn();
}
