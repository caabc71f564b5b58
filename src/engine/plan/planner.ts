import { type Decision, decide, isPending, runsScripts } from '../../decide/decide.ts';
import { certainly, type Observation } from '../../decide/facts.ts';
import { isKnown } from '../../decide/inputs.ts';
import { revisionsOf } from '../../decide/record-graph.ts';
import { restate, withBaseline } from '../../decide/records.ts';
import { foundAfterFailure } from '../../decide/refusals.ts';
import { isSameRead, recipeFor } from '../../decide/scripts.ts';
import { blockOf, parseAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { type Diagnostic, UserError } from '../../model/diagnostic.ts';
import type { Change, Notice, Skip } from '../../model/plan.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { UNKNOWN, type Value } from '../../model/value.ts';
import { dataValue } from '../execution/calls.ts';
import type { Tools } from '../execution/data-sources.ts';
import { importCandidate, type Reader } from '../execution/object-reader.ts';
import { Preflight } from '../execution/preflight.ts';
import { type GraphFacts, graphFacts } from '../execution/triggers.ts';
import { LevelIndex } from '../walk/levels.ts';
import { isDeclared } from '../walk/lookup.ts';
import { isCovered } from '../walk/selection.ts';
import type { Effect } from '../walk/upstream.ts';
import { environmentInEffect, pendingValue, recordedValue, resultValue, secrecyOf } from '../walk/values.ts';
import type { Settled, Settler, Step } from '../walk/visitor.ts';
import type { PlannedStep, PlanOptions } from './planned.ts';
import { changeFor, noticesFor } from './views.ts';
import { folderWarnings, watchWarnings } from './warnings.ts';

/** Settles each instance in the spec with a prediction. It runs `read` scripts and nothing else. */
export class Planner implements Settler {
  readonly steps = new Map<string, PlannedStep>();
  readonly changes = new Map<string, Change>();
  /** Why each deferred block or module call is. */
  readonly deferrals = new Map<string, string>();
  readonly shrinking = new Set<string>();
  readonly notices: Notice[] = [];
  readonly laterReads: Skip[] = [];
  readonly skips: Skip[] = [];
  readonly warnings: Diagnostic[] = [];
  readonly errors: Diagnostic[] = [];
  readonly #tools: Tools;
  readonly #reader: Reader;
  readonly #preflight: Preflight;
  readonly #options: PlanOptions;
  readonly #records: Map<string, InstanceRecord>;
  readonly #recorded: LevelIndex;
  readonly #revisions: { current: Map<string, number>; coming: Map<string, boolean> };

  /** First baselines are added to `records`. */
  constructor(tools: Tools, reader: Reader, options: PlanOptions, records: Map<string, InstanceRecord>) {
    this.#tools = tools;
    this.#reader = reader;
    this.#preflight = new Preflight(tools);
    this.#options = options;
    this.#records = records;
    this.#recorded = new LevelIndex(records.keys());
    this.#revisions = { current: revisionsOf(records), coming: new Map() };
  }

  settle(step: Step): Promise<Settled> {
    return step.block.kind === 'data' ? this.#data(step) : this.#resource(step);
  }

  expanded(address: string, keys: ReadonlyMap<string | undefined, unknown>): Effect {
    const lost = this.#recorded.outside(address, keys);
    if (lost.length === 0) return {};
    this.shrinking.add(address);
    // One key for another is a replacement by another name.
    return {
      pending: true,
      remade: this.#recorded.lacksAny(address, keys) && lost.some((each) => this.#goesFirst(each)),
    };
  }

  deferred(address: string, reason: string): Effect {
    this.deferrals.set(address, reason);
    this.#revisions.coming.set(address, false);
    return { remade: this.#recorded.under(address).length > 0 };
  }

  skipped(address: string, reason: string): void {
    this.skips.push({ address, reason });
  }

  failed(_address: string, diagnostics: readonly Diagnostic[]): void {
    this.errors.push(...diagnostics);
  }

  async #data(step: Step): Promise<Settled> {
    const desired = step.desire();
    if (isKnown(desired) && !step.upstream.pending) {
      return { value: dataValue(await this.#tools.readData(desired), desired) };
    }
    this.#tools.conceal(desired);
    const reason = isKnown(desired) ? 'something it depends on has a pending change' : 'its inputs are known only then';
    this.laterReads.push({ address: step.address, reason });
    return { value: pendingValue('', desired.environment), pending: true };
  }

  async #resource(step: Step): Promise<Settled> {
    const { address } = step;
    const desired = step.desire();
    this.#tools.conceal(desired, this.#records.get(address));
    const observation = await this.#reader.observe(desired, this.#records.get(address), {
      pending: step.upstream.pending,
      remade: step.upstream.remade || this.#changesHands(step),
    });
    const record = this.#acceptFirstReading(desired, observation);
    const graph = graphFacts(step, record, this.#revisions);
    const requested = isCovered(this.#options.replace, address) ? [certainly('--replace asks for it')] : [];
    const decision = decide(desired, record, {
      ...observation,
      ...graph,
      replaceTriggers: [...requested, ...graph.replaceTriggers],
      deleteFailed: this.#options.deleteFailed,
    });
    const { action } = decision;
    if (action === 'refuse') throw new UserError(foundAfterFailure(desired, record));
    const { root } = this.#tools.run.configuration;
    if (action === 'replace' && !decision.awaitsRead) await this.#preflight.inPlan(desired, step.upstream.pending);
    this.warnings.push(...watchWarnings(step.block, desired));

    this.steps.set(address, {
      decision,
      observation,
      desired: action === 'replace' || decision.adopts ? desired : undefined,
    });
    if (action !== 'none') this.changes.set(address, { action, ...changeFor(desired, record, decision, graph) });
    if (record) {
      this.notices.push(...noticesFor(desired, record, decision));
      this.warnings.push(...folderWarnings(root, desired, record, decision));
    }
    if (runsScripts(decision)) {
      const { coming } = this.#revisions;
      coming.set(blockOf(address), coming.get(blockOf(address)) || !decision.conditional);
    }
    return {
      value: predict(desired, record, decision, observation, graph),
      pending: isPending(decision),
      remade: isRemade(record, decision),
    };
  }

  /** What it depended on has left the spec, and it now depends on something that is yet to change. */
  #changesHands({ address, upstream }: Step): boolean {
    if (!upstream.pending) return false;
    const { root } = this.#tools.run.configuration.spec;
    const former = this.#records.get(address)?.dependencies.filter((block) => !upstream.resources.has(block)) ?? [];
    return former.some(
      (block) =>
        !isDeclared(root, parseAddress(block)) && this.#recorded.under(block).some((each) => this.#goesFirst(each)),
    );
  }

  /** Whether a removed instance is deleted before the rest is applied, with whatever lives in it. */
  #goesFirst(address: string): boolean {
    const record = this.#records.get(address);
    return record?.scripts.delete !== undefined && !record.settings.delete_last;
  }

  /** With nothing to compare it with, what `read` says is taken as it is. That is no change to plan. */
  #acceptFirstReading(desired: Desired, { reading }: Observation): InstanceRecord | undefined {
    const record = this.#records.get(desired.address);
    if (record?.status !== 'ready' || record.baseline || reading?.answer !== 'present') return record;
    if (!isSameRead(recipeFor(record, desired), record)) return record;
    const accepted = withBaseline(record, reading.result);
    this.#records.set(desired.address, accepted);
    return accepted;
  }
}

function isRemade(record: InstanceRecord | undefined, { action, adopts }: Decision): boolean {
  return action === 'replace' || (action === 'create' && record !== undefined && !adopts);
}

function predict(
  desired: Desired,
  record: InstanceRecord | undefined,
  { action, conditional, triesRead }: Decision,
  { reading, found }: Observation,
  { links }: GraphFacts,
): Value {
  if (action === 'import' && found?.answer === 'present') {
    const imported = withBaseline(importCandidate('', desired), found.result);
    return resultValue(imported, secrecyOf(imported), UNKNOWN, desired.environment);
  }
  if (!record || found) return pendingValue(UNKNOWN, desired.environment);
  if (action === 'none') return recordedValue(record, desired);
  if (action === 'update' || triesRead) return pendingValue(record.id, environmentInEffect(desired, record));
  if (action === 'record') return recordedValue(restate(record, desired, links, reading), desired);
  return pendingValue(UNKNOWN, conditional ? environmentInEffect(desired, record, true) : desired.environment);
}
