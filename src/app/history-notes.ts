// Tells the history what a run does.
import type { Records } from '../decide/graph/record-graph.ts';
import type { Observer, RunEvent } from '../model/events.ts';
import type { PastChange, RunHistory } from '../model/history.ts';
import type { Plan } from '../model/plan.ts';
import { sameJson } from '../model/util/json.ts';

/** Passes every event on, and notes each change of the plan as it starts and ends. */
export function notingChanges(observer: Observer, history: RunHistory, plan: Plan): Observer {
  const planned = new Map(plan.changes.map((change) => [change.address, change]));
  const started = new Map<string, PastChange>();
  const describe = ({ address, action }: Pick<PastChange, 'address' | 'action'>): PastChange => {
    const { reasons = ['it was known only during the apply'], movedFrom } = planned.get(address) ?? {};
    return { address, action, reasons, moved_from: movedFrom };
  };
  const note = (event: RunEvent): void => {
    if (event.type === 'change-started') {
      const change = describe(event);
      started.set(event.address, change);
      history.note({ ...change, outcome: 'unfinished' });
    } else if (event.type === 'change-finished') {
      started.delete(event.address);
      history.note(describe(event));
    } else if (event.type === 'change-failed') {
      const change = started.get(event.address);
      if (change) history.note({ ...change, outcome: 'failed' });
    }
  };
  return {
    conceal: (text) => observer.conceal(text),
    emit(event) {
      note(event);
      observer.emit(event);
    },
  };
}

/** For a command that edits records without a plan. */
export function noteDifferences(
  history: RunHistory,
  before: Records,
  after: Records,
  reasonsFor: (address: string) => readonly string[],
): void {
  for (const address of new Set([...before.keys(), ...after.keys()])) {
    if (sameJson(before.get(address), after.get(address))) continue;
    history.note({ address, action: after.has(address) ? 'record' : 'forget', reasons: reasonsFor(address) });
  }
}
