import type { Desired } from '../model/desired.ts';
import type { InstanceRecord, Status } from '../model/record.ts';
import { isDeleted, isHalfDeleted } from './conclude.ts';
import { type Drift, describeDrift, driftOf } from './drift.ts';
import { expiryOf, lacksClock } from './expiry.ts';
import { type Cause, certainly, type Facts, possibly, type Reading } from './facts.ts';
import { hostCauses, inputCauses, keepIgnored } from './inputs.ts';
import { differences, restate } from './records.ts';
import { helperCauses, isEdited, isSameRead, recipeFor, updaterOf } from './scripts.ts';

/** From weakest to strongest. An apply may do the planned action or a weaker one. */
const STRENGTH = ['none', 'record', 'wait', 'import', 'update', 'create', 'replace'] as const;
type Verdict = (typeof STRENGTH)[number];

export interface Decision {
  /** `refuse`: its create failed, yet `read` finds an object that may be someone else's. */
  readonly action: Verdict | 'refuse';
  /** The action is the strongest possible, and the apply decides again once it knows more. */
  readonly conditional: boolean;
  readonly reasons: readonly string[];
  readonly drift?: Drift;
  /** True if the create keeps the id and outputs of an earlier attempt. */
  readonly resumes?: true;
  /** True if the object that `read` found is put on record first. */
  readonly adopts?: true;
  /** True if only a `read` during the apply could call for this replacement. */
  readonly awaitsRead?: true;
  /** True if the new `read` must find the object before it is recorded. */
  readonly triesRead?: boolean;
}

/** Whether an apply may take this action. It may always `record`, which touches no object. */
export function isWithinPlan(action: Decision['action'], planned: Decision['action']): boolean {
  return action === 'record' || STRENGTH.indexOf(action as Verdict) <= STRENGTH.indexOf(planned as Verdict);
}

/** Whether it changes an object. */
export function runsScripts({ action }: Decision): boolean {
  return action === 'create' || action === 'update' || action === 'replace';
}

/** Whether its dependents must wait for the apply to learn what it gives. */
export function isPending(decision: Decision): boolean {
  return (
    runsScripts(decision) || decision.action === 'import' || decision.action === 'wait' || decision.triesRead === true
  );
}

/** Whether an object on record gives way to a new one, which may take its dependents' objects with it. */
export function isRemade({ action, adopts }: Decision, record: InstanceRecord | undefined): boolean {
  return action === 'replace' || (action === 'create' && record !== undefined && !adopts);
}

/** `--delete-failed` treats a failed instance as tainted. */
export function statusOf(record: InstanceRecord, deleteFailed: boolean): Status {
  return deleteFailed && record.status === 'failed' ? 'tainted' : record.status;
}

/** The decision table for an instance that is in the spec. Plan and apply both decide here. */
export function decide(desired: Desired, record: InstanceRecord | undefined, facts: Facts): Decision {
  if (!record) return createOrImport(desired, facts, 'not on record');
  const status = statusOf(record, facts.deleteFailed);
  if (status === 'failed') return decideFailed(desired, record, facts);
  if (status === 'tainted') return decideTainted(desired, record, facts);
  if (facts.reading?.answer === 'gone') return createOrImport(desired, facts, 'read says it is gone');
  return decideExisting(desired, record, facts);
}

function createOrImport(desired: Desired, { found, readLater }: Facts, reason: string): Decision {
  if (readLater) return { action: 'create', conditional: true, reasons: [reason, readLater] };
  if (!found) return certain('create', [reason]);
  if (found.answer === 'gone') return certain('create', [reason, 'read finds nothing to import']);
  if (found.answer === 'present') {
    const decision = desired.updateAfterImport
      ? certain('update', ['it is imported, and has update_after_import'])
      : certain('import', ['read finds it', 'it is taken as it is, and not updated']);
    return { ...decision, adopts: true };
  }
  const action = updaterOf(desired) ? 'update' : 'replace';
  return { ...certain(action, ['it is imported, and read says it is stale']), adopts: true };
}

function decideFailed(desired: Desired, record: InstanceRecord, facts: Facts): Decision {
  const cause = record.cause ?? 'its create failed';
  if (!facts.readLater && exists(facts.reading)) return certain('refuse', [cause]);
  const decision = createOrImport(desired, facts, cause);
  if (decision.adopts) return decision;
  const mayLeaveOne = !facts.reading && changesSince(desired, record, facts).length > 0;
  const caveat = 'its inputs differ now, and whatever that attempt made stays unless you pass --delete-failed';
  return { ...decision, reasons: [...decision.reasons, ...(mayLeaveOne ? [caveat] : [])], resumes: true };
}

function decideTainted(desired: Desired, record: InstanceRecord, facts: Facts): Decision {
  if (isDeleted(record)) return certain('create', [record.cause ?? '']);
  const cause = `tainted: ${record.cause ?? 'it may be half made'}`;
  // A create, however safe to repeat, cannot mend what a delete has half removed.
  if (!desired.settings.idempotent || isHalfDeleted(record)) return certain('replace', [cause]);
  const changes = changesSince(keepIgnored(desired, record), record, facts);
  if (changes.length === 0) return { ...certain('create', [cause]), resumes: true };
  return { action: 'replace', conditional: !changes.some(isCertain), reasons: [cause, ...reasonsOf(changes)] };
}

function changesSince(desired: Desired, record: InstanceRecord, facts: Facts): Cause[] {
  return [...replacingChanges(desired, record, facts), ...updatingChanges(desired, record, facts)];
}

