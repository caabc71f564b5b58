import { named } from './build.ts';
import { STRING } from './types.ts';

/** Expressions have no clock, so `timestamp()` and `uuid()` read a data source with this name. */
export const RUN_SOURCE = 'current_run';
export const RUN_TIME = named(`data.${RUN_SOURCE}.outputs.time`, STRING);
export const RUN_ID = named(`data.${RUN_SOURCE}.outputs.id`, STRING);

export const RUN_SCRIPT = `echo "time=$(date -u +%Y-%m-%dT%H:%M:%SZ)" >&3
echo "id=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')" >&3
`;

/** Stands for the time while objects are adopted. No real run has it, so the first plan sees a new time. */
export const TIME_OF_ADOPTION = '0001-01-01T00:00:00Z';
