// How a walk treats the blocks of a native module. script/native.ts says what that is.
import { UNKNOWN } from '../../model/value.ts';
import type { NativeInstance, NativeModule } from '../../script/native.ts';
import type { Instance } from '../../spec/evaluate/expand.ts';
import type { Frame } from './frame.ts';
import type { InstanceNode, InstanceVisitor, Visited } from './visitor.ts';

export function nativeInstance(address: string, { prefix }: Frame, { each }: Instance): NativeInstance {
  return { address, prefix, value: each?.get('value') ?? UNKNOWN };
}

/** Lets the module choose when in the apply an instance is visited. */
export async function visitInTurn(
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