function replacingChanges(desired: Desired, record: InstanceRecord, facts: Facts): Cause[] {
  return [
    ...facts.replaceTriggers,
    ...inputCauses(desired, record, ['triggers']),
    ...hostCauses(desired, record),
    ...(desired.replacingChanges?.(record) ?? []),
  ];
}

function updatingChanges(desired: Desired, record: InstanceRecord, facts: Facts): Cause[] {
  const causes = inputCauses(desired, record, ['environment', 'files', 'assets', 'watch', 'update_triggers']);
  if (facts.reading?.answer === 'stale') causes.push(certainly('read says it is stale'));
  return [...causes, ...facts.updateTriggers];
}

function decideExisting(asWritten: Desired, record: InstanceRecord, facts: Facts): Decision {
  const desired = keepIgnored(asWritten, record);
  const drift = driftOf(record, desired, facts.reading);
  const { replacing, updating } = causesFor(desired, record, facts, drift);
  const reasons = reasonsOf([...replacing, ...updating]);
  if (replacing.some(isCertain)) return { ...certain('replace', reasonsOf(replacing)), drift };
  const unready = record.status === 'waiting' ? [record.cause ?? 'it is not ready'] : [];
  reasons.push(...unready);
  if (facts.readLater) reasons.push(facts.readLater);
  if (replacing.length > 0) return { action: 'replace', conditional: true, reasons, drift };
  if (facts.readLater) return { ...decideUnread(desired, updating, reasons), drift };
  if (updating.length > 0) return { action: 'update', conditional: !updating.some(isCertain), reasons, drift };
  const kept = decideRecord(desired, record, facts, drift);
  if (unready.length === 0) return kept;
  return { ...kept, action: 'wait', conditional: false, reasons: [...unready, ...kept.reasons] };
}

/** The `read` is put off until the apply, so the plan shows the strongest action that it could call for. */
function decideUnread(desired: Desired, updating: readonly Cause[], known: readonly string[]): Decision {
  const replacesIf = updaterOf(desired) ? desired.replaceOn.includes('drift') && 'has drifted' : 'is stale';
  const replaced = replacesIf ? `replaced if it ${replacesIf}, ` : '';
  const updated = updating.some(isCertain) ? 'updated' : 'updated if need be';
  const otherwise = updating.length > 0 ? updated : 'left as it is';
  const reasons = [...known, `it is then made again if it is gone, ${replaced}and otherwise ${otherwise}`];
  if (replacesIf) return { action: 'replace', conditional: true, reasons, awaitsRead: true };
  return { action: 'create', conditional: true, reasons };
}

/** The object needs no change, but its record may. */
function decideRecord(desired: Desired, record: InstanceRecord, facts: Facts, drift: Drift | undefined): Decision {
  const restated = restate(record, desired, facts.links, facts.reading);
  const differing = differences(record, restated).map(certainly);
  if (lacksClock(desired, record)) differing.push(certainly('expires_after starts counting'));
  differing.push(...desired.unknownSettings.map((name) => possibly(`${name.replace(/_ms$/, '')} may change`)));
  if (differing.length === 0) return { ...certain('none', []), drift };
  const triesRead =
    restated.scripts.read !== undefined && !isSameRead(restated, record) && !recipeFor(record, desired).fromSpec;
  return { action: 'record', conditional: !differing.some(isCertain), reasons: reasonsOf(differing), drift, triesRead };
}

function causesFor(
  desired: Desired,
  record: InstanceRecord,
  facts: Facts,
  drift: Drift | undefined,
): { replacing: Cause[]; updating: Cause[] } {
  const updater = updaterOf(desired);
  const replacing = replacingChanges(desired, record, facts);
  const updating: Cause[] = [];
  const changes = updatingChanges(desired, record, facts);
  if (expiryOf(desired, record, facts.now) === 'expired') changes.push(certainly('it has expired'));
  if (updater) updating.push(...changes);
  else replacing.push(...changes.map((cause) => ({ ...cause, reason: `${cause.reason}, and it has no update` })));

  if (record.status === 'updating' && updater) updating.push(certainly(record.cause ?? 'its update did not finish'));
  if (drift) {
    const reason = describeDrift(drift, recipeFor(record, desired).settings.sensitive === true);
    if (desired.replaceOn.includes('drift')) replacing.push(certainly(`${reason} (replace_on)`));
    else if (updater || desired.always) updating.push(certainly(reason));
  }
  for (const name of ['create', 'update'] as const) {
    if (!isEdited(name, desired, record)) continue;
    if (desired.replaceOn.includes('scripts')) replacing.push(certainly(`the ${name} script changed (replace_on)`));
    else if (name === updater) updating.push(certainly(`the ${name} script changed`));
  }
  if (updater) updating.push(...helperCauses(desired, record));
  if (facts.forcesUpdate) updating.push(certainly('--update asks for it'));
  if (desired.always) updating.push(certainly('it runs always'));
  return { replacing, updating };
}

function exists(reading: Reading | undefined): boolean {
  return reading !== undefined && reading.answer !== 'gone';
}

function certain(action: Decision['action'], reasons: readonly string[]): Decision {
  return { action, conditional: false, reasons };
}

function isCertain(cause: Cause): boolean {
  return cause.certain;
}

function reasonsOf(causes: readonly Cause[]): string[] {
  return causes.map((cause) => cause.reason);
}
