import type { Blocker } from '../../decide/graph/blockers.ts';

/** What a node inherits from everything that it waits on. */
export interface Upstream {
  /** The resource blocks that it uses, directly or by way of locals, data sources, vars and outputs. */
  readonly resources: ReadonlySet<string>;
  /** `resources` is incomplete, because a deferred block or module lies in between. */
  readonly deferred: boolean;
  /** Something has a pending change. */
  readonly pending: boolean;
  /** Something on record is to be replaced or made again. */
  readonly remade: boolean;
  /** Paths that a pending change generates. */
  readonly generated: ReadonlySet<string>;
  /** Why the node cannot go ahead. */
  readonly blocked: Blocker | undefined;
}

const NONE: ReadonlySet<string> = new Set();

export const NOTHING: Upstream = {
  resources: NONE,
  deferred: false,
  pending: false,
  remade: false,
  generated: NONE,
  blocked: undefined,
};

export function joinUpstream(all: readonly Upstream[]): Upstream {
  const parts = all.filter((part) => part !== NOTHING);
  if (parts.length <= 1) return parts[0] ?? NOTHING;
  return {
    resources: union(parts.map((part) => part.resources)),
    deferred: parts.some((part) => part.deferred),
    pending: parts.some((part) => part.pending),
    remade: parts.some((part) => part.remade),
    generated: union(parts.map((part) => part.generated)),
    blocked: parts.find((part) => part.blocked !== undefined)?.blocked,
  };
}

function union(all: readonly ReadonlySet<string>[]): ReadonlySet<string> {
  const sets = [...new Set(all)].filter((set) => set.size > 0);
  return sets.length <= 1 ? (sets[0] ?? NONE) : new Set(sets.flatMap((set) => [...set]));
}

/** What an instance or an expansion means for those that depend on it. */
export type Effect = Partial<Pick<Upstream, 'pending' | 'remade' | 'blocked'>>;

export function withEffects(upstream: Upstream, effects: readonly Effect[], generates: readonly string[]): Upstream {
  const pending = effects.some((effect) => effect.pending);
  return {
    ...upstream,
    pending: upstream.pending || pending,
    remade: upstream.remade || effects.some((effect) => effect.remade),
    generated: pending && generates.length > 0 ? union([upstream.generated, new Set(generates)]) : upstream.generated,
    blocked: upstream.blocked ?? effects.find((effect) => effect.blocked)?.blocked,
  };
}
