// Runs the module's three scripts, `apply_object`, `read_object` and `delete_object`, in this process.
import { writeFileSync } from 'node:fs';
import { READ_EXIT_CODES } from '../decide/reads.ts';
import { type Diagnostic, diagnosticsOf, errorMessage, isSystemError } from '../model/diagnostic.ts';
import type { InstanceRecord } from '../model/record.ts';
import { type JsonObject, stringifyJson } from '../model/util/json.ts';
import { holdsUnknown, isMap, toJson } from '../model/value.ts';
import type { NativeJob } from '../script/native.ts';
import { resultPath } from '../script/result/files.ts';
import { NOTHING_WRITTEN } from '../script/result/parse.ts';
import { RunFolder, removeFile } from '../script/run-folder.ts';
import type { Ending, Job, Outcome } from '../script/runner.ts';
import { startTimeout } from '../script/transports/timeout.ts';
import { INTERRUPTED } from '../script/transports/transport.ts';
import { Failure } from './api/channel.ts';
import type { Api, Clusters } from './api/clusters.ts';
import { type Declared, field } from './documents.ts';
import { objectAt } from './json.ts';
import { applyObject } from './objects/apply.ts';
import { deleteObject, mayHaveObject } from './objects/delete.ts';
import { identityOf } from './objects/identity.ts';
import { parseManifest } from './objects/manifest.ts';
import { ownerOf } from './objects/ownership.ts';
import { readObject } from './objects/read.ts';
import { type Found, find, type ObjectScript } from './objects/script.ts';

export interface RunnerOptions {
  readonly clusters: Clusters;
  readonly stateFolder: string;
  /** Live. */
  readonly records: () => ReadonlyMap<string, InstanceRecord>;
  readonly declared: ReadonlyMap<string, Declared>;
  /** Once aborted, nothing is tried again. */
  readonly stop: AbortSignal;
  /** Whether a resource outside the module, which this instance depends on, has changed since it was applied. */
  hasNewerDependency(address: string): boolean;
  onSent(address: string): void;
  /** Throws a Failure if deleting this object would take another one along. */
  checkDelete(job: Job): void;
}

export class ObjectRunner {
  readonly #options: RunnerOptions;
  readonly #running = new Set<AbortController>();
  /** The read that follows an apply would only fetch what the server has just sent. */
  readonly #justApplied = new Set<string>();
  /** The result files whose content is not on record yet. */
  readonly #unreleased = new Set<string>();
  #folder: RunFolder | undefined;
  #isKilled = false;

  constructor(options: RunnerOptions) {
    this.#options = options;
  }

