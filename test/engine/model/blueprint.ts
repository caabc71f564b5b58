// A random spec, and the edits that a user might make to it.

const SLOTS = 6;
const LINKS = ['environment', 'trigger', 'depends_on', 'replace_triggered_by', 'update_triggered_by', 'keys', 'inside'];
const TRAITS = ['idempotent', 'update', 'read', 'repeated', 'deleteLast', 'replaceOnDrift'];
const ROLLING_TRAITS = ['ready', 'verifyDelete', 'reversed', 'twoInModule'];
export const KEY_SETS = [['a', 'b'], ['b', 'c'], ['a'], [], ['a', 'b', 'c']];

/** Each module has a folder of its own, which may be renamed, and which goes when its call does. */
const folderOf = ({ thing, versions }) => `${thing}-v${versions.folder}`;

export class Blueprint {
  /** A resource may link only to those before it, so reordering these reverses dependencies. */
  resources = [];
  #random;
  #made = 0;
  #linkKinds;
  #favouriteEdits;
  #odds;
  #rolls;
  #hub;

  /** Only if it `rolls` does it use `rollout`, `ready` and `verify_delete`. */
  constructor(random, rolls, isGuarded) {
    this.#random = random;
    this.#rolls = rolls;
    // Each history dwells on a few features. Rare combinations come up far sooner than with even odds.
    this.#linkKinds = [random.pick(LINKS), random.pick(LINKS)];
    this.#favouriteEdits = [random.below(100), random.below(100), random.below(100)];
    this.#odds = Object.fromEntries(TRAITS.map((trait) => [trait, random.pick([0, 30, 90])]));
    for (let slot = 0; slot < SLOTS; slot++) this.resources.push(this.#invent());
    for (const resource of this.resources) for (let link = random.below(3); link > 0; link--) this.#link(resource);
    if (isGuarded) this.#addHub();
  }

  /** A guard is hardest to keep where the plan cannot tell what goes, so many take values or keys from one that is often updated. */
  #addHub() {
    const random = this.#random;
    const [hub, ...others] = this.resources;
    this.#hub = Object.assign(hub, { present: true, update: true, repeated: false });
    for (const [index, resource] of others.entries()) {
      Object.assign(resource, { idempotent: false, update: random.chance(20), repeated: random.chance(35) });
      if (random.chance(60)) resource.links.set(hub.thing, resource.repeated ? 'keys' : 'environment');
      else resource.links.set(this.resources[index].thing, 'trigger');
    }
  }

