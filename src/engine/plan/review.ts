import type { PlanToReview } from '../../script/native.ts';
import { specCall } from '../execution/calls.ts';
import type { ScriptExecutor } from '../execution/executor.ts';
import type { ConcurrencyLimiter } from '../execution/limiter.ts';
import type { Run } from '../run.ts';
import type { Planned } from './planned.ts';

/** Adds a native module's warnings and errors. Without `execution`, the module asks nothing of the outside world. */
export async function reviewed<T extends Pick<Planned, 'plan' | 'records'>>(
  { configuration: { native } }: Run,
  planned: T,
  execution: { limiter: ConcurrencyLimiter; executor: ScriptExecutor } | undefined,
): Promise<T> {
  if (!native) return planned;
  const { plan, records } = planned;
  const withJob: PlanToReview['withJob'] =
    execution &&
    ((desired, use) =>
      execution.limiter.run(undefined, async () =>
        use((await execution.executor.prepare(specCall('create', '', desired))).job),
      ));
  const { warnings, errors } = await native.review({ plan, records, withJob });
  return {
    ...planned,
    plan: { ...plan, warnings: [...plan.warnings, ...warnings], errors: [...plan.errors, ...errors] },
  };
}