  async run(job: NativeJob): Promise<Outcome> {
    if (this.#isKilled) return { ...NOTHING_WRITTEN, ending: INTERRUPTED, release: () => undefined };
    let outputs: JsonObject = {};
    let file: string | undefined;
    const output: ObjectScript['output'] = (more, manner) => {
      outputs = { ...outputs, ...more };
      if (manner === 'durably') file = this.#keep(job, outputs);
    };
    const ending = await this.#execute(job, output);
    const answered = Object.keys(outputs).length > 0;
    const result = answered ? { text: stringifyJson(outputs), outputs } : undefined;
    const release = (): void => {
      if (file && this.#unreleased.delete(file)) removeFile(file);
    };
    return { ending, result, answered, flaw: undefined, release };
  }

  /** A script that is never retried, and whose log and result go nowhere. */
  quietScript(job: Job, signal: AbortSignal): ObjectScript {
    return { ...this.#scriptFor(job, signal, () => undefined), stop: AbortSignal.abort(), log: () => undefined };
  }

  killAll(): void {
    this.#isKilled = true;
    for (const controller of this.#running) controller.abort();
  }

  close(): void {
    this.#folder?.close(this.#unreleased.size > 0);
  }

  async #execute(job: NativeJob, output: ObjectScript['output']): Promise<Ending> {
    const controller = new AbortController();
    const timer = startTimeout(job, () => controller.abort());
    const script = this.#scriptFor(job, controller.signal, output);
    this.#running.add(controller);
    try {
      return { kind: 'exit', code: await this.#dispatch(script) };
    } catch (error) {
      if (controller.signal.aborted) return { kind: this.#isKilled ? 'killed' : 'timeout' };
      const isExpected = error instanceof Failure || isSystemError(error);
      const problems: readonly Diagnostic[] = isExpected ? [{ message: errorMessage(error) }] : diagnosticsOf(error);
      if (job.dryRun && problems[0]) return { kind: 'not-started', problem: problems[0] };
      for (const { message, hint } of problems) script.log(hint ? `${message}\n${hint}` : message);
      return { kind: 'exit', code: 1 };
    } finally {
      clearTimeout(timer);
      this.#running.delete(controller);
    }
  }

  async #dispatch(script: ObjectScript): Promise<number> {
    const { clusters, checkDelete } = this.#options;
    const { job } = script;
    // Before a replacement. Its delete needs the same kubectl and the same cluster, and fails first without them.
    if (job.dryRun) return 0;
    const wasJustApplied = this.#justApplied.delete(job.address);
    if (job.action === 'read') {
      return wasJustApplied
        ? 0
        : READ_EXIT_CODES[await this.#withObject(script, (api, found) => readObject(api, script, found))];
    }
    if (job.action !== 'delete') {
      await clusters.use(job, (api) => applyObject(api, script));
      this.#justApplied.add(job.address);
    } else if (mayHaveObject(script.identity, job.outputs)) {
      await this.#withObject(script, async (_, found) => found && deleteObject(script, found, () => checkDelete(job)));
    }
    return 0;
  }

  /**
   * Looks for a recorded object. If its kubeconfig no longer leads to its cluster, and a dependency may have made a new
   * one, the spec's kubeconfig says where the object belongs now. That cluster must answer before it counts as gone.
   */
  async #withObject<T>(script: ObjectScript, use: (api: Api, found: Found | undefined) => Promise<T>): Promise<T> {
    const { clusters, declared } = this.#options;
    const { job } = script;
    let hasLooked = false;
    try {
      return await clusters.use(job, async (api) => {
        const found = await find(api, script);
        hasLooked = true;
        return use(api, found);
      });
    } catch (error) {
      if (hasLooked || !script.mayHaveNewCluster || !(error instanceof Failure)) throw error;
    }
    const wanted = declared.get(job.address)?.desired.inputs.environment;
    const kubeconfig = typeof wanted === 'object' ? wanted.KUBECONFIG : undefined;
    const environment = { ...job.environment, ...(typeof kubeconfig === 'string' && { KUBECONFIG: kubeconfig }) };
    return clusters.use({ ...job, environment }, async (api) => {
      const found = await find(api, script, true);
      return use(api, ownerOf(found?.live) === job.id ? found : undefined);
    });
  }

  #scriptFor(job: NativeJob, signal: AbortSignal, output: ObjectScript['output']): ObjectScript {
    const { records, stop, hasNewerDependency, onSent } = this.#options;
    const { address } = job;
    const paths = [
      ...(records().get(address)?.sensitive_paths ?? []),
      ...(this.#options.declared.get(address)?.desired.sensitivePaths ?? []),
    ];
    let manifest: JsonObject | undefined;
    return {
      job,
      signal,
      stop,
      output,
      identity: identityOf(job.environment),
      mayHaveNewCluster: Boolean(job.environment.KUBECONFIG ?? job.secrets.KUBECONFIG) && hasNewerDependency(address),
      // An instance that is being moved has no record at this address yet.
      isSensitive: !records().has(address) || paths.includes('files.MANIFEST'),
      manifest: () => (manifest ??= this.#manifestOf(job)),
      log: (line) => job.log(`${line}\n`),
      whileIdle: job.whileIdle ?? ((wait) => wait()),
      sent: () => onSent(address),
    };
  }

  /** The spec has parsed the same text already, unless it is a Secret's or only the record has it. */
  #manifestOf({ address, files }: Job): JsonObject {
    const document = this.#options.declared.get(address)?.document ?? null;
    const object = field(document, 'object');
    const isSame = !files.SECRET_DATA && field(document, 'text') === files.MANIFEST;
    return isSame && isMap(object) && !holdsUnknown(object) ? objectAt(toJson(object)) : parseManifest(files);
  }

  /** Writes a result where crash recovery looks for a script's. */
  #keep({ token }: Job, outputs: JsonObject): string {
    this.#folder ??= new RunFolder(this.#options.stateFolder);
    const file = resultPath(this.#folder.path, token, 'descriptor');
    writeFileSync(file, stringifyJson(outputs), { mode: 0o600 });
    this.#unreleased.add(file);
    return file;
  }
}
