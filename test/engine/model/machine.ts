// One run of the real application layer and engine. Its disk and its scripts are simulated, and scheduled at random.
import { setImmediate as idle } from 'node:timers/promises';
import { apply } from '../../../src/app/apply.ts';
import { plan } from '../../../src/app/plan.ts';
import { loadConfiguration } from '../../../src/engine/configuration/configuration.ts';
import { Environment } from '../../../src/engine/configuration/environment.ts';
import { parseResult } from '../../../src/script/result/parse.ts';
import { applyEdits } from '../../../src/state/format/journal.ts';
import { decodeSnapshot, encodeSnapshot } from '../../../src/state/format/snapshot.ts';

export const ROOT = '/model';

const FAULTS = ['before', 'silently', 'after', 'signal', 'torn'];
/** What a script may add to a complete result as it fails: half an object, a stray line, a Latin-1 byte. */
const TORN_TAILS = ['\n{"cert": "-----BEG', '\nerror: quota exceeded', '\n{"name": "Z\xfcrich"}'];

const parse = (text, failed) =>
  parseResult({ descriptor: Buffer.from(text, 'latin1'), stdout: Buffer.alloc(0) }, undefined, failed);

export class Machine {
  /** What has reached the disk. */
  durable = { lineage: 'model', serial: 0, resources: new Map(), outputs: {} };
  /** What each script left behind that no run has stored, by token. */
  #unstored = new Map();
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
  async run(files, request, trouble, watcher) {
    const stop = new AbortController();
    const waiting = { writes: [], scripts: [], pauses: [] };
    const paths = Object.keys(files).map((path) => `${ROOT}/${path}/`);
    const context = {
      options: { parallelism: 1 + this.#random.below(4) },
      machine: {
        now: () => 0,
        timer: { now: () => 0, pause: () => new Promise((proceed) => waiting.pauses.push({ proceed })) },
        cwd: ROOT,
        variables: {},
        exists: (path) => paths.some((each) => each.startsWith(`${path}/`)),
      },
      view: { emit: (event) => watcher.heard(event), conceal() {}, plan() {}, summary() {} },
      stop: stop.signal,
      simulated: {
        openState: () => this.#openState(waiting.writes, watcher),
        openWorkspace: () => this.#openWorkspace(trouble, waiting.scripts, watcher),
      },
    };
    let ended = null;
    const isIdle = () => !ended && Object.values(waiting).every((queue) => queue.length === 0);
    // A rollout gives out a turn on the next turn of the event loop, and one that stops may stop the next.
    const settle = async () => {
      await idle();
      for (let turns = 0; turns < 50 && isIdle(); turns++) await idle();
    };
    planOrApply(context, request, projectOf(files), watcher).then(
      (outcome) => (ended = { outcome }),
      (error) => (ended = { error }),
    );
    for (await settle(); !ended; await settle()) {
      if (this.#random.chance(trouble.crash)) return this.#crash(waiting.scripts, watcher);
      if (this.#random.chance(trouble.interrupt)) stop.abort();
      const choice = this.#random.pick([...waiting.scripts, ...waiting.pauses, ...waiting.writes.slice(0, 1)]);
      if (!choice) throw new Error('the run hangs');
      for (const queue of Object.values(waiting)) if (queue.includes(choice)) queue.splice(queue.indexOf(choice), 1);
      choice.proceed();
    }
    if (ended.error && ended.error.diagnostics?.[0]?.code !== 'interrupted') throw ended.error;
    if (Object.values(waiting).flat().length > 0) throw new Error('the run ended with work under way');
    return ended.outcome ?? { errors: [] };
  }

  #openState(writes, watcher) {
    // Through the stored form, as a new process would see it.
    const opened = decodeSnapshot(encodeSnapshot(this.durable), 'the model').state;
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
    const history = { note() {}, async save() {}, markFailed() {} };
    return { current, commit, history, assertRoomFor() {}, lost: new AbortController().signal, async close() {} };
  }

  #openWorkspace(trouble, scripts, watcher) {
    const dryRun = { ...parse(''), ending: { kind: 'exit', code: 0 }, release() {} };
    return {
      run: async (job) => (job.dryRun ? dryRun : this.#start(job, trouble, scripts, watcher)),
      recovery: { recover: (token) => this.#unstored.get(token), discard: () => this.#unstored.clear() },
      limitParallelism: (wanted) => wanted,
      close() {},
    };
  }

  #start(job, trouble, scripts, watcher) {
    const random = this.#random;
    watcher.started(job);
    // What only a wait can notice: an object that never gets ready, or a delete that does nothing and exits with 0.
    const isStuck = job.action === 'ready' && trouble.stuck?.(job.address);
    const pretends = job.script === 'delete slowly' && trouble.stuck?.(job.address);
    const perform = () => (isStuck || pretends ? { code: isStuck ? 1 : 0 } : this.#world.perform(job));
    const finish = (fault = random.chance(trouble.failure) && random.pick(FAULTS), isKilled = fault === 'signal') => {
      const { code, outputs } = fault === 'before' ? { code: 1 } : perform();
      const told = fault === 'silently' ? undefined : outputs;
      const text = told ? JSON.stringify(told) + (fault === 'torn' ? random.pick(TORN_TAILS) : '') : '';
      // A delete that exits by itself, and not with 0, is taken to have left the object as it was.
      const dies = isKilled || (fault && fault !== 'before' && job.action === 'delete');
      const ending = dies ? { kind: 'signal', signal: 'SIGKILL' } : { kind: 'exit', code: fault ? 1 : code };
      const written = parse(text, ending.code !== 0);
      this.#unstored.set(job.token, { ...written, exitCode: ending.code, id: job.id });
      watcher.finished(job, ending, told);
      return { ...written, ending, release: () => this.#unstored.delete(job.token) };
    };
    return new Promise((resolve) => scripts.push({ finish, proceed: () => resolve(finish()) }));
  }

  /** A running script outlives the run, is killed as it writes, or is killed before it acts. */
  #crash(scripts, watcher) {
    for (const { finish } of scripts) {
      const fate = this.#random.below(100);
      if (fate < 50) finish();
      else if (fate < 70) finish('torn', true);
    }
    // The next run may be on another machine.
    if (this.#random.chance(30)) {
      for (const { id } of this.#unstored.values()) watcher.resultLost(id);
      this.#unstored.clear();
    }
    return { crashed: true, errors: [] };
  }
}

function projectOf(files) {
  const specFile = `${ROOT}/shellform.yaml`;
  const exists = Object.fromEntries(Object.keys(files).map((path) => [path, true]));
  const configuration = loadConfiguration(specFile, new Environment({}), { read: files, exists, hash: {}, glob: {} });
  return { specFile, hasSpec: true, configuration, missing: [], location: {}, ownsState: true };
}

async function planOrApply(context, { planOnly, ...request }, project, watcher) {
  const approve = (planned) => {
    watcher.planned(planned);
    return true;
  };
  const outcome = planOnly
    ? { plan: await plan(context, request, project) }
    : await apply(context, { ...request, approve }, project);
  return { ...outcome, errors: outcome.summary?.failures ?? outcome.plan.errors };
}

function advance(state, edits) {
  state.serial++;
  applyEdits(state, edits);
}
