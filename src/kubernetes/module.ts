// The native half of shellform:kubernetes. The other half is src/spec/builtin/kubernetes.yaml.
import { dirname } from 'node:path';
import { type Cause, certainly, possibly } from '../decide/facts.ts';
import type { Blocker } from '../decide/graph/blockers.ts';
import { dependencyNames } from '../decide/graph/dependencies.ts';
import { isKnown } from '../decide/inputs.ts';
import type { Desired } from '../model/desired.ts';
import { type Diagnostic, UserError, withoutRepeats } from '../model/diagnostic.ts';
import type { Change } from '../model/plan.ts';
import type { InstanceRecord, State } from '../model/record.ts';
import type { Dict } from '../model/util/dict.ts';
import { remember } from '../model/util/maps.ts';
import { shellQuote } from '../model/util/text.ts';
import { holdsUnknown, isMap, Sensitive, toJson, type Value } from '../model/value.ts';
import { withFolder } from '../script/missing-folders.ts';
import type { NativeInstance, NativeModule, PlanToReview, Review } from '../script/native.ts';
import { stateFolder } from '../script/run-folder.ts';
import type { Job } from '../script/runner.ts';
import { inheritedEnvironment } from '../script/variables.ts';
import type { Workspace, WorkspaceOptions } from '../script/workspace.ts';
import { Failure } from './api/channel.ts';
import { type Api, Clusters } from './api/clusters.ts';
import { containerError, type Staying } from './containers.ts';
import { type Declared, field, listField, orderableOf } from './documents.ts';
import { isAboutImmutable, rejectionOf } from './dry-run.ts';
import { objectAt } from './json.ts';
import { identityOf, isPermanent, JOB } from './objects/identity.ts';
import { changedFixedFields, parseManifest } from './objects/manifest.ts';
import { isKubernetes, SOURCE } from './recognize.ts';
import { ObjectRunner } from './runner.ts';
import { Sequence } from './sequence.ts';

const SCRIPTS = ['apply_object', 'read_object', 'delete_object'];
/** A plan must not hang on a cluster that it only consults. */
const DRY_RUN_MS = 10_000;

export class KubernetesModule implements NativeModule {
  readonly source = SOURCE;
  /** The run's workspace, which now runs this module's scripts too. */
  readonly workspace: Workspace;
  readonly #state: { readonly current: State };
  readonly #clusters: Clusters;
  readonly #runner: ObjectRunner;
  readonly #stop: AbortSignal;
  /** Whether a plan makes dry runs. */
  readonly #triesOut: boolean;
  /** Each instance as it was evaluated last. */
  readonly #declared = new Map<string, Declared>();
  /** The instances that the apply has reached, each with the function that tells that its object was sent. */
  readonly #applying = new Map<string, () => void>();
  readonly #sequences = new Map<string, Sequence>();
  /** The clusters on which a dry run has failed to run. They are not asked again. */
  readonly #unavailable = new WeakSet<Api>();
  /** The highest revision of each block outside this module. Worked out again after any other script's change. */
  #revisions: Map<string, number> | undefined;

