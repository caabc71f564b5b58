import { didYouMean } from '../../model/util/suggest.ts';
import { listSome } from '../../model/util/text.ts';

/** What other tools call our keys. A suggestion is made only where our key is allowed. */
const SYNONYMS: readonly (readonly [ours: string, ...theirs: string[]])[] = [
  ['triggers', 'recreate_triggers', 'triggers_replace', 'keepers'],
  ['update_triggers', 'update_trigger'],
  ['secrets', 'sensitive_environment'],
  ['delete', 'destroy'],
  ['environment', 'env', 'input', 'inputs', 'query'],
  ['create', 'command', 'script', 'run'],
  ['read', 'command', 'script', 'run', 'program'],
  ['interpreter', 'shell'],
  ['working_directory', 'working_dir', 'cwd', 'dir'],
  ['depends_on', 'needs'],
  ['enabled', 'if', 'when'],
  ['timeout', 'timeouts'],
  ['rollout', 'serial', 'max_unavailable', 'batch_size'],
  ['ready', 'health_check', 'healthcheck', 'wait', 'wait_for'],
  ['retry', 'retries'],
  ['moved_from', 'moved', 'aliases'],
  ['vars', 'variable', 'variables', 'inputs'],
  ['state', 'backend'],
  ['forget', 'removed'],
  ['identity_file', 'private_key'],
  ['jump', 'bastion_host'],
  ['default', 'value'],
];

const ADVICE: readonly (readonly [theirs: string, ours: string, hint: string])[] = [
  ['lifecycle_commands', 'read', 'Write "create", "read", "update" and "delete" directly under the name.'],
  [
    'lifecycle',
    'create',
    'Write "prevent_destroy", "ignore_changes" and "replace_triggered_by" directly under the name.',
  ],
  ['provisioner', 'create', 'Write the commands as "create" and "delete".'],
  ['count', 'for_each', 'Use "for_each: ${{ range(3) }}" for several, or "enabled" for one or none.'],
  ['create_before_destroy', 'delete_last', 'Use "delete_last: true" with a "for_each" keyed by version.'],
];

/** How to fix a key that is not among `allowed`. */
export function hintForKey(key: string, allowed: readonly string[]): string {
  if (key.includes('\u00A0')) return 'It holds a no-break space (U+00A0). Replace each with a plain space.';
  const advice = ADVICE.find(([theirs, ours]) => theirs === key && allowed.includes(ours));
  if (advice) return advice[2];
  const synonym = SYNONYMS.find(([ours, ...theirs]) => theirs.includes(key) && allowed.includes(ours));
  if (synonym) return `Did you mean "${synonym[0]}"?`;
  const suggestion = didYouMean(key, allowed);
  if (suggestion) return suggestion;
  if (allowed.includes('source')) return 'Values for the module go under "vars".';
  const keys = `The keys allowed here are ${allowed.join(', ')}.`;
  if (allowed.includes('enum')) return `${keys} A map goes under "default".`;
  if (allowed.includes('value')) return `${keys} A map goes under "value".`;
  return allowed.includes('resources') ? `${keys} Keys that start with "x-" are ignored.` : keys;
}

/** How to fix a name that is not among the `candidates`. */
export function hintForName(name: string, candidates: Iterable<string>, otherwise: string): string {
  const all = [...candidates];
  return didYouMean(name, all) ?? (all.length > 0 ? `Choose from: ${listSome(all)}.` : otherwise);
}
