// How a walk treats the blocks of a native module. script/native.ts says what that is.
import type { Desired } from '../../model/desired.ts';
import { append } from '../../model/util/maps.ts';
import { UNKNOWN } from '../../model/value.ts';
import type { NativeInstance, NativeModule } from '../../script/native.ts';
import type { BlockDeclaration } from '../../spec/declarations.ts';
import type { Instance } from '../../spec/evaluate/expand.ts';
import type { InstanceNode, InstanceVisitor, Visited } from './visitor.ts';

interface WalkKind {
  readonly applying: boolean;
  readonly hasExcludes: boolean;
}

export class NativeBlocks {
  readonly #module: NativeModule | undefined;
  readonly #walk: WalkKind;
  /** The expansions of the blocks of each module instance, by its prefix. */
  readonly #expansions = new Map<string, Promise<unknown>[]>();

  constructor(module: NativeModule | undefined, walk: WalkKind) {
    this.#module = module;
    this.#walk = walk;
  }

  /** Whether the module chooses when this block's instances are visited. In a plan it does not. */
  orders(block: BlockDeclaration): boolean {
    return this.#walk.applying && this.#moduleOf(block) !== undefined;
  }

  /**
   * Whether the block starts together with the others of its module, which then orders all their instances.
   * Not with `--exclude`: an excluded instance must hold back every later block, as it does in the plan.
   */
  startsWithSiblings(block: BlockDeclaration): boolean {
    return this.orders(block) && !this.#walk.hasExcludes;
  }

  /** Waits until all the blocks of this module instance are expanded, since the module needs them all to order them. */
  async withSiblings<T>(prefix: string, expanding: Promise<T>): Promise<T> {
    append(this.#expansions, prefix, expanding);
    const expansion = await expanding;
    await Promise.all(this.#expansions.get(prefix) ?? []);
    return expansion;
  }

  refine(node: InstanceNode, instance: Instance, desired: Desired): Desired {
    return this.#moduleOf(node.block)?.refine(nativeInstance(node, instance), desired) ?? desired;
  }

  /** Visits an instance at once, or in its turn if the module orders its block. */
  visit(visitor: InstanceVisitor, node: InstanceNode, instance: Instance): Visited | Promise<Visited> {
    if (!this.#module || !this.orders(node.block)) return visitor.visit(node);
    return visitInTurn(this.#module, nativeInstance(node, instance), visitor, node);
  }

  #moduleOf({ location }: BlockDeclaration): NativeModule | undefined {
    return this.#module?.source === location.file.name ? this.#module : undefined;
  }
}

function nativeInstance({ address, prefix }: InstanceNode, { each }: Instance): NativeInstance {
  return { address, prefix, value: each?.get('value') ?? UNKNOWN };
}

async function visitInTurn(
  native: NativeModule,
  instance: NativeInstance,
  visitor: InstanceVisitor,
  node: InstanceNode,
): Promise<Visited> {
  const outcome = await native.inTurn(instance, async () => visitor.visit(node));
  if ('value' in outcome) return outcome;
  visitor.skipped?.(node.address, outcome);
  return { value: UNKNOWN, blocked: outcome };
}
