// The rules under "Order" in docs/planning.md that change what a plan says.

import type { InstanceRecord } from '../../model/record.ts';
import { keysWhere } from '../../model/util/maps.ts';
import type { Decision } from '../decide.ts';
import { RecordGraph, type Records } from './record-graph.ts';
import type { Removal } from './removal.ts';

/** Rule 1: whether a removed instance is deleted before the rest is applied, along with whatever lives in it. */
export function isDeletedFirst(record: InstanceRecord | undefined): boolean {
  return record?.scripts.delete !== undefined && !record.settings.delete_last;
}

/** Rule 3: whether it is deleted before its own turn if something that it depends on is deleted. */
export function mayBeDeletedAhead({ action, awaitsRead, adopts }: Decision): boolean {
  return action === 'replace' && !awaitsRead && !adopts;
}

/** Rule 3: a conditional replacement becomes certain once `dependency` is sure to be deleted. */
export function aheadOf(dependency: string, decision: Decision): Decision {
  if (!decision.conditional || !mayBeDeletedAhead(decision)) return decision;
  const reasons = [...decision.reasons, `it is deleted before ${dependency}, which it depends on`];
  return { ...decision, conditional: false, reasons };
}

/** Rule 4: what a `delete_last` instance depends on goes last too. */
export function spreadDeleteLast(removals: Map<string, Removal>, records: Records): void {
  const last = keysWhere(removals, (removal) => removal.last && removal.action === 'delete');
  if (last.length === 0) return;
  for (const address of new RecordGraph(records).allDependencies(last).keys()) {
    const removal = removals.get(address);
    if (removal) removals.set(address, { ...removal, last: true });
  }
}
