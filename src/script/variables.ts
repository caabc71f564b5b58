import { READ_EXIT_CODES } from '../decide/reads.ts';
import { UserError } from '../model/diagnostic.ts';
import { type Dict, filterDict } from '../model/util/dict.ts';
import { jsonToText } from '../model/value.ts';
import type { AssetFiles, Job } from './runner.ts';

/** A variable's text, the path of a private file with this content or of an asset's copy, or null to unset it. */
export type Variable = string | { readonly content: string } | AssetFiles | null;

const KIB = 1024;
/** Linux's limit for one `NAME=value` or argument. */
export const ENTRY_BYTES = 128 * KIB;
/** macOS allows 1 MiB in all. The rest is left for the inherited environment and the script's own commands. */
const TOTAL_BYTES = 768 * KIB;
const OUTPUT_BYTES = 32 * KIB;
/** The terminating NUL, the `=` and a pointer. */
const ENTRY_OVERHEAD = 10;

const NAME = /^[A-Za-z_]\w*$/;
const RESERVED_BY_SHELLS = /^(BASHOPTS|BASHPID|BASH_VERSINFO|OPTIND|PPID|SHELLOPTS)$/;
const NOT_INHERITED = /^SHELLFORM_((NEW_)?PASSPHRASE$|KEY$|HELPERS$|DIGEST_|OUT_|OLD_|TRIGGER_)/;

/** shellform's own environment, less its passphrases and the variables that an outer shellform set for one script. */
export function inheritedEnvironment(environment: Dict<string | undefined>): Dict<string> {
  const isInherited = (name: string): boolean => !NOT_INHERITED.test(name) && !RESERVED_BY_SHELLS.test(name);
  return filterDict(environment, (value, name) => value !== undefined && isInherited(name)) as Dict<string>;
}

/** What a job adds to the inherited environment. An input that cannot be passed is a UserError. */
export function variablesOf(job: Job): Map<string, Variable> {
  const variables = new Map<string, Variable>();
  for (const [name, text] of Object.entries(job.environment)) variables.set(name, checked('environment', name, text));
  for (const [name, content] of Object.entries(job.files)) variables.set(name, checked('files', name, asFile(content)));
  for (const [name, asset] of Object.entries(job.assets ?? {})) {
    if (!asset) continue;
    if (asset.source) variables.set(name, checked('assets', name, asset.source));
    variables.set(`SHELLFORM_DIGEST_${name}`, asset.digest);
  }
  for (const [name, text] of Object.entries(job.secrets)) variables.set(name, checked('secrets', name, text));
  variables
    .set('SHELLFORM_ACTION', job.action)
    .set('SHELLFORM_ADDRESS', job.address)
    .set('SHELLFORM_ID', job.id)
    .set('SHELLFORM_KEY', checked('for_each', 'key', job.key ?? null))
    .set('SHELLFORM_DIR', job.specDir)
    .set('SHELLFORM_GONE', String(READ_EXIT_CODES.gone))
    .set('SHELLFORM_STALE', String(READ_EXIT_CODES.stale));

  let room = TOTAL_BYTES;
  for (const entry of variables) room -= sizeOf(entry);
  if (room < 0) throw tooLargeInAll(variables);
  for (const entry of optionalVariables(job)) {
    room -= sizeOf(entry);
    if (room < 0) break;
    variables.set(...entry);
  }
  return variables;
}

/** Variables that are left out, rather than stop the script, when they do not fit. The most needed come first. */
function optionalVariables({ previous, triggers, outputs }: Job): [string, Variable][] {
  const groups = [
    prefixed('SHELLFORM_OLD_', previous?.files, asFile),
    prefixed('SHELLFORM_OLD_', previous?.environment, (text) => text),
    prefixed('SHELLFORM_TRIGGER_', triggers, (text) => text),
    prefixed('SHELLFORM_OUT_', outputs, (json) => {
      const text = json === null ? '' : jsonToText(json);
      return Buffer.byteLength(text) < OUTPUT_BYTES ? text : null;
    }),
  ];
  return groups.flatMap((group) => group.filter(fits).sort((left, right) => sizeOf(left) - sizeOf(right)));
}

/** The key `api-url` gives `PREFIX_api_url`. If there is also a key `api_url`, that one wins. */
function prefixed<T>(prefix: string, dict: Dict<T> | undefined, convert: (value: T) => Variable): [string, Variable][] {
  const variables = new Map<string, Variable>();
  for (const [key, value] of Object.entries(dict ?? {})) {
    const safe = key.replace(/\W/gu, '_');
    if (safe === key || !variables.has(prefix + safe)) variables.set(prefix + safe, convert(value));
  }
  return [...variables];
}

function asFile(content: string | null): Variable {
  return content === null ? null : { content };
}

function sizeOf([name, variable]: readonly [string, Variable]): number {
  if (variable === null) return 0;
  const pathBytes = 128 + name.length;
  return name.length + ENTRY_OVERHEAD + (typeof variable === 'string' ? Buffer.byteLength(variable) : pathBytes);
}

function fits(entry: readonly [string, Variable]): boolean {
  const [, variable] = entry;
  return variable !== null && sizeOf(entry) <= ENTRY_BYTES && !holdsNul(variable);
}

function holdsNul(variable: Variable): boolean {
  return typeof variable === 'string' && variable.includes('\0');
}

function checked(field: string, name: string, variable: Variable): Variable {
  if (!NAME.test(name) || RESERVED_BY_SHELLS.test(name)) {
    throw new UserError({
      message: `${field}.${name} is not a name that a shell can set`,
      hint: 'Choose another, of letters, digits and underscores, that the shell does not keep for itself.',
    });
  }
  const hint =
    field === 'secrets'
      ? 'Give the script the path of a file that holds it instead.'
      : `Pass it under \`files\`, which gives the script a path in $${name}.`;
  if (holdsNul(variable)) {
    throw new UserError({ message: `${field}.${name} holds a NUL character, which no environment variable can`, hint });
  }
  if (sizeOf([name, variable]) <= ENTRY_BYTES) return variable;
  const message = `${field}.${name} is too large for an environment variable (${ENTRY_BYTES / KIB} KiB at most)`;
  throw new UserError({ message, hint });
}

function tooLargeInAll(variables: ReadonlyMap<string, Variable>): UserError {
  const [largest] = [...variables].reduce((left, right) => (sizeOf(right) > sizeOf(left) ? right : left));
  return new UserError({
    message: `the environment is too large (${TOTAL_BYTES / KIB} KiB at most); its largest entry is ${largest}`,
    hint: 'Pass large inputs under `files`, which gives the script a path to each.',
  });
}
