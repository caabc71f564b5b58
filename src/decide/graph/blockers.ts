const WORDING = {
  failed: 'failed',
  skipped: 'was skipped',
  excluded: 'is excluded',
  'not-a-target': 'is not a target',
  'excluded-dependent': 'depends on it and is excluded',
  'undeleted-dependent': 'depends on it and was not deleted',
  'delete-awaited': 'is removed and still awaits its delete',
  'delete-refused': 'is removed and cannot be deleted',
  'deleted-last': 'is deleted last, once all else has succeeded',
  'stopped-rollout': 'stopped the rollout',
  'holds-up-rollout': 'is unfinished and holds up the rollout',
  'too-many-instances': 'the spec has too many instances',
  stopped: 'the run was stopped',
  'earlier-failure': 'something before it failed',
} as const;

/** Why a change cannot go ahead. */
export interface Blocker {
  readonly kind: keyof typeof WORDING;
  /** What stands in the way. Absent if that is the run as a whole. */
  readonly address?: string;
}

/** For example "db failed", or "it is excluded" if `subject` stands in its own way. */
export function describeBlocker({ kind, address }: Blocker, subject: string): string {
  if (address === undefined) return WORDING[kind];
  return `${address === subject ? 'it' : address} ${WORDING[kind]}`;
}
