// One run of the real engine, with its disk and its scripts simulated and scheduled at random.
import { setImmediate as idle } from 'node:timers/promises';
import { applyPlan } from '../../../src/engine/apply/apply.ts';
import { loadConfiguration } from '../../../src/engine/configuration/configuration.ts';
import { Environment } from '../../../src/engine/configuration/environment.ts';
import { makePlan } from '../../../src/engine/plan/plan.ts';
import { applyEdits } from '../../../src/state/format/journal.ts';
import { parseState, serializeState } from '../../state/support.ts';

const NOTHING_WRITTEN = { result: undefined, answered: false, flaw: undefined };

export class Machine {
  /** What has reached the disk. */
  durable = { lineage: 'model', serial: 0, resources: new Map(), outputs: {} };
  /** The results of scripts that no run has stored, by token. */
  #leftovers = new Map();
  #random;
  #world;

  constructor(random, world) {
    this.#random = random;
    this.#world = world;
  }

  /**
   * `trouble` gives the chances, in percent, that a script fails and that any step is the last before
   * a crash or an interrupt. `watcher` hears of everything that happens.
   */
  async run(files, options, trouble, watcher) {
    const stop = new AbortController();
    const waiting = { writes: [], scripts: [] };
    const exists = Object.fromEntries(Object.keys(files).map((path) => [path, true]));
    const run = {
      configuration: loadConfiguration('/model/shellform.yaml', new Environment({}), {
        read: files,
        exists,
        hash: {},
        glob: {},
      }),
      state: this.#writer(waiting.writes, watcher),
      runner: { run: (job) => this.#start(job, trouble, waiting.scripts, watcher) },
      leftovers: { recover: (token) => this.#leftovers.get(token), discard: () => this.#leftovers.clear() },
      observer: { emit() {}, conceal() {} },
      machine: { variables: {}, exists: () => true },
      parallelism: 1 + this.#random.below(4),
      signal: stop.signal,
    };
    let ended = null;
    this.#planAndApply(run, options, watcher).then(
      (outcome) => (ended = { outcome }),
      (error) => (ended = { error }),
    );
    for (await idle(); !ended; await idle()) {
      if (this.#random.chance(trouble.crash)) return this.#crash(waiting.scripts);
      if (this.#random.chance(trouble.interrupt)) stop.abort();
      const choice = this.#random.pick([...waiting.scripts, ...waiting.writes.slice(0, 1)]);
      if (!choice) throw new Error('the run hangs');
      for (const queue of Object.values(waiting)) if (queue.includes(choice)) queue.splice(queue.indexOf(choice), 1);
      choice.proceed();
    }
    if (ended.error) throw ended.error;
    if (waiting.writes.length + waiting.scripts.length > 0) throw new Error('the run ended with work under way');
    return ended.outcome;
  }

  async #planAndApply(run, { planOnly, failFast, ...options }, watcher) {
    const defaults = { destroy: false, refresh: true, deleteFailed: false, targets: [], excludes: [], replace: [] };
    const planned = await makePlan(run, { ...defaults, ...options });
    const { plan } = planned;
    if (planOnly || plan.errors.length > 0 || run.signal.aborted) return { plan, errors: plan.errors };
    watcher.planned(planned);
    const summary = await applyPlan(run, planned, { failFast });
    return { plan, summary, errors: summary.failures };
  }

  #writer(writes, watcher) {
    // Through the stored form, as a new process would see it.
    const opened = parseState(serializeState(this.durable), 'the model');
    const current = { ...opened, resources: new Map(opened.resources) };
    const commit = (edits) => {
      advance(current, edits);
      return new Promise((resolve) => {
        const proceed = () => {
          const before = new Map(this.durable.resources);
          advance(this.durable, edits);
          watcher.wrote(before);
          resolve();
        };
        writes.push({ proceed });
      });
    };
    return { current, commit, assertRoomFor() {} };
  }

  #start(job, trouble, scripts, watcher) {
    const random = this.#random;
    if (job.dryRun) return { ...NOTHING_WRITTEN, ending: { kind: 'exit', code: 0 }, release() {} };
    watcher.started(job);
    const fault = random.chance(trouble.failure) && random.pick(['before', 'silently', 'after', 'signal']);
    const finish = () => {
      const { code, outputs } = fault === 'before' ? { code: 1 } : this.#world.perform(job);
      const result = outputs && fault !== 'silently' ? { text: JSON.stringify(outputs), outputs } : undefined;
      const written = result ? { result, answered: true, flaw: undefined } : NOTHING_WRITTEN;
      this.#leftovers.set(job.token, written);
      // A delete that exits by itself, and not with 0, is taken to have left the object as it was.
      const dies = fault === 'signal' || (fault && fault !== 'before' && job.action === 'delete');
      const ending = dies ? { kind: 'signal', signal: 'SIGKILL' } : { kind: 'exit', code: fault ? 1 : code };
      watcher.finished(job, ending);
      return { ...written, ending, release: () => this.#leftovers.delete(job.token) };
    };
    return new Promise((resolve) => scripts.push({ finish, proceed: () => resolve(finish()) }));
  }

  /** Running scripts die with the run or outlive it, and the next run may be on another machine. */
  #crash(scripts) {
    for (const { finish } of scripts) if (this.#random.chance(60)) finish();
    if (this.#random.chance(30)) this.#leftovers.clear();
    return { crashed: true, errors: [] };
  }
}

function advance(state, edits) {
  state.serial++;
  applyEdits(state, edits);
}
