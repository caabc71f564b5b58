// Where to send someone whose habits come from Terraform and its kin.

const NO_SET_UP = 'shellform has no providers or registry, and nothing to install.';
const BACKEND = 'Name the state with "state:" in the spec, or with --state.';

export const COMMAND_HINTS: ReadonlyMap<string, string> = new Map([
  ['taint', 'Use "apply --replace ADDRESS".'],
  ['untaint', 'Use "import ADDRESS", which accepts the object as it is.'],
  ['fmt', 'A spec is plain YAML, so any YAML formatter will do. "validate" checks it.'],
  ['workspace', 'Declare "stages" in the spec and name one with --stage, or name a state with --state.'],
  ['console', 'Use "eval EXPRESSION".'],
  ['get', NO_SET_UP],
  ['providers', NO_SET_UP],
  ['login', 'Credentials for a remote state come from the usual PG* and AWS_* variables.'],
  ['logout', 'shellform keeps no credentials.'],
  ['state replace-provider', NO_SET_UP],
  ['state remove', 'Did you mean "state rm"?'],
  ['state move', 'Did you mean "state mv"?'],
  ['state ls', 'Did you mean "state list"?'],
  ['unlock', 'Did you mean "force-unlock"?'],
  ['preview', 'Did you mean "plan"?'],
  ['diff', 'Did you mean "plan"?'],
  ['up', 'Did you mean "apply"?'],
  ['down', 'Did you mean "destroy"?'],
  ['delete', 'Did you mean "destroy"?'],
]);

export const FLAG_HINTS: ReadonlyMap<string, string> = new Map([
  ['--refresh-only', '"plan" shows drift, and "refresh" accepts it.'],
  ['--no-lock', 'Only "plan" can do without the lock. --lock-timeout waits for it.'],
  ['--backend-config', BACKEND],
  ['--backend', BACKEND],
  ['--reconfigure', BACKEND],
  ['--migrate-state', 'Use "state pull", then "state push --state LOCATION".'],
  ['--state-out', 'Use "state pull" to copy a state.'],
  ['--backup', 'A backup of the state is always kept beside it.'],
  ['--upgrade', NO_SET_UP],
  ['--dry-run', '"plan" shows what an apply would do, and "state list ADDRESS" what an address covers.'],
  ['--yes', 'Did you mean "--auto-approve"?'],
  ['--version', '-v and --version print the version. Did you mean "--verbose"?'],
  ['--install-autocomplete', 'See "shellform completion --help".'],
]);

const NAME_THINGS = 'To name a spec use -f, a folder -C, and a resource --target.';

/** For more arguments than a command takes. */
export const SURPLUS_HINTS: ReadonlyMap<string, string> = new Map([
  ['plan', NAME_THINGS],
  ['destroy', NAME_THINGS],
  ['refresh', NAME_THINGS],
  ['init', 'To name the spec use -f, as in "shellform init -f infra/shellform.yaml".'],
  ['validate', 'To name a spec use -f, and a folder -C.'],
  ['eval', 'Put the expression in quotes.'],
  ['force-unlock', 'It needs no lock id: a state has one lock.'],
]);
