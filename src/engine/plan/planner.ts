import { mayKeepObject } from '../../decide/connections.ts';
import { type Decision, decide, isPending, isRemade, runsScripts } from '../../decide/decide.ts';
import { lacksBaseline } from '../../decide/drift.ts';
import { certainly, type Observation } from '../../decide/facts.ts';
import { isUpdateForced } from '../../decide/forced-update.ts';
import { type Blocker, describeBlocker } from '../../decide/graph/blockers.ts';
import { asRecorded, listsEachInstance } from '../../decide/graph/dependencies.ts';
import { isDeletedFirst } from '../../decide/graph/order.ts';
import { RecordGraph, revisionsOf, triggerSourcesOf } from '../../decide/graph/record-graph.ts';
import { isCovered } from '../../decide/graph/targeting.ts';
import { type GraphFacts, graphFacts } from '../../decide/graph/triggers.ts';
import { foundAfterFailure } from '../../decide/guards/refusals.ts';
import { importCandidate } from '../../decide/import.ts';
import { isKnown } from '../../decide/inputs.ts';
import { restate, withBaseline } from '../../decide/records.ts';
import { parseAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { type Diagnostic, UserError } from '../../model/diagnostic.ts';
import type { Change, Notice, Skip } from '../../model/plan.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { UNKNOWN, type Value } from '../../model/value.ts';
import type { Execution } from '../execution/execution.ts';
import type { Run } from '../run.ts';
import { LevelIndex } from '../walk/levels.ts';
import { isDeclared } from '../walk/lookup.ts';
import type { Effect } from '../walk/upstream.ts';
import { environmentInEffect, pendingValue, recordedValue, resultValue, secrecyOf } from '../walk/values.ts';
import type { InstanceNode, InstanceVisitor, Keys, Visited } from '../walk/visitor.ts';
import { noticesFor } from './notices.ts';
import type { FixedOptions, PlannedInstance } from './planned.ts';
import { changeFor } from './views.ts';
import { folderWarnings, watchWarnings } from './warnings.ts';

type PlannerParts = Pick<Execution, 'reader' | 'dataSources' | 'preflight'>;

/** Predicts what the apply will do with each instance in the spec. It runs `read` scripts and nothing else. */
export class Planner implements InstanceVisitor {
  readonly instances = new Map<string, PlannedInstance>();
  readonly changes = new Map<string, Change>();
  /** The blocks and module calls whose keys are not known yet, each with the reason. */
  readonly deferrals = new Map<string, string>();
  /** The blocks and module calls that lose instances. */
  readonly shrinking = new Set<string>();
  readonly notices: Notice[] = [];
  readonly laterReads: Skip[] = [];
  readonly skips: Skip[] = [];
  readonly warnings: Diagnostic[] = [];
  readonly errors: Diagnostic[] = [];
  readonly #run: Run;
  readonly #parts: PlannerParts;
  readonly #options: FixedOptions;
  readonly #records: Map<string, InstanceRecord>;
  readonly #recorded: LevelIndex;
  readonly #revisions: { current: Map<string, number>; coming: Map<string, boolean> };
  #graph: RecordGraph | undefined;

  /** First baselines are added to `records`. */
  constructor(run: Run, parts: PlannerParts, options: FixedOptions, records: Map<string, InstanceRecord>) {
    this.#run = run;
    this.#parts = parts;
    this.#options = options;
    this.#records = records;
    this.#recorded = new LevelIndex(records.keys());
    this.#revisions = { current: revisionsOf(records), coming: new Map() };
  }

  visit(node: InstanceNode): Promise<Visited> {
    return node.block.kind === 'data' ? this.#data(node) : this.#resource(node);
  }

  expanded(address: string, keys: Keys): Effect {
    const lost = this.#recorded.outside(address, keys);
    if (lost.length === 0) return {};
    this.shrinking.add(address);
    // To its dependents, losing one key and gaining another is like a replacement.
    return {
      pending: true,
      remade: this.#recorded.lacksAny(address, keys) && lost.some((each) => isDeletedFirst(this.#records.get(each))),
    };
  }

  deferred(address: string, reason: string): Effect {
    this.deferrals.set(address, reason);
    this.#expectRevision(address, false);
    return { remade: this.#recorded.under(address).length > 0 };
  }

  skipped(address: string, blocker: Blocker): void {
    this.skips.push({ address, reason: describeBlocker(blocker, address) });
  }

  failed(_address: string, diagnostics: readonly Diagnostic[]): void {
    this.errors.push(...diagnostics);
  }

  async #data(node: InstanceNode): Promise<Visited> {
    const desired = node.evaluate();
    if (isKnown(desired) && !node.upstream.pending) return { value: await this.#parts.dataSources.valueFor(desired) };
    const reason = isKnown(desired) ? 'something it depends on has a pending change' : 'its inputs are known only then';
    this.laterReads.push({ address: node.address, reason });
    return { value: pendingValue('', desired.environment), pending: true };
  }

  async #resource(node: InstanceNode): Promise<Visited> {
    const { address } = node;
    const desired = node.evaluate();
    const { reader, preflight } = this.#parts;
    const observation = await reader.observe(desired, this.#records.get(address), {
      ...this.#options,
      pending: node.upstream.pending,
      remade: node.upstream.remade || this.#losesDependency(node),
    });
    this.#shortenDependencies(node);
    const record = this.#acceptFirstReading(desired, observation);
    const graph = graphFacts(node, record, this.#revisions);
    const requested = isCovered(this.#options.replace, address) ? [certainly('--replace asks for it')] : [];
    const decision = decide(desired, record, {
      ...observation,
      ...graph,
      replaceTriggers: [...requested, ...graph.replaceTriggers],
      deleteFailed: this.#options.deleteFailed,
      forcesUpdate: isUpdateForced(this.#options.update, desired),
      now: this.#options.time,
    });
    const { action } = decision;
    if (action === 'refuse') throw new UserError(foundAfterFailure(desired, record));
    if (action === 'replace' && !decision.awaitsRead) await preflight.inPlan(desired, node.upstream.pending);
    if (record?.settings.connection && mayKeepObject(decision, observation))
      await preflight.beforeNewRoute(desired, record);
    this.warnings.push(...watchWarnings(node.block, desired));

    this.instances.set(address, {
      decision,
      observation,
      settings: desired.settings,
      desired: action === 'replace' || decision.adopts ? desired : undefined,
    });
    if (action !== 'none') this.changes.set(address, { action, ...changeFor(desired, record, decision, graph) });
    if (record) {
      this.notices.push(...noticesFor(desired, record, decision, this.#options.time));
      this.warnings.push(...folderWarnings(this.#run, desired, record, decision));
    }
    if (runsScripts(decision)) this.#expectRevision(address, !decision.conditional);
    const value = predict(desired, record, decision, observation, graph);
    return { value, pending: isPending(decision), remade: isRemade(decision, record) };
  }

  #expectRevision(address: string, isCertain: boolean): void {
    const { coming } = this.#revisions;
    for (const source of triggerSourcesOf(address)) coming.set(source, coming.get(source) || isCertain);
  }

  /** Whether a removed dependency is deleted first and may take the object along, as a renamed database takes its tables. */
  #losesDependency({ address, upstream }: InstanceNode): boolean {
    if (!upstream.pending) return false;
    const { root } = this.#run.configuration.spec;
    const former = this.#records.get(address)?.dependencies.filter((block) => !upstream.resources.has(block)) ?? [];
    return former.some((block) => {
      if (isDeclared(root, parseAddress(block))) return false;
      this.#graph ??= new RecordGraph(this.#records);
      return this.#graph.instancesOf(block).some((each) => isDeletedFirst(this.#records.get(each)));
    });
  }

  /** Shortens the dependencies of a format 1 record. The plan shows no change for that, but the apply stores it. */
  #shortenDependencies({ address, upstream }: InstanceNode): void {
    const record = this.#records.get(address);
    if (!record || upstream.pending || upstream.deferred || !listsEachInstance(record.dependencies, upstream.resources))
      return;
    this.#records.set(address, { ...record, dependencies: asRecorded(upstream.resources) });
  }

  /** A record with no baseline takes this reading as one. The plan shows no change for that, but the apply stores it. */
  #acceptFirstReading(desired: Desired, { reading }: Observation): InstanceRecord | undefined {
    const record = this.#records.get(desired.address);
    if (!record || reading?.answer !== 'present' || !lacksBaseline(record, desired)) return record;
    const accepted = withBaseline(record, reading.result);
    this.#records.set(desired.address, accepted);
    return accepted;
  }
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
  const takesBaseline = action === 'wait' && desired.scripts.read !== undefined;
  if (action === 'update' || triesRead || takesBaseline)
    return pendingValue(record.id, environmentInEffect(desired, record));
  if (action === 'record' || action === 'wait') return recordedValue(restate(record, desired, links, reading), desired);
  return pendingValue(UNKNOWN, conditional ? environmentInEffect(desired, record, true) : desired.environment);
}
