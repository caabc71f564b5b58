// `replace_triggered_by` and `update_triggered_by`. Each create or update gives its instance a higher revision,
// and a trigger fires when its source has a higher one than the record has seen.

import type { InstanceRecord } from '../../model/record.ts';
import { own } from '../../model/util/dict.ts';
import { type Cause, certainly, type Facts, possibly } from '../facts.ts';
import { asRecorded } from './dependencies.ts';

export interface Revisions {
  /** The highest revision on record in each block. */
  readonly current: ReadonlyMap<string, number>;
  /** In a plan: the blocks that will get a new one, and whether that is certain. */
  readonly coming?: ReadonlyMap<string, boolean>;
}

/** Where an instance stands in the spec's graph. The names in `block` start from the module `prefix`. */
interface Position {
  readonly prefix: string;
  readonly block: Record<'replaceTriggeredBy' | 'updateTriggeredBy', readonly string[]>;
  readonly upstream: { readonly resources: ReadonlySet<string>; readonly deferred: boolean };
}

export type GraphFacts = Pick<Facts, 'links' | 'replaceTriggers' | 'updateTriggers'>;

export function graphFacts(
  { block, prefix, upstream }: Position,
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
      dependencies: upstream.deferred && record ? record.dependencies : asRecorded(upstream.resources),
      revisions: Object.fromEntries(sources.map((source) => [source, revisions.current.get(source) ?? 0])),
    },
    replaceTriggers: causes(block.replaceTriggeredBy),
    updateTriggers: causes(block.updateTriggeredBy),
  };
}
