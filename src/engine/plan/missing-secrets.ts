import { recipeFor } from '../../decide/scripts.ts';
import type { Action } from '../../model/plan.ts';
import { secretReferencesOf } from '../../model/record.ts';
import { own } from '../../model/util/dict.ts';
import { append } from '../../model/util/maps.ts';
import { listSome } from '../../model/util/text.ts';
import type { Run } from '../run.ts';
import type { Planned } from './planned.ts';

const RUN_THE_SPECS_SCRIPTS: readonly Action[] = ['create', 'update', 'replace', 'wait'];

/** Names every unset `env` secret of the certain changes at once. The scripts would find them one run at a time. */
export function warnOfMissingSecrets(
  { machine, observer }: Run,
  { plan, instances, removals, records }: Planned,
): void {
  const users = new Map<string, string[]>();
  for (const { address, action } of plan.changes.filter(({ conditional }) => !conditional)) {
    const [instance, record] = [instances.get(address), records.get(address)];
    const isDeleted = record && (action === 'delete' || action === 'replace');
    const references = [
      RUN_THE_SPECS_SCRIPTS.includes(action) ? instance?.settings : undefined,
      isDeleted ? recipeFor(record, (instance ?? removals.get(address))?.desired).settings : undefined,
    ].flatMap((settings) => (settings ? secretReferencesOf(settings) : []));
    for (const name of new Set(references.flatMap((reference) => ('env' in reference ? reference.env : [])))) {
      if (own(machine.variables, name) === undefined) append(users, name, address);
    }
  }
  if (users.size === 0) return;
  const missing = [...users.keys()].sort().map((name) => `${name} (for ${listSome(users.get(name) ?? [], 3)})`);
  const message = `These variables hold secrets that this apply needs, and are not set: ${missing.join(', ')}.`;
  const hint = 'Export them and run again. The changes that need them will fail.';
  observer.emit({ type: 'warning', diagnostic: { code: 'missing_secret', message, hint } });
}
