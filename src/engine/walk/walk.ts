import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Scope } from '../../expr/expression.ts';
import { withKey } from '../../model/address.ts';
import { diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import { LIMITS } from '../../model/limits.ts';
import { sensitiveIf, UNKNOWN } from '../../model/value.ts';
import type { BlockDeclaration, ModuleCall, Need, Repeatable } from '../../spec/declarations.ts';
import { evaluateDefaults } from '../../spec/evaluate/defaults.ts';
import { expand, type Instance, withEach } from '../../spec/evaluate/expand.ts';
import { evaluateResource } from '../../spec/evaluate/resource.ts';
import { evaluateTerm } from '../../spec/evaluate/terms.ts';
import { acceptVar } from '../../spec/evaluate/var-value.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { withCalls } from './calls.ts';
import { Frame, valueOfInstances } from './frame.ts';
import { allGenerated, declared, localAddress } from './lookup.ts';
import { EVERYTHING, isCovered, type Selection } from './selection.ts';
import { type Effect, joinUpstream, NOTHING, type Upstream, withEffects } from './upstream.ts';
import type { Settled, Settler, Step } from './visitor.ts';

export interface WalkOptions {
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
  /** Concerns its dependents, not its own instances. */
  readonly effect: Effect;
}

/** Module instances entered in one turn of the event loop, so that the count of instances keeps up with them. */
const MODULES_PER_TURN = 16;

/**
 * Settles the nodes of a spec on demand, each once and each after all that it needs. Plan and apply
 * differ only in their settler. The spec has no cycle, so no node can wait on itself.
 */
export class Walk {
  readonly root: Frame;
  readonly selection: Selection;
  /** The instances of each block and module call reached so far, by its address. */
  readonly instances = new Map<string, Expansion['instances']>();
  /** The blocks that were wanted as a whole. */
  readonly wholeBlocks = new Set<string>();
  /** Work that no node waits on. */
  readonly background: Promise<unknown>[] = [];
  readonly #configuration: Configuration;
  readonly #settler: Settler;
  readonly #applying: boolean;
  #closed = false;
  #count = 0;
  /** Set once the count has passed the limit. Nothing more is evaluated then. */
  #overflow: string | undefined;

  constructor(configuration: Configuration, settler: Settler, options: WalkOptions = {}) {
    this.root = new Frame(configuration.spec.root, '');
    this.selection = options.selection ?? EVERYTHING;
    this.#configuration = configuration;
    this.#settler = settler;
    this.#applying = options.applying ?? false;
  }

  /** From now on instances are only counted: the settler hears nothing of them. */
  close(): void {
    this.#closed = true;
  }

  async gather(frame: Frame, needs: readonly Need[]): Promise<Upstream> {
    if (needs.length === 0) return frame.inherited;
    return joinUpstream([frame.inherited, ...(await Promise.all(needs.map((need) => this.need(frame, need))))]);
  }

  need(frame: Frame, need: Need): Promise<Upstream> {
    const { module } = frame;
    switch (need.kind) {
      case 'var':
        return this.#variable(frame, need.name);
      case 'local':
        return this.formula(frame, 'locals', need.name);
      case 'resource':
        return this.block(frame, declared(module.resources, need.name));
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
    return frame.scope(environment, files.seenBehind(generated, this.#applying));
  }

  formula(frame: Frame, kind: 'locals' | 'outputs', name: string): Promise<Upstream> {
    return frame.once(`${kind} ${name}`, async () => {
      const { term, needs } = declared(frame.module[kind], name);
      const isSensitive = kind === 'outputs' && declared(frame.module.outputs, name).sensitive;
      const upstream = await this.gather(frame, needs);
      frame[kind].set(name, UNKNOWN);
      return this.#attempt(frame, `${frame.prefix}${kind}.${name}`, upstream, () => {
        frame[kind].set(name, sensitiveIf(isSensitive, evaluateTerm(term, this.scope(frame, upstream))));
      });
    });
  }

  #variable(frame: Frame, name: string): Promise<Upstream> {
    return frame.once(`vars ${name}`, async () => {
      const { caller } = frame;
      if (!caller) {
        const { vars } = this.#configuration;
        frame.vars.set(name, vars.has(name) ? (vars.get(name) ?? null) : UNKNOWN);
        return NOTHING;
      }
      const given = caller.call.vars.get(name);
      const upstream = joinUpstream([caller.upstream, await this.gather(caller.frame, given?.needs ?? [])]);
      frame.vars.set(name, UNKNOWN);
      return this.#attempt(caller.frame, `${frame.prefix}vars.${name}`, upstream, () => {
        const value = given && evaluateTerm(given.term, withEach(this.scope(caller.frame, upstream), caller.instance));
        const location = given?.term.location ?? caller.call.location;
        frame.vars.set(name, acceptVar(declared(frame.module.vars, name), value, location));
      });
    });
  }

  expansion(frame: Frame, declaration: BlockDeclaration | ModuleCall): Promise<Expansion> {
    const name = localAddress(declaration);
    return frame.once(`expand ${name}`, async () => {
      const address = frame.prefix + name;
      const needed = await this.gather(frame, declaration.needs);
      const scope = this.scope(frame, needed);
      let instances: Expansion['instances'];
      const upstream = this.#attempt(frame, address, needed, () => {
        instances = this.#expand(declaration, scope);
      });
      this.instances.set(address, instances);
      const held = this.#hold(address, upstream);
      if (!instances) {
        if (held && upstream === needed && !this.#closed) this.#settler.skipped?.(address, held.reason);
        const field = declaration.forEach ? 'for_each' : 'enabled';
        const effect = held ?? {
          pending: true,
          ...this.#settler.deferred?.(address, `its ${field} is known only after apply`),
        };
        return { address, upstream, scope, instances, effect };
      }
      const effect = held ?? (await this.#settler.expanded?.(address, instances)) ?? {};
      const blocked = upstream.blocked ?? (held ? undefined : effect.blocked);
      return { address, upstream: blocked ? { ...upstream, blocked } : upstream, scope, instances, effect };
    });
  }

  #expand(declaration: Repeatable, scope: Scope): Expansion['instances'] {
    const instances = expand(declaration, scope);
    if (instances === UNKNOWN) return undefined;
    this.#count += instances.length;
    if (this.#count > LIMITS.instances) {
      this.#overflow = 'the spec has too many instances';
      throw new UserError({
        message: `The spec has more than ${LIMITS.instances} instances.`,
        hint: 'Check this for_each, or split the spec into several with their own states.',
        location: declaration.forEach?.location ?? declaration.location,
      });
    }
    return new Map(instances.map((instance) => [instance.key, instance]));
  }

  block(frame: Frame, block: BlockDeclaration): Promise<Upstream> {
    return frame.once(`block ${localAddress(block)}`, async () => {
      const expansion = await this.expansion(frame, block);
      const { address, upstream, instances } = expansion;
      if (!this.#closed) this.wholeBlocks.add(address);
      const settled = await Promise.all(
        Array.from(instances?.values() ?? [], (each) => this.instance(frame, block, expansion, each)),
      );
      const values = settled.map(({ value }) => value);
      const value = instances ? valueOfInstances(block, [...instances.keys()], values) : UNKNOWN;
      (block.kind === 'data' ? frame.data : frame.resources).set(block.name, value);
      const passed = withEffects(upstream, [expansion.effect, ...settled], block.generates);
      if (block.kind === 'data') return passed;
      // A block without instances is looked through, so that the order on record stays whole.
      if (instances?.size === 0) return passed;
      return { ...passed, resources: new Set([address]), deferred: !instances };
    });
  }

  instance(frame: Frame, block: BlockDeclaration, expansion: Expansion, instance: Instance): Promise<Settled> {
    const step = this.step(frame, block, expansion, instance);
    return frame.once(step.address, async () => {
      if (this.#overflow) return { value: UNKNOWN, blocked: this.#overflow };
      const held = this.#hold(step.address, step.upstream);
      if (held) {
        if (!this.#closed) this.#settler.skipped?.(step.address, held.reason);
        return { value: UNKNOWN, blocked: held.blocked };
      }
      try {
        return await this.#settler.settle(step);
      } catch (error) {
        return { value: UNKNOWN, blocked: this.#fail(frame, step.address, error) };
      }
    });
  }

  step(frame: Frame, block: BlockDeclaration, expansion: Expansion, instance: Instance): Step {
    const address = withKey(expansion.address, instance.key);
    const { prefix } = frame;
    return {
      address,
      block,
      prefix,
      upstream: expansion.upstream,
      desire: (manner) =>
        evaluateResource(block, {
          address,
          prefix,
          scope: withEach(expansion.scope, instance),
          inherited: frame.caller?.defaults,
          fileDefaults: frame.module.defaults,
          lenient: manner === 'lenient',
        }),
    };
  }

  /** Visits every instance of a module call. */
  async inModule(frame: Frame, call: ModuleCall, visit: (child: Frame) => Promise<Upstream>): Promise<Upstream> {
    const { upstream, instances, effect } = await this.expansion(frame, call);
    const children = await frame.once(`children ${call.name}`, () => this.#enter(frame, call));
    if (!instances) return { ...withEffects(upstream, [effect], allGenerated(call.module)), deferred: true };
    const visits: Promise<Upstream>[] = [];
    for (const child of children) {
      visits.push(visit(child));
      if (visits.length % MODULES_PER_TURN === 0) await nextTurn();
    }
    return joinUpstream([withEffects(upstream, [effect], []), ...(await Promise.all(visits))]);
  }

  async #enter(frame: Frame, call: ModuleCall): Promise<Frame[]> {
    const expansion = await this.expansion(frame, call);
    if (!expansion.instances) {
      // The apply will need its vars, so a plan for a target must take in what they refer to.
      this.background.push(...Array.from(call.vars.values(), ({ needs }) => this.gather(frame, needs)));
      return [];
    }
    const children = Array.from(
      expansion.instances,
      ([key, each]) => [key, this.child(frame, call, expansion, each)] as const,
    );
    frame.children.set(call.name, new Map(children));
    return children.map(([, child]) => child);
  }

  child(frame: Frame, call: ModuleCall, expansion: Expansion, instance: Instance): Frame {
    const address = withKey(expansion.address, instance.key);
    let defaults = frame.caller?.defaults;
    const upstream = this.#attempt(frame, address, expansion.upstream, () => {
      defaults = evaluateDefaults(call.defaults, withEach(expansion.scope, instance), frame.prefix, defaults);
    });
    return new Frame(call.module, `${address}.`, { frame, call, instance, defaults, upstream });
  }

  /** Why something is not to be settled: its own reason, and the one for its dependents. */
  #hold(address: string, { blocked }: Upstream): { reason: string; blocked: string } | undefined {
    if (isCovered(this.selection.excludes, address)) {
      return { reason: 'it is excluded', blocked: `${address} is excluded` };
    }
    if (blocked) return { reason: blocked, blocked };
    return this.#closed ? { reason: 'it is not a target', blocked: `${address} is not a target` } : undefined;
  }

  /** A blocked node is still evaluated, for what can be known without what blocks it. */
  #attempt(frame: Frame, address: string, upstream: Upstream, evaluate: () => void): Upstream {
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

  #fail(frame: Frame, address: string, error: unknown): string {
    const diagnostics = diagnosticsOf(error).map((diagnostic) =>
      withCalls(this.root.module, frame.prefix.slice(0, -1), diagnostic),
    );
    if (!this.#closed) this.#settler.failed(address, diagnostics);
    return `${address} failed`;
  }
}
