import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Blocker } from '../../decide/graph/blockers.ts';
import { acrossInstances } from '../../decide/graph/dependencies.ts';
import { EVERYTHING, isCovered, type Selection } from '../../decide/graph/targeting.ts';
import type { Scope } from '../../expr/expression.ts';
import { withKey } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import { LIMITS } from '../../model/limits.ts';
import type { Rollout } from '../../model/rollout.ts';
import { mapValues } from '../../model/util/maps.ts';
import { sensitiveIf, UNKNOWN, valueOrUnknown } from '../../model/value.ts';
import type { BlockDeclaration, ModuleCall, Need, Repeatable } from '../../spec/declarations.ts';
import { evaluateDefaults } from '../../spec/evaluate/defaults.ts';
import { expand, type Instance, withEach } from '../../spec/evaluate/expand.ts';
import { evaluateResource } from '../../spec/evaluate/resource.ts';
import { rolloutOf } from '../../spec/evaluate/rollout.ts';
import { evaluateTerm } from '../../spec/evaluate/terms.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { CHANGES_AT_ONCE, mapConcurrently } from './concurrently.ts';
import { Frame, moduleVarValue, valueOfInstances } from './frame.ts';
import { allGenerated, declared, diagnosticsAt, localAddress } from './lookup.ts';
import { NativeBlocks } from './native.ts';
import { type Effect, joinUpstream, NOTHING, type Upstream, withEffects } from './upstream.ts';
import type { InstanceNode, InstanceVisitor, Visited } from './visitor.ts';

export interface WalkOptions {
  /** Called for each instance that is evaluated, before anything of it is run or shown. */
  readonly conceal: (desired: Desired) => void;
  readonly selection?: Selection;
  /** During an apply, generated files exist by the time a dependent reads them. */
  readonly applying?: boolean;
}

export interface Expansion {
  readonly address: string;
  readonly upstream: Upstream;
  readonly scope: Scope;
  /** Undefined while they are unknown. */
  readonly instances: ReadonlyMap<string | undefined, Instance> | undefined;
  /** What the expansion itself means for the block's dependents, as when it loses a key. */
  readonly effect: Effect;
}

/** Module instances entered in one turn of the event loop, so that the count of instances keeps up with them. */
const MODULES_PER_TURN = 16;

/**
 * Evaluates the nodes of a spec (vars, locals, blocks, module calls and outputs) on demand, each once and after
 * all that it needs. Plan and apply differ only in their visitor. The spec has no cycle, so no node can wait on itself.
 */
export class Walk {
  readonly root: Frame;
  readonly selection: Selection;
  /** The instances of each block and module call reached so far, by its address. */
  readonly instances = new Map<string, Expansion['instances']>();
  /** The blocks that were reached as a whole, and not only for one targeted instance. */
  readonly wholeBlocks = new Set<string>();
  /** The rollouts of the blocks and module calls reached so far, by address. */
  readonly rollouts = new Map<string, Rollout>();
  /** Work that no node waits on. */
  readonly background: Promise<unknown>[] = [];
  readonly #configuration: Configuration;
  readonly #visitor: InstanceVisitor;
  readonly #options: WalkOptions;
  readonly #native: NativeBlocks;
  #closed = false;
  #count = 0;
  /** Set once the count has passed the limit. Nothing more is evaluated then. */
  #overflow: Blocker | undefined;