  #invent() {
    const random = this.#random;
    const thing = `t${this.#made++}`;
    return {
      /** Names its objects in the world, whatever its address becomes. */
      thing,
      names: [thing],
      present: random.chance(85),
      enabled: true,
      ...Object.fromEntries(TRAITS.map((trait) => [trait, random.chance(this.#odds[trait])])),
      inModule: random.chance(20),
      protected: random.chance(6),
      versions: { input: 0, trigger: 0, script: 0, keys: 0, folder: 0 },
      links: new Map(),
      ...(this.#rolls && this.#inventRollout()),
    };
  }

  #inventRollout() {
    const random = this.#random;
    const repeated = random.chance(60);
    return {
      repeated,
      rollout: repeated ? random.pick([1, 1, 1, 2, null]) : null,
      inModule: random.chance(35),
      versions: { input: 0, trigger: 0, script: 0, keys: random.pick([0, 4, 4]), folder: 0 },
      ...Object.fromEntries(ROLLING_TRAITS.map((trait) => [trait, random.chance(50)])),
    };
  }

  #link(resource) {
    const source = this.#random.pick(this.resources.slice(0, this.resources.indexOf(resource)));
    if (source) resource.links.set(source.thing, this.#random.pick(this.#random.chance(80) ? this.#linkKinds : LINKS));
  }

  /** Makes one edit, and says which. */
  edit() {
    const random = this.#random;
    if (this.#hub && random.chance(60)) {
      this.#hub.versions.input++;
      return `input of ${this.#hub.thing}`;
    }
    const index = random.below(SLOTS);
    const resource = this.resources[index];
    const bump = (name) => () => resource.versions[name]++;
    const flip = (name) => () => (resource[name] = !resource[name]);
    const edits = {
      input: bump('input'),
      trigger: bump('trigger'),
      script: bump('script'),
      keys: bump('keys'),
      folder: bump('folder'),
      presence: flip('present'),
      enabled: flip('enabled'),
      update: flip('update'),
      link: () => this.#link(resource),
      unlink: () => resource.links.delete(random.pick([...resource.links.keys()])),
      move: () => resource.names.push(`${resource.thing}_${resource.names.length}`),
      swap: () => this.resources.splice(index, 1, this.#invent()),
      reverse: () => {
        const dependents = this.resources.filter((other) => other.links.has(resource.thing));
        this.resources.push(...this.resources.splice(index, 1));
        for (const other of dependents) resource.links.set(other.thing, 'depends_on');
        // The instances that this removes still depend on it on record.
        for (const other of dependents) other.versions.keys += random.below(2);
      },
    };
    const kinds = Object.keys(edits);
    const favourites = this.#favouriteEdits.map((number) => kinds[number % kinds.length]);
    const kind = random.pick(random.chance(60) ? favourites : ['input', 'trigger', 'presence', ...kinds]);
    edits[kind]();
    return `${kind} of ${resource.thing}`;
  }

  /** The links in effect, each with the resource that it leads to. */
  linksOf(resource) {
    const earlier = this.resources.slice(0, this.resources.indexOf(resource)).filter((other) => other.present);
    return earlier.flatMap((source) => {
      const kind = resource.links.get(source.thing);
      if (!kind) return [];
      const isPlain = !source.repeated && source.enabled;
      const misfits =
        (kind === 'keys' && !(resource.repeated && isPlain)) ||
        (kind === 'inside' && !(resource.read && isPlain && source.read)) ||
        (kind.endsWith('triggered_by') && (resource.inModule || source.inModule)) ||
        (kind === 'update_triggered_by' && !resource.update && !resource.idempotent);
      return { source, kind: misfits ? 'depends_on' : kind };
    });
  }

  /** The folder of the module that holds this address, if the spec calls it. */
  folderOfCall(address) {
    const name = /^module\.(\w+)/.exec(address)?.[1];
    const resource = this.resources.find(({ present, names }) => present && names.at(-1) === name);
    return resource && folderOf(resource);
  }

  /** The limit of a block or module call that has a rollout, and its keys in order if the spec lists them. */
  rolloutOf(block) {
    const name = block?.replace('module.', '');
    const resource = this.resources.find(({ present, names }) => present && names.at(-1) === name);
    if (!resource?.rollout) return undefined;
    const keys = this.#fields(resource).outer.for_each;
    return { limit: resource.rollout, keys: Array.isArray(keys) ? keys : undefined };
  }

  hasReady(objectName) {
    return this.resources.find(({ thing }) => thing === objectName.split('/')[0])?.ready;
  }

  /** The text of every file, by path. */
  files() {
    const root = { resources: {}, modules: {} };
    const files = {};
    for (const resource of this.resources.filter(({ present }) => present)) {
      const { outer, inner } = this.#fields(resource);
      const name = resource.names.at(-1);
      if (resource.inModule) {
        const { environment, triggers, ...rest } = inner;
        const source = `${folderOf(resource)}/module.yaml`;
        root.modules[name] = { ...outer, source, vars: { environment, triggers } };
        // No output waits for this one, so dependents can go on while its module instance still has its turn.
        const side = resource.twoInModule && {
          ...rest,
          environment: { THING: '${{ vars.environment.THING }}/side', INPUT: '${{ vars.environment.INPUT }}' },
          triggers: { it: '${{ resources.it.outputs.token }}' },
        };
        files[source] = JSON.stringify({
          vars: { environment: { type: 'map' }, triggers: { type: 'map' } },
          resources: {
            it: { ...rest, environment: '${{ vars.environment }}', triggers: '${{ vars.triggers }}' },
            ...(side && { side }),
          },
          outputs: Object.fromEntries(
            ['value', 'token', 'keys'].map((key) => [key, `\${{ resources.it.outputs.${key} }}`]),
          ),
        });
      } else root.resources[name] = { ...outer, ...inner };
    }
    return { ...files, 'shellform.yaml': JSON.stringify(root) };
  }

  #fields(resource) {
    const { thing, versions, repeated } = resource;
    const addressOf = (owner, name = owner.names.at(-1)) => (owner.inModule ? `module.${name}` : name);
    const keys = KEY_SETS[versions.keys % KEY_SETS.length];
    const verifies = resource.verifyDelete && resource.read;
    const outer = {
      enabled: resource.enabled,
      depends_on: [],
      ...(resource.names.length > 1 && {
        moved_from: resource.names.slice(0, -1).map((name) => addressOf(resource, name)),
      }),
      ...(repeated && { for_each: resource.reversed ? keys.toReversed() : keys }),
      ...(resource.rollout && { rollout: resource.rollout }),
    };
    const inner = {
      environment: { THING: repeated ? `${thing}/\${{ each.key }}` : thing, INPUT: versions.input },
      triggers: { version: versions.trigger },
      create: `${resource.idempotent ? 'ensure' : 'make'} v${versions.script}`,
      delete: verifies ? 'delete slowly' : 'delete',
      ...(verifies && { verify_delete: true }),
      ...(resource.ready && { ready: 'ready' }),
      // Three attempts fit in this time.
      ...(this.#rolls && { timeout: { ready: '200ms', verify_delete: '200ms' } }),
      ...(resource.read && { read: 'read' }),
      ...(resource.update && { update: `update v${versions.script}` }),
      idempotent: resource.idempotent,
      delete_last: resource.deleteLast,
      prevent_destroy: resource.protected,
      replace_on: resource.replaceOnDrift ? ['drift'] : [],
    };
    for (const { source, kind } of this.linksOf(resource)) {
      const it = `${source.inModule ? 'modules' : 'resources'}.${source.names.at(-1)}`;
      const output = (key) =>
        source.repeated ? `\${{ ${it}.map(k, ${it}[k].outputs.${key}) }}` : `\${{ ${it}.outputs.${key} }}`;
      if (kind === 'environment') inner.environment[`FROM_${source.thing}`] = output('value');
      else if (kind === 'trigger') inner.triggers[source.thing] = output('token');
      else if (kind === 'keys') outer.for_each = output('keys');
      else if (kind.endsWith('triggered_by')) inner[kind] = [...(inner[kind] ?? []), addressOf(source)];
      else if (kind === 'inside') inner.triggers.inside = source.thing;
      if (kind === 'depends_on' || kind === 'inside' || kind === 'keys') outer.depends_on.push(addressOf(source));
    }
    return { outer, inner };
  }
}