  constructor(inner: Workspace, options: WorkspaceOptions, state: { readonly current: State }, triesOut: boolean) {
    this.#triesOut = triesOut;
    const folder = stateFolder(options.stateIdentity);
    const environment = inheritedEnvironment(options.environment);
    this.#state = state;
    this.#stop = options.signal;
    this.#clusters = new Clusters({ runner: inner, environment, temporaryFolder: dirname(dirname(folder)) });
    this.#runner = new ObjectRunner({
      clusters: this.#clusters,
      stateFolder: folder,
      records: () => state.current.resources,
      declared: this.#declared,
      stop: options.signal,
      hasNewerDependency: (address) => this.#hasNewerDependency(address),
      onSent: (address) => this.#applying.get(address)?.(),
      checkDelete: (job) => this.#checkDelete(job),
    });
    this.workspace = {
      ...inner,
      run: (job) =>
        isKubernetes(job) && SCRIPTS.includes(job.script) ? this.#runOwn(job) : this.#runOther(inner, job),
      killAll: () => {
        this.#runner.killAll();
        inner.killAll();
      },
      close: async () => {
        this.#runner.close();
        await Promise.all([this.#clusters.close(), inner.close()]);
      },
    };
  }

  refine({ address, value: document }: NativeInstance, desired: Desired): Desired {
    this.#declared.set(address, { desired, document });
    if (!isMap(field(document))) return desired;
    const identity = identityOf({ OBJECT: `${String(field(document, 'type'))}/${String(field(document, 'name'))}` });
    if (listField(document, 'ignored').some((path) => !holdsUnknown(path) && (typeof path !== 'string' || !path))) {
      const hint = 'Give each kind, or Kind/name, a list of paths such as [spec.replicas].';
      throw new UserError({
        message: `ignore_fields has an entry for ${identity.label} that is not a path.`,
        hint,
        address,
      });
    }
    // With no delete script it is forgotten.
    if (isPermanent(identity)) return { ...desired, scripts: { ...desired.scripts, delete: undefined } };
    if (identity.type !== JOB) return desired;
    return { ...desired, replacingChanges: (record) => jobChanges(record, document) };
  }

  async inTurn<T extends { readonly blocked?: Blocker }>(
    { address, prefix, value }: NativeInstance,
    apply: () => Promise<T>,
  ): Promise<T | Blocker> {
    let finish: (blocker: Blocker | undefined) => void = () => undefined;
    const finished = new Promise<Blocker | undefined>((resolve) => {
      finish = resolve;
    });
    const early = new Promise<undefined>((resolve) => this.#applying.set(address, () => resolve(undefined)));
    const entry = { ...orderableOf(value), sent: Promise.race([early, finished]), finished };
    const blocker = await remember(this.#sequences, prefix, () => new Sequence()).turn(entry);
    try {
      const result = blocker ? undefined : await apply();
      finish(blocker ?? result?.blocked);
      return blocker ?? (result as T);
    } finally {
      finish({ kind: 'failed', address });
    }
  }

  async review({ plan, records, withJob }: PlanToReview): Promise<Review> {
    const leaving = plan.changes.filter(({ action }) => action === 'delete' || action === 'forget');
    // The instances of a deferred block are checked when the delete runs.
    const absent = new Set([
      ...leaving.map(({ address }) => address),
      ...plan.deferred.flatMap((each) => each.recorded),
    ]);
    const known = [...records.keys(), ...plan.changes.map(({ address }) => address)];
    let staying: Staying[] | undefined;
    const stayingOnce = (): Staying[] => {
      staying ??= this.#staying(
        [...new Set(known)].filter((address) => !absent.has(address)),
        records,
      );
      return staying;
    };
    const errors = leaving.flatMap(({ address, action }) => {
      const record = records.get(address);
      const isDeleted = action === 'delete' && record && isKubernetes(record.settings);
      return (isDeleted && containerError(address, record, stayingOnce)) || [];
    });
    if (plan.destroy) return { errors, warnings: [] };
    const rejections = await Promise.all(
      plan.changes.map((change) => (withJob && this.#triesOut ? this.#tryOut(change, records, withJob) : undefined)),
    );
    const notes = [...this.#declared.values()].flatMap(documentWarnings);
    return { errors, warnings: [...withoutRepeats(notes), ...rejections.flatMap((warning) => warning ?? [])] };
  }

  #runOwn(job: Job): ReturnType<Workspace['run']> {
    const runsBesideSpec = !job.connection && job.workingDirectory === job.specDir;
    return runsBesideSpec ? withFolder(job.specDir, () => this.#runner.run(job)) : this.#runner.run(job);
  }

  async #runOther(inner: Workspace, job: Job): ReturnType<Workspace['run']> {
    const outcome = await inner.run(job);
    if (job.action === 'read') return outcome;
    if (job.connection) this.#clusters.forgetRemote();
    // By the time of its release, the script's end is on record.
    const release = (): void => {
      this.#revisions = undefined;
      outcome.release();
    };
    return { ...outcome, release };
  }

  async #tryOut(
    change: Change,
    records: PlanToReview['records'],
    withJob: NonNullable<PlanToReview['withJob']>,
  ): Promise<Diagnostic | undefined> {
    const { address, action } = change;
    const desired = this.#declared.get(address)?.desired;
    if (!desired || !isKnown(desired) || !['create', 'update', 'replace'].includes(action)) return undefined;
    const ask = (given: Job): Promise<string | undefined> => {
      const job = { ...given, id: records.get(address)?.id ?? 'new', action: 'read', timeoutMs: DRY_RUN_MS } as const;
      const signal = AbortSignal.any([this.#stop, AbortSignal.timeout(DRY_RUN_MS)]);
      return this.#clusters.use(job, async (api) => {
        if (this.#unavailable.has(api)) return undefined;
        return rejectionOf(api, this.#runner.quietScript(job, signal), change).catch(
          () => void this.#unavailable.add(api),
        );
      });
    };
    // Whatever keeps the dry run from running, the apply will report.
    const reason = await withJob(desired, ask).catch(() => undefined);
    if (reason === undefined) return undefined;
    const hint = isAboutImmutable(reason)
      ? `Undo that edit, or pass --replace ${shellQuote(address)} to delete the object and make it again.`
      : 'The apply will fail here, unless an earlier change in it removes the cause.';
    return { message: `A dry run of ${address} was rejected. ${reason}`, hint, address };
  }

  #staying(addresses: readonly string[], records: ReadonlyMap<string, InstanceRecord>): Staying[] {
    return addresses.flatMap((address) => {
      const record = records.get(address);
      const source = record ?? this.#declared.get(address)?.desired;
      return source && isKubernetes(source.settings)
        ? { address, inputs: source.inputs, settings: source.settings, record }
        : [];
    });
  }

  #checkDelete({ address }: Job): void {
    const records = this.#state.current.resources;
    const record = records.get(address);
    // One that the spec still has is being replaced, at the user's wish.
    if (!record || this.#applying.has(address)) return;
    const error = containerError(address, record, () => this.#staying([...this.#applying.keys()], records));
    if (error) throw new Failure(`${error.message}\n${error.hint}`);
  }

  #hasNewerDependency(address: string): boolean {
    const records = this.#state.current.resources;
    if (!this.#revisions) {
      this.#revisions = new Map();
      for (const [other, { settings, revision }] of records) {
        if (isKubernetes(settings)) continue;
        for (const name of dependencyNames(other)) {
          this.#revisions.set(name, Math.max(revision, this.#revisions.get(name) ?? 0));
        }
      }
    }
    const { dependencies = [], revision = 0 } = records.get(address) ?? {};
    return dependencies.some((name) => (this.#revisions?.get(name) ?? 0) > revision);
  }
}

function jobChanges(record: InstanceRecord, document: Value): Cause[] {
  const files: Dict<string | null> = record.inputs.files ?? {};
  if (field(document, 'text') === files.MANIFEST) return [];
  const spec = field(document, 'object', 'spec');
  if (holdsUnknown(spec)) return [possibly("a Job's spec may change")];
  const changed = changedFixedFields(parseManifest(files), objectAt({ spec: toJson(spec) }));
  return changed.map((name) => certainly(`spec.${name} changed, and a Job's is immutable`));
}

function documentWarnings({ desired: { address }, document }: Declared): Diagnostic[] {
  const quote = (key: Value): string => (document instanceof Sensitive ? 'a key' : `the key ${JSON.stringify(key)}`);
  const repeated = listField(document, 'repeated_keys').map((key) => ({
    message: `The manifest of ${address} gives ${quote(key)} twice in one map.`,
    hint: 'The last value counts, as it does for kubectl. Remove the other.',
    address,
  }));
  const unmatched = listField(document, 'unmatched').map((key) => ({
    message: `ignore_fields names ${JSON.stringify(key)}, which matches no document.`,
    hint: 'Each key is a kind, such as Deployment, or a kind and a name, such as Deployment/web.',
  }));
  return [...repeated, ...unmatched];
}