  constructor(configuration: Configuration, visitor: InstanceVisitor, options: WalkOptions) {
    this.root = new Frame(configuration.spec.root, '');
    this.selection = options.selection ?? EVERYTHING;
    this.#configuration = configuration;
    this.#visitor = visitor;
    this.#options = options;
    this.#native = new NativeBlocks(configuration.native, {
      applying: options.applying ?? false,
      hasExcludes: this.selection.excludes.length > 0,
    });
  }

  /** From now on blocks are only expanded, to learn their keys. The visitor is not called again. */
  close(): void {
    this.#closed = true;
  }

  /** Waits for everything that a node needs. */
  async gather(frame: Frame, needs: readonly Need[]): Promise<Upstream> {
    if (needs.length === 0) return frame.inherited;
    return joinUpstream([frame.inherited, ...(await Promise.all(needs.map((need) => this.#need(frame, need))))]);
  }

  #need(frame: Frame, need: Need): Promise<Upstream> {
    const { module } = frame;
    switch (need.kind) {
      case 'var':
        return this.#variable(frame, need.name);
      case 'local':
        return this.formula(frame, 'locals', need.name);
      case 'resource':
        return this.#dependency(frame, declared(module.resources, need.name));
      case 'data':
        return this.block(frame, declared(module.data, need.name));
      case 'call':
        return this.inModule(frame, declared(module.modules, need.name), async () => NOTHING);
      case 'output':
        return frame.once(`module.${need.module} ${need.name}`, () =>
          this.inModule(frame, declared(module.modules, need.module), (child) =>
            this.formula(child, 'outputs', need.name),
          ),
        );
      case 'module':
        return this.#wholeModule(frame, declared(module.modules, need.name));
    }
  }

  /** Waits for a block that another one needs. Within a native module it need only have begun. */
  async #dependency(frame: Frame, block: BlockDeclaration): Promise<Upstream> {
    if (!this.#native.startsWithSiblings(block)) return this.block(frame, block);
    this.background.push(this.block(frame, block));
    const { address, upstream, instances, effect } = await this.expansion(frame, block);
    const passed = withEffects(upstream, [effect], []);
    return instances?.size === 0 ? passed : { ...passed, resources: new Set([address]) };
  }

  async allBlocks(frame: Frame): Promise<Upstream> {
    const { data, resources, modules } = frame.module;
    const blocks = [...data.values(), ...resources.values()].map((block) => this.block(frame, block));
    const calls = Array.from(modules.values(), (call) => this.#wholeModule(frame, call));
    return joinUpstream(await Promise.all([...blocks, ...calls]));
  }

  #wholeModule(frame: Frame, call: ModuleCall): Promise<Upstream> {
    return frame.once(`whole module.${call.name}`, () => this.inModule(frame, call, (child) => this.allBlocks(child)));
  }

  scope(frame: Frame, { generated }: Upstream): Scope {
    const { environment, files } = this.#configuration;
    return frame.scope(environment, files.seenBehind(generated, this.#options.applying ?? false));
  }

  formula(frame: Frame, kind: 'locals' | 'outputs', name: string): Promise<Upstream> {
    return frame.once(`${kind} ${name}`, async () => {
      const { term, needs } = declared(frame.module[kind], name);
      const isSensitive = kind === 'outputs' && declared(frame.module.outputs, name).sensitive;
      const upstream = await this.gather(frame, needs);
      frame.setFormula(kind, name, UNKNOWN);
      return this.#tryNode(frame, `${frame.prefix}${kind}.${name}`, upstream, () => {
        frame.setFormula(kind, name, sensitiveIf(isSensitive, evaluateTerm(term, this.scope(frame, upstream))));
      });
    });
  }

  #variable(frame: Frame, name: string): Promise<Upstream> {
    return frame.once(`vars ${name}`, async () => {
      const { caller } = frame;
      if (!caller) {
        frame.vars.set(name, valueOrUnknown(this.#configuration.vars, name));
        return NOTHING;
      }
      const given = caller.call.vars.get(name);
      const upstream = joinUpstream([caller.upstream, await this.gather(caller.frame, given?.needs ?? [])]);
      frame.vars.set(name, UNKNOWN);
      return this.#tryNode(caller.frame, `${frame.prefix}vars.${name}`, upstream, () => {
        const scope = this.scope(caller.frame, upstream);
        frame.vars.set(name, moduleVarValue(caller, name, scope, this.#configuration.root));
      });
    });
  }

  /** Works out the instances of a block or module call, and tells the visitor their keys. */
  expansion(frame: Frame, declaration: BlockDeclaration | ModuleCall): Promise<Expansion> {
    const name = localAddress(declaration);
    return frame.once(`expand ${name}`, async () => {
      const address = frame.prefix + name;
      const needed = await this.gather(frame, declaration.needs);
      const scope = this.scope(frame, needed);
      let instances: Expansion['instances'];
      let rollout: Rollout | undefined;
      const upstream = this.#tryNode(frame, address, needed, () => {
        instances = this.#expand(declaration, scope);
        const term = declaration.rollout;
        if (instances && term) rollout = rolloutOf(address, term, evaluateTerm(term, scope), instances.values());
      });
      this.instances.set(address, instances);
      const blocker = this.#blockerOf(address, upstream);
      if (!instances) {
        if (blocker && upstream === needed && !this.#closed) this.#visitor.skipped?.(address, blocker);
        const field = declaration.forEach ? 'for_each' : 'enabled';
        const reason = `its ${field} is known only after apply`;
        const effect = blocker ? { blocked: blocker } : { pending: true, ...this.#visitor.deferred?.(address, reason) };
        return { address, upstream, scope, instances, effect };
      }
      if (rollout && !blocker) this.rollouts.set(address, rollout);
      const effect = blocker
        ? { blocked: blocker }
        : ((await this.#visitor.expanded?.(address, instances, rollout)) ?? {});
      const blocked = upstream.blocked ?? (blocker ? undefined : effect.blocked);
      return { address, upstream: blocked ? { ...upstream, blocked } : upstream, scope, instances, effect };
    });
  }

  #expand(declaration: Repeatable, scope: Scope): Expansion['instances'] {
    const instances = expand(declaration, scope);
    if (instances === UNKNOWN) return undefined;
    this.#count += instances.length;
    if (this.#count > LIMITS.instances) {
      this.#overflow = { kind: 'too-many-instances' };
      throw new UserError({
        message: `The spec has more than ${LIMITS.instances} instances.`,
        hint: 'Check this for_each, or split the spec into several with their own states.',
        location: declaration.forEach?.location ?? declaration.location,
      });
    }
    return new Map(instances.map((instance) => [instance.key, instance]));
  }

  /** Visits every instance of a block, and gives the frame the block's value. */
  block(frame: Frame, block: BlockDeclaration): Promise<Upstream> {
    return frame.once(`block ${localAddress(block)}`, async () => {
      const expanding = this.expansion(frame, block);
      const together = this.#native.startsWithSiblings(block);
      const expansion = await (together ? this.#native.withSiblings(frame.prefix, expanding) : expanding);
      const { address, upstream, instances } = expansion;
      if (!this.#closed) this.wholeBlocks.add(address);
      // The instances of a rollout or a native module wait for each other, so all of them must be under way.
      const isIndependent = this.#options.applying && !block.rollout && !this.#native.orders(block);
      const visited = await mapConcurrently(
        [...(instances?.values() ?? [])],
        isIndependent ? CHANGES_AT_ONCE : Number.POSITIVE_INFINITY,
        (each) => this.instance(frame, block, expansion, each),
      );
      const values = visited.map(({ value }) => value);
      const value = instances ? valueOfInstances(block, [...instances.keys()], values) : UNKNOWN;
      (block.kind === 'data' ? frame.data : frame.resources).set(block.name, value);
      const passed = withEffects(upstream, [expansion.effect, ...visited], block.generates);
      if (block.kind === 'data') return passed;
      // A block without instances has no record, so its dependents inherit its dependencies instead.
      if (instances?.size === 0) return passed;
      return { ...passed, resources: new Set([address]), deferred: !instances };
    });
  }

  instance(frame: Frame, block: BlockDeclaration, expansion: Expansion, instance: Instance): Promise<Visited> {
    const node = this.node(frame, block, expansion, instance);
    return frame.once(node.address, async () => {
      if (this.#overflow) return { value: UNKNOWN, blocked: this.#overflow };
      const blocker = this.#blockerOf(node.address, node.upstream);
      if (blocker) {
        if (!this.#closed) this.#visitor.skipped?.(node.address, blocker);
        return { value: UNKNOWN, blocked: blocker };
      }
      const leave = block.rollout && this.#visitor.enter?.(node.address);
      try {
        return await this.#native.visit(this.#visitor, node, instance);
      } catch (error) {
        return { value: UNKNOWN, blocked: this.#fail(frame, node.address, error) };
      } finally {
        leave?.();
      }
    });
  }

  /** An instance as a visitor gets it. Nothing is evaluated yet. */
  node(frame: Frame, block: BlockDeclaration, expansion: Expansion, instance: Instance): InstanceNode {
    const address = withKey(expansion.address, instance.key);
    const { prefix } = frame;
    const node: InstanceNode = {
      address,
      block,
      prefix,
      upstream: expansion.upstream,
      evaluate: (manner) => {
        const desired = evaluateResource(block, {
          address,
          prefix,
          scope: withEach(expansion.scope, instance),
          inherited: frame.caller?.defaults ?? this.#configuration.defaults,
          fileDefaults: frame.module.defaults,
          lenient: manner === 'lenient',
        });
        this.#options.conceal(desired);
        const refined = this.#native.refine(node, instance, desired);
        return this.#configuration.isDisposable?.(address) ? unprotected(refined) : refined;
      },
    };
    return node;
  }

  /** Visits every instance of a module call. */
  async inModule(frame: Frame, call: ModuleCall, visit: (child: Frame) => Promise<Upstream>): Promise<Upstream> {
    const { address, upstream, instances, effect } = await this.expansion(frame, call);
    const children = await frame.once(`children ${call.name}`, () => this.#enter(frame, call));
    if (!instances) return { ...withEffects(upstream, [effect], allGenerated(call.module)), deferred: true };
    const visits: Promise<Upstream>[] = [];
    // All are entered before any is visited, so that none can take a turn that is an earlier one's.
    const leaves = call.rollout ? children.map(({ prefix }) => this.#visitor.enter?.(prefix.slice(0, -1))) : [];
    for (const child of children) {
      const leave = leaves[visits.length];
      visits.push(leave ? visit(child).finally(leave) : visit(child));
      if (visits.length % MODULES_PER_TURN === 0) await nextTurn();
    }
    const joined = joinUpstream([withEffects(upstream, [effect], []), ...(await Promise.all(visits))]);
    if (!call.forEach) return joined;
    return { ...joined, resources: new Set(Array.from(joined.resources, (each) => acrossInstances(each, address))) };
  }

  async #enter(frame: Frame, call: ModuleCall): Promise<Frame[]> {
    const expansion = await this.expansion(frame, call);
    if (!expansion.instances) {
      // The apply will need its vars, so a plan for a target must take in what they refer to.
      this.background.push(...Array.from(call.vars.values(), ({ needs }) => this.gather(frame, needs)));
      return [];
    }
    const children = mapValues(expansion.instances, (instance) => this.child(frame, call, expansion, instance));
    frame.children.set(call.name, children);
    return [...children.values()];
  }

  child(frame: Frame, call: ModuleCall, expansion: Expansion, instance: Instance): Frame {
    const address = withKey(expansion.address, instance.key);
    let defaults = frame.caller?.defaults ?? this.#configuration.defaults;
    const upstream = this.#tryNode(frame, address, expansion.upstream, () => {
      defaults = evaluateDefaults(call.defaults, withEach(expansion.scope, instance), frame.prefix, defaults);
    });
    return new Frame(call.module, `${address}.`, { frame, call, instance, defaults, upstream });
  }

  #blockerOf(address: string, { blocked }: Upstream): Blocker | undefined {
    if (isCovered(this.selection.excludes, address)) return { kind: 'excluded', address };
    return blocked ?? (this.#closed ? { kind: 'not-a-target', address } : undefined);
  }

  /** Evaluates a node, and gives its upstream, blocked if it failed. A node that is blocked already may fail quietly. */
  #tryNode(frame: Frame, address: string, upstream: Upstream, evaluate: () => void): Upstream {
    if (this.#overflow) return { ...upstream, blocked: this.#overflow };
    try {
      evaluate();
      return upstream;
    } catch (error) {
      diagnosticsOf(error);
      if (upstream.blocked && !this.#overflow) return upstream;
      return { ...upstream, blocked: this.#fail(frame, address, error) };
    }
  }

  #fail(frame: Frame, address: string, error: unknown): Blocker {
    const diagnostics = diagnosticsAt(this.root.module, frame.prefix.slice(0, -1), error);
    if (!this.#closed) this.#visitor.failed(address, diagnostics);
    return { kind: 'failed', address };
  }
}

function unprotected(desired: Desired): Desired {
  const { prevent_destroy: _, ...settings } = desired.settings;
  return { ...desired, settings, liftsProtection: true };
}
