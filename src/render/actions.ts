import type { Action } from '../model/plan.ts';

export type Tone = 'green' | 'yellow' | 'red' | 'magenta' | 'cyan' | 'dim';

interface ActionStyle {
  readonly symbol: string;
  readonly tone: Tone;
  readonly doing: string;
  readonly done: string;
}

/** In the order in which summaries count them. */
export const ACTIONS: Readonly<Record<Action, ActionStyle>> = {
  create: { symbol: '+', tone: 'green', doing: 'creating', done: 'created' },
  update: { symbol: '~', tone: 'yellow', doing: 'updating', done: 'updated' },
  replace: { symbol: '-/+', tone: 'magenta', doing: 'replacing', done: 'replaced' },
  delete: { symbol: '-', tone: 'red', doing: 'deleting', done: 'deleted' },
  wait: { symbol: '...', tone: 'yellow', doing: 'waiting', done: 'ready' },
  import: { symbol: '<-', tone: 'cyan', doing: 'importing', done: 'imported' },
  move: { symbol: '->', tone: 'cyan', doing: 'moving', done: 'moved' },
  forget: { symbol: '.', tone: 'cyan', doing: 'forgetting', done: 'forgotten' },
  record: { symbol: '=', tone: 'cyan', doing: 'recording', done: 'recorded' },
};

/** Whether an object, or the record of one, is lost. Such an address is never left out of a plan. */
export function isDestructive(action: Action): boolean {
  return action === 'delete' || action === 'replace' || action === 'forget';
}

/** The actions that occur, each with its items. */
export function byAction<T extends { readonly action: Action }>(items: readonly T[]): [Action, T[]][] {
  return (Object.keys(ACTIONS) as Action[])
    .map((action): [Action, T[]] => [action, items.filter((item) => item.action === action)])
    .filter(([, found]) => found.length > 0);
}
