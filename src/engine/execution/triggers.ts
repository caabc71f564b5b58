import { type Cause, certainly, type Facts, possibly } from '../../decide/facts.ts';
import { own } from '../../model/dict.ts';
import type { InstanceRecord } from '../../model/record.ts';
import type { Step } from '../walk/visitor.ts';

/** Where each block stands, for `*_triggered_by`. */
export interface Revisions {
  /** The highest revision on record. */
  readonly current: ReadonlyMap<string, number>;
  /** In a plan: the blocks that will get a new one, and whether that is certain. */
  readonly coming?: ReadonlyMap<string, boolean>;
}

export type GraphFacts = Pick<Facts, 'links' | 'replaceTriggers' | 'updateTriggers'>;

export function graphFacts(
  { block, prefix, upstream }: Step,
  record: InstanceRecord | undefined,
  revisions: Revisions,
): GraphFacts {
  const causes = (names: readonly string[]): Cause[] =>
    names.flatMap((name) => {
      const source = prefix + name;
      const seen = own(record?.seen_revisions ?? {}, source);
      if (seen === undefined) return [];
      if ((revisions.current.get(source) ?? 0) > seen) return certainly(`triggered by ${source}, which has changed`);
      const isCertain = revisions.coming?.get(source);
      if (isCertain === undefined) return [];
      return isCertain ? certainly(`triggered by ${source}`) : possibly(`triggered by ${source}, which may change`);
    });
  const sources = [...block.replaceTriggeredBy, ...block.updateTriggeredBy].map((name) => prefix + name);
  return {
    links: {
      dependencies: upstream.deferred && record ? record.dependencies : [...upstream.resources].sort(),
      revisions: Object.fromEntries(sources.map((source) => [source, revisions.current.get(source) ?? 0])),
    },
    replaceTriggers: causes(block.replaceTriggeredBy),
    updateTriggers: causes(block.updateTriggeredBy),
  };
}
