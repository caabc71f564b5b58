// One random history: edits, drift and troubled runs, and then a calm in which all must come right.
import assert from 'node:assert/strict';
import { Blueprint } from './blueprint.ts';
import { Machine } from './machine.ts';
import { Random } from './random.ts';
import { RolloutWatcher } from './rollout-watcher.ts';
import { Watcher } from './watcher.ts';
import { FOREIGN, World } from './world.ts';

const CALM = { failure: 0, crash: 0, interrupt: 0 };
const TROUBLES = [
  CALM,
  CALM,
  { ...CALM, failure: 15 },
  { ...CALM, crash: 4 },
  { ...CALM, crash: 10 },
  { failure: 8, crash: 2, interrupt: 2 },
];
/** An error hides those behind it, so each layer of the graph may need its own way out. */
const MOST_WAYS_OUT = 14;

/** Throws, with the whole history, if a rule is broken. Gives the history otherwise. */
export async function playStory(seed) {
  const story = new Story(seed);
  try {
    await story.play();
    return story.watcher.log;
  } catch (error) {
    const files = Object.values(story.blueprint.files()).join('\n');
    throw new Error(`Seed ${seed}: ${error.message}\n${story.watcher.log.join('\n')}\n${files}`, { cause: error });
  }
}

class Story {
  world = new World();

  constructor(seed) {
    this.random = new Random(seed);
    // One history in four dwells on rollouts and waits.
    this.rolls = seed % 4 === 3;
    // One in eight has a guard on its troubled runs.
    this.isGuarded = seed % 8 === 6;
    this.blueprint = new Blueprint(this.random, this.rolls, this.isGuarded);
    this.machine = new Machine(this.random, this.world);
    this.watcher = new Watcher(this.world, this.machine, new RolloutWatcher(this.machine, this.blueprint));
    this.watcher.isProtected = (name) => this.#resourceOf(name)?.protected ?? true;
    this.watcher.folderInSpec = (address) => this.blueprint.folderOfCall(address);
  }

