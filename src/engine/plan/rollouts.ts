import { mayBeDeletedAhead } from '../../decide/graph/order.ts';
import { type Deletes, planRollouts, type RolloutPlan, unfinishedIn } from '../../decide/graph/rollout.ts';
import { hasScript } from '../../decide/scripts.ts';
import type { Rollout } from '../../model/rollout.ts';
import { keysWhere } from '../../model/util/maps.ts';
import type { Planned } from './planned.ts';

const NO_ROLLOUTS: RolloutPlan = { ahead: new Set(), forbidden: new Map(), errors: [] };

/** Adds what the rollouts of a spec mean for a plan that is otherwise complete. */
export function withRollouts(planned: Omit<Planned, 'rollouts'>, all: ReadonlyMap<string, Rollout>): Planned {
  const { plan, records, removed } = planned;
  if (all.size === 0 || plan.destroy) return { ...planned, rollouts: NO_ROLLOUTS };
  const rollouts = planRollouts(all, records, deletesOf(planned), unfinishedIn(records, removed));
  return { ...planned, plan: { ...plan, errors: [...plan.errors, ...rollouts.errors] }, rollouts };
}

function deletesOf({ plan, records, instances, removals }: Omit<Planned, 'rollouts'>): Deletes {
  const causes = new Map<string, { certain: boolean; isReplacement: boolean }>();
  for (const address of plan.deferred.flatMap(({ recorded }) => recorded)) {
    causes.set(address, { certain: false, isReplacement: false });
  }
  for (const [address, { action, last }] of removals) {
    if (action === 'delete' && !last) causes.set(address, { certain: true, isReplacement: false });
  }
  for (const [address, { decision }] of instances) {
    if (decision.action === 'replace') causes.set(address, { certain: !decision.conditional, isReplacement: true });
  }
  const takenAlong = keysWhere(instances, ({ decision, desired }, address) => {
    const record = records.get(address);
    return mayBeDeletedAhead(decision) && record !== undefined && hasScript('delete', record, desired);
  });
  return { causes, takenAlong: new Set(takenAlong) };
}
