// The rules that must hold at every instant. They share no code with the engine.
import assert from 'node:assert/strict';
import { ROOT } from './machine.ts';
import { FOREIGN } from './world.ts';

const blockOf = (address) => address.replace(/\[[^[\]]*\]$/, '');

const SCRIPTS_ALLOWED = {
  create: ['create'],
  update: ['update'],
  replace: ['delete', 'create'],
  delete: ['delete'],
  'create?': ['create', 'update'],
  'update?': ['update'],
  'replace?': ['delete', 'create', 'update'],
};

export class Watcher {
  /** The instances that a trigger has fired for, and that have not run since. */
  due = new Map();
  log = [];
  #world;
  #machine;
  #rollouts;
  #run;
  #guard;
  /** By id: the token that a script has written in full. */
  #tokens = new Map();
  /** The ids whose create exited with 0. */
  #created = new Set();

  constructor(world, machine, rollouts) {
    this.#rollouts = rollouts;
    this.#world = world;
    this.#machine = machine;
  }

  get #records() {
    return this.#machine.durable.resources;
  }

  planned(planned) {
    const { plan, records, instances } = planned;
    this.#rollouts.planned(planned);
    const changes = new Map(plan.changes.map((change) => [change.address, change]));
    this.#run = { plan, changes, instances, before: new Map(records), deleted: [] };
    for (const [address, { id, cause }] of records) {
      assert(
        !this.#created.has(id) || !cause?.includes('create'),
        `the create of ${address} succeeded, but counts as unfinished`,
      );
    }
    this.log.push(
      `  plan: ${plan.changes.map((each) => `${each.action}${each.conditional ? '?' : ''} ${each.address}`).join(', ')}`,
    );
  }

  /** Before each run: until it has a plan, it may only read. */
  reset({ maxDeletes, allow }) {
    this.#guard = { maxDeletes, allow };
    this.#run = undefined;
  }

  heard(event) {
    this.#rollouts.heard(event);
  }

  started(job) {
    const { action, address, id, environment, workingDirectory, outputs } = job;
    this.#checkFolder(address, environment.THING, workingDirectory);
    if (action === 'read') return;
    this.log.push(`  start ${action} ${address}`);
    assert(this.#run, 'a plan ran more than read');
    const record = this.#records.get(address);
    const intent = action === 'ready' ? record?.status === 'waiting' : record?.running?.script === action;
    assert(intent, 'a script started without its intent on record');
    this.#rollouts.started(job);
    const change = this.#run.changes.get(address);
    const allowed = SCRIPTS_ALLOWED[change && change.action + (change.conditional ? '?' : '')] ?? [];
    const isAllowed = action === 'ready' ? change !== undefined : allowed.includes(action);
    assert(isAllowed || (!change && this.#isDeferred(address)), 'apply went beyond its plan');
    this.#checkGuard(action, address, change);
    if (action === 'create') this.#checkNoDeleteIsAwaited();
    if (action !== 'delete') return;
    const owner = this.#world.objects.get(environment.THING)?.owner ?? id;
    assert.notEqual(owner, FOREIGN, 'something foreign was deleted');
    assert(
      !this.#run.before.get(address)?.settings.prevent_destroy || !this.isProtected(environment.THING),
      'something protected was deleted',
    );
    if (this.#tokens.has(id))
      assert(outputs.token === this.#tokens.get(id), `the delete of ${address} lacks what was written`);
    this.#checkDeleteOrder(address);
  }

  finished(job, ending, written) {
    const { action, address, id } = job;
    this.#rollouts.finished(job, ending);
    if (written?.token) this.#tokens.set(id, written.token);
    if (action === 'create' && ending.code === 0) this.#created.add(id);
    if (action !== 'read') this.log.push(`  end ${action} ${address}: ${ending.code ?? ending.signal}`);
    if (action !== 'read' && action !== 'ready' && ending.code === 0) this.due.delete(id);
    this.checkNothingIsLost();
  }

  /** What a script of this instance left behind is on a machine that no run will see again. */
  resultLost(id) {
    this.#tokens.delete(id);
    this.#created.delete(id);
  }

  wrote(before) {
    this.#rollouts.wrote();
    this.checkNothingIsLost();
    for (const address of this.#records.keys()) {
      assert(!dependenciesOf(address, this.#records).has(blockOf(address)), 'the record has a cycle');
    }
    const revisions = new Map(Array.from(before.values(), ({ id, revision }) => [id, revision]));
    for (const [source, { id, revision }] of this.#records) {
      if (revision <= (revisions.get(id) ?? 0)) continue;
      for (const [address, record] of this.#records) {
        if (Object.hasOwn(record.seen_revisions ?? {}, blockOf(source))) this.due.set(record.id, { address, source });
      }
    }
  }

  checkNothingIsLost() {
    const ids = new Set(Array.from(this.#records.values(), ({ id }) => id));
    for (const [name, { owner }] of this.#world.ours()) assert(ids.has(owner), `${name} is off the record`);
  }

  /** A module's script runs in its folder, or, once the call is gone, at a path that its folder had. */
  #checkFolder(address, name, folder) {
    const inSpec = this.folderInSpec(address);
    const expected = address.startsWith('module.') ? `/${inSpec ?? `${name.split('/')[0]}-v\\d+`}` : '';
    assert(
      new RegExp(`^${ROOT}${expected}$`).test(folder),
      `a script of ${address} ran in the wrong folder, ${folder}`,
    );
  }

  #checkGuard(script, address, change) {
    const { maxDeletes = Infinity, allow } = this.#guard;
    const deleted = new Set([...this.#run.deleted, ...(script === 'delete' ? [address] : [])]);
    assert(deleted.size <= maxDeletes, 'more was deleted than the guard allows');
    // An instance of a deferred block is not in the plan, so its delete may be for either action.
    const forDelete = change ? [change.action] : ['delete', 'replace'];
    const actions = { update: ['update'], delete: forDelete }[script];
    assert(!allow || !actions || actions.some((each) => allow.includes(each)), 'the guard forbids what ran');
  }

  #isDeferred(address) {
    return this.#run.plan.deferred.some((deferral) => address.startsWith(`${deferral.address}[`));
  }

  #isStillThere(address) {
    const record = this.#records.get(address);
    // A rollout keeps the record of an instance between its delete and its create.
    return record && record.id === this.#run.before.get(address)?.id && !record.cause?.startsWith('it was deleted');
  }

  #checkNoDeleteIsAwaited() {
    const { changes, before } = this.#run;
    const deletes = [...changes.values()].flatMap(({ address, action }) => (action === 'delete' ? address : []));
    const last = deletes.filter((address) => before.get(address).settings.delete_last);
    const exempt = (address) =>
      last.some((each) => each === address || dependenciesOf(each, before).has(blockOf(address)));
    const awaited = deletes.find((address) => !exempt(address) && this.#isStillThere(address));
    assert(!awaited, `something was created while ${awaited} awaited its delete`);
  }

  #checkDeleteOrder(address) {
    const { changes, instances, before, deleted } = this.#run;
    for (const { address: other, action, conditional } of changes.values()) {
      const mustGoFirst = action === 'delete' || (action === 'replace' && !conditional);
      const isAhead = mustGoFirst && this.#isStillThere(other) && dependenciesOf(other, before).has(blockOf(address));
      assert(!isAhead, `${address} was deleted before its dependent ${other}`);
    }
    // Neither of these can be known in time, and so neither is ever deleted ahead.
    if (changes.has(address) && !instances.get(address)?.decision.awaitsRead) {
      const early = deleted.find((other) => dependenciesOf(address, before).has(blockOf(other)));
      assert(!early, `${early} was deleted before its dependent ${address}`);
    }
    deleted.push(address);
  }
}

/** Blocks, however indirectly. */
function dependenciesOf(address, records) {
  const blocks = new Set(records.get(address)?.dependencies);
  for (const block of blocks) {
    for (const [other, { dependencies }] of records)
      if (blockOf(other) === block) for (const next of dependencies) blocks.add(next);
      // A dependency with no key takes in every instance of a module.
      else if (other.replace(/\[.*?\]/g, '') === block) blocks.add(blockOf(other));
  }
  return blocks;
}
