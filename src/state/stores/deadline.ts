import { formatDuration } from '../../model/util/duration.ts';

/** Rejects if `party` has not answered in time. `cancel` then gets the error, and should stop the work. */
export function withDeadline<T>(
  answer: Promise<T>,
  ms: number,
  party: string,
  cancel?: (error: Error) => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      const error = new Error(`${party} did not answer within ${formatDuration(ms)}`);
      reject(error);
      cancel?.(error);
    }, ms);
    answer.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
