import { reconcile } from '../../app/reconcile.ts';
import type { Handler } from '../context.ts';

export const reconcileCommand: Handler = async (context) => {
  const { options, view, kill } = context;
  const outcome = await reconcile(context, {
    ...options,
    everyMs: options.every ?? 0,
    onStart: () => view.nextRun(),
    onErrors: (errors) => view.errors(errors),
    onEnd: (round) => view.round(round),
  });
  // To be stopped is how it is meant to end, unless scripts had to be cut off.
  if (context.stop.aborted) return kill?.aborted ? 1 : 0;
  return outcome === 'failed' || outcome === 'error' ? 1 : 0;
};
