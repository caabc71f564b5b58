// The rules of `rollout` and `ready`, as seen from outside the engine.
import assert from 'node:assert/strict';

/** The model's rollouts are all in the root spec, so an address starts with its unit. */
function placeOf(address) {
  const [unit, block, key] = /^([^[]*)\[(.*?)]/.exec(address) ?? [];
  return { unit, block, key };
}

export class RolloutWatcher {
  /** The ids that have been created or updated, and whose `ready` has not succeeded since. */
  #unready = new Set();
  #machine;
  #blueprint;
  #run;
  #time = 0;

  constructor(machine, blueprint) {
    this.#machine = machine;
    this.#blueprint = blueprint;
  }

  get #records() {
    return this.#machine.durable.resources;
  }

  planned({ records, instances, rollouts }) {
    const unfinished = [...records].filter(([address, { status }]) => status !== 'ready' && instances.has(address));
    this.#run = {
      instances,
      unfinished: unfinished.map(([address]) => address),
      wereDown: new Set(
        [...records].flatMap(([address, { status }]) => (status === 'ready' ? [] : placeOf(address).unit)),
      ),
      ahead: new Set(Array.from(rollouts.ahead, (address) => placeOf(address).unit)),
      stoppedAt: new Set([...records].flatMap(([address, { cause }]) => (cause ? placeOf(address).unit : []))),
      changing: new Set(),
      begun: [],
      failed: new Set(),
      /** By unit: from the start of its first script to the end of its last. */
      spans: new Map(),
    };
  }

  heard({ type, address, action }) {
    if (!type.startsWith('change-')) return;
    const { unit, block, key } = placeOf(address);
    const rollout = this.#blueprint.rolloutOf(block);
    if (!rollout) return;
    const { changing, begun, failed, unfinished, wereDown, stoppedAt, ahead } = this.#run;
    if (type === 'change-failed' && changing.has(address)) failed.add(block);
    if (type !== 'change-started' || action === 'delete') return;
    changing.add(address);
    if (begun.includes(unit)) return;
    const earlier = begun.filter(
      (other) => placeOf(other).block === block && !stoppedAt.has(other) && !ahead.has(other),
    );
    begun.push(unit);
    // Rule 3 may delete it before its turn. `#checkDown` still counts it.
    if (ahead.has(unit)) return;
    assert(!failed.has(block), `${unit} started after a failure in its rollout`);
    if (wereDown.has(unit) || stoppedAt.has(unit)) return;
    const awaited = unfinished.find(
      (other) => placeOf(other).block === block && this.#records.get(other)?.status !== 'ready',
    );
    assert(!awaited, `${unit} started while ${awaited} was unfinished`);
    if (rollout.limit > 1 || !rollout.keys) return;
    const overtaker = earlier.find((other) => rollout.keys.indexOf(placeOf(other).key) > rollout.keys.indexOf(key));
    assert(!overtaker, `${overtaker} went out of turn, before ${unit}`);
  }

  started({ action, address }) {
    if (action === 'read') return;
    if (action === 'create' || action === 'update') this.#checkDependenciesAreReady(address);
    if (!this.#run.changing.has(address)) return;
    const { unit, block } = placeOf(address);
    const span = this.#run.spans.get(unit) ?? { from: ++this.#time, running: 0 };
    span.running++;
    this.#run.spans.set(unit, span);
    this.#checkDown(block);
  }

  finished({ action, address, id, environment }, ending) {
    if (action === 'read') return;
    if (ending.code === 0 && action === 'ready') this.#unready.delete(id);
    else if (ending.code === 0 && action !== 'delete' && this.#blueprint.hasReady(environment.THING))
      this.#unready.add(id);
    if (!this.#run.changing.has(address)) return;
    const span = this.#run.spans.get(placeOf(address).unit);
    span.running--;
    span.to = ++this.#time;
  }

  wrote() {
    for (const [address, { id, status }] of this.#records) {
      assert(
        status !== 'ready' || !this.#unready.has(id),
        `${address} counts as ready, but its ready has not succeeded`,
      );
    }
  }

  /** A unit that runs another script has been down ever since its first. Those that a run finds down are not its doing. */
  #checkDown(block) {
    const spans = [...this.#run.spans].filter(([unit]) => placeOf(unit).block === block);
    for (const [, { from: moment }] of spans) {
      const down = spans
        .filter(([, { from, to, running }]) => from <= moment && (running > 0 || to > moment))
        .map(([unit]) => unit);
      const isAllowed = down.length <= this.#blueprint.rolloutOf(block).limit;
      assert(isAllowed || down.every((unit) => this.#run.wereDown.has(unit)), `too many were down at once: ${down}`);
    }
  }

  #checkDependenciesAreReady(address) {
    const record = this.#records.get(address);
    const { dependencies } = record.running.target ?? record;
    for (const [other, { id }] of this.#records) {
      const names = [other.replace(/\[[^[\]]*]$/, ''), other.replace(/\[.*?]/g, '')];
      const isAwaited = this.#run.instances.has(other) && names.some((name) => dependencies.includes(name));
      assert(!isAwaited || !this.#unready.has(id), `${address} started before ${other} was ready`);
    }
  }
}