  get #records() {
    return this.machine.durable.resources;
  }

  async play() {
    const { random } = this;
    for (let round = 2 + random.below(6); round > 0; round--) {
      if (random.chance(15)) this.#plantForeignObject();
      const options = this.#randomOptions();
      if (this.isGuarded) Object.assign(options, await this.#randomGuard(options));
      await this.#run(options, { ...random.pick(TROUBLES), stuck: this.#pickStuck() });
      for (let edits = random.below(4); edits > 0; edits--) this.#note(`edit: ${this.blueprint.edit()}`);
      if (random.chance(30)) this.#meddle();
    }
    // Now and then straight to the destroy, which must cope with any state.
    if (random.chance(80)) {
      await this.#succeed({});
      await this.#checkConverged();
    }
    await this.#succeed({ destroy: true });
    assert.deepEqual([...this.#records.keys()], [], 'destroy left records');
    assert.deepEqual(this.world.ours(), [], 'destroy left objects');
  }

  /** Whatever a user does may take away the source of a trigger, or the trigger itself. */
  #note(text) {
    this.watcher.log.push(text);
    this.watcher.due.clear();
  }

  async #run(options, trouble = CALM) {
    this.watcher.log.push(`run ${JSON.stringify(options)}`);
    this.watcher.reset(options);
    const outcome = await this.machine.run(this.blueprint.files(), options, trouble, this.watcher);
    this.watcher.log.push(
      ...(outcome.crashed ? ['  crash'] : outcome.errors.map(({ message }) => `  error: ${message}`)),
    );
    this.watcher.checkNothingIsLost();
    return outcome;
  }

  #randomOptions() {
    const { random } = this;
    const resource = random.pick(this.blueprint.resources.filter(({ present }) => present));
    const some = resource ? [`${resource.inModule ? 'module.' : ''}${resource.names.at(-1)}`] : [];
    const choices = [{ target: some }, { exclude: some }, { replace: some }, { failFast: true }, { refresh: false }];
    if (random.chance(10)) return { destroy: true, ...random.pick([{}, ...choices.slice(0, 2)]) };
    return random.chance(25) ? random.pick(choices) : {};
  }

  /** A limit lies close to the number of certain deletes, so that the others decide. */
  async #randomGuard(options) {
    const { random } = this;
    if (random.chance(80)) {
      const { plan } = await this.#run({ ...options, planOnly: true });
      const certain = plan.changes.filter(({ action, conditional }) => /delete|replace/.test(action) && !conditional);
      return { maxDeletes: Math.max(0, certain.length + random.pick([-1, 0, 0, 1, 1, 2])) };
    }
    const forbidden = random.pick(['update', 'replace', 'delete']);
    return { allow: ['create', 'update', 'replace', 'delete', 'forget'].filter((action) => action !== forbidden) };
  }

  /** Tells which instances never get ready, and are not really deleted, in one run. */
  #pickStuck() {
    const part = this.rolls && this.random.pick(['[a]', '[b]', '[c]', 't1', undefined, undefined, undefined]);
    return part ? (address) => address.includes(part) : undefined;
  }

  #resourceOf(objectName) {
    return this.blueprint.resources.find(({ thing }) => thing === objectName.split('/')[0]);
  }

  /** An idempotent create takes over whatever it finds, so only the others can meet a stranger. */
  #plantForeignObject() {
    const resource = this.random.pick(this.blueprint.resources.filter(({ idempotent }) => !idempotent));
    const name = resource && (resource.repeated ? `${resource.thing}/b` : resource.thing);
    const isTaken = [...this.#records.values()].some(({ inputs }) => inputs.environment.THING === name);
    if (!name || isTaken || this.world.objects.has(name)) return;
    this.world.objects.set(name, { owner: FOREIGN, value: 'theirs' });
    this.#note(`foreign: ${name}`);
  }

  /** Only a resource with `read` can notice. */
  #meddle() {
    const [name, object] = this.random.pick(this.world.ours().filter(([each]) => this.#resourceOf(each)?.read)) ?? [];
    if (!name) return;
    const removes = this.random.chance(50);
    if (removes) this.world.remove(name);
    else object.value = 'meddled';
    this.#note(`by hand: ${removes ? 'remove' : 'change'} ${name}`);
  }

  /** Runs until it succeeds, doing nothing in between but what its errors say. */
  async #succeed(base) {
    let options = base;
    for (let tries = 0; tries < MOST_WAYS_OUT; tries++) {
      const { errors, summary } = await this.#run(options);
      if (errors.length === 0) {
        assert.deepEqual(summary.skipped, [], 'a run without errors skipped something');
        // A run that read nothing has promised nothing about drift.
        if (options.refresh !== false) return;
      }
      // A flag is kept until a plan gets as far as being applied.
      options = Object.assign({}, summary ? base : options, ...errors.map((error) => this.#takeWayOut(error)));
      if (this.#failedOnForeign().length > 0) options.deleteFailed = false;
    }
    assert.fail('the ways out lead nowhere');
  }

  #failedOnForeign() {
    return [...this.#records].filter(
      ([, { status, inputs }]) =>
        status === 'failed' && this.world.objects.get(inputs.environment.THING)?.owner === FOREIGN,
    );
  }

  /** Gives the options for the next run. */
  #takeWayOut({ message, hint = '', address }) {
    if (hint.includes('prevent_destroy: false')) {
      for (const resource of this.blueprint.resources) resource.protected = false;
      // Stands for putting a removed resource back in the spec to lift it.
      for (const [each, record] of this.#records) {
        this.#records.set(each, { ...record, settings: { ...record.settings, prevent_destroy: undefined } });
      }
      return {};
    }
    if (hint.includes('--delete-failed')) {
      for (const [each, { inputs }] of this.#failedOnForeign()) {
        this.#records.delete(each);
        this.world.remove(inputs.environment.THING);
        this.#note(`state rm ${each}, and its owner takes the object away`);
      }
      return { deleteFailed: true };
    }
    if (hint.includes('raise "rollout"')) {
      for (const resource of this.blueprint.resources) resource.rollout &&= 3;
      return {};
    }
    if (hint.includes('--replace')) return { replace: [/--replace '?([\w.[\]]*[\w\]])/.exec(hint)[1]] };
    if (hint.includes('state rm') && !this.world.objects.has(this.#records.get(address).inputs.environment.THING)) {
      this.#records.delete(address);
      this.#note(`state rm ${address}, which is gone`);
      return {};
    }
    if (hint.includes('--no-refresh')) return { refresh: false };
    assert.fail(`this error names no way out: ${message}`);
  }

  async #checkConverged() {
    const stillListens = (id, source) =>
      this.#records.has(source) &&
      [...this.#records.values()].some(
        (record) => record.id === id && record.seen_revisions?.[source.replace(/\[.*/, '')] >= 0,
      );
    const missed = [...this.watcher.due].filter(([id, { source }]) => stillListens(id, source));
    assert.deepEqual(missed, [], 'a trigger was lost');
    const { plan } = await this.#run({ planOnly: true });
    const pending = [...plan.changes, ...plan.deferred, ...plan.errors, ...plan.unresolved];
    assert.deepEqual(
      pending.map(({ address, reasons }) => `${address}: ${reasons}`),
      [],
      'one apply did not converge',
    );
    for (const [address, { id, status, inputs }] of this.#records) {
      if (plan.notices.some((notice) => notice.address === address)) continue;
      const object = this.world.objects.get(inputs.environment.THING);
      assert.deepEqual([status, object?.owner], ['ready', id], `${address} is on record, but not in the world`);
      assert.deepEqual(
        setIn(object.environment),
        setIn(inputs.environment),
        `${address} was not given the inputs on record`,
      );
    }
  }
}

function setIn(environment) {
  return Object.fromEntries(Object.entries(environment).filter(([, value]) => value !== null));
}
