// The fields by which a data source reads the outputs of another project, in place of a `read` script.
import { holdsUnknown, UNKNOWN, type Unknown } from '../../model/value.ts';
import { fromRootOrHome } from '../paths.ts';
import { type FieldValue, given } from './field-value.ts';
import type { OptionField } from './kinds.ts';
import { described, OPTIONAL_TEXT, TEXT, withKeys } from './schema-parts.ts';
import { SECRET } from './secrets.ts';

export const SOURCE_FIELDS = ['shellform', 'terraform'] as const;

/** `defaults` are for scripts, and are often made from what such a data source gives. So it takes none. */
export function takesDefaults(fields: ReadonlyMap<string, unknown>): boolean {
  return !SOURCE_FIELDS.some((name) => fields.has(name));
}

/** `dir` is relative to the root spec's folder, unless it is absolute or under `~/`. */
export type ShellformSource =
  | { readonly dir: string; readonly stage?: string }
  /** A relative path in `state` starts from `base`, the folder of the spec that names it. */
  | { readonly state: string; readonly base: string };

export interface TerraformSource {
  readonly dir: string;
  readonly workspace?: string;
  /** A program's name, or its path in the same terms as `dir`. */
  readonly command?: string;
}

export const SHELLFORM = {
  kind: 'option',
  in: ['data'],
  description: 'In place of read: gives the outputs of another shellform project.',
  schema: {
    title: 'a map such as {dir: ../network}',
    type: 'object',
    ...withKeys({
      dir: described("The other project's folder or spec file, relative to this spec.", OPTIONAL_TEXT),
      stage: described('With "dir": the stage to read. Default: that of this run.', OPTIONAL_TEXT),
      state: described('In place of "dir": a path, postgres://… or s3://bucket/key.', OPTIONAL_TEXT),
      passphrase: described("A secret reference, for an encrypted state. Default: this run's passphrase.", SECRET),
    }),
  },
  read: readShellform,
} satisfies OptionField;

export const TERRAFORM = {
  kind: 'option',
  in: ['data'],
  description: 'In place of read: gives the outputs of a Terraform or OpenTofu configuration.',
  schema: {
    title: 'a map such as {dir: ../infra}',
    type: 'object',
    ...withKeys({
      dir: described('The folder of the configuration, relative to this spec.', TEXT),
      workspace: described('The workspace to read. Default: the selected one.', OPTIONAL_TEXT),
      command: described('The program to run. Default: terraform if it is installed, else tofu.', OPTIONAL_TEXT),
    }),
    required: ['dir'],
  },
  read: readTerraform,
} satisfies OptionField;

function readShellform(field: FieldValue): ShellformSource | Unknown {
  if (holdsUnknown(field.value)) return UNKNOWN;
  const entries = field.entries();
  const [dir, stage, state] = ['dir', 'stage', 'state'].map((key) => given(entries.get(key)));
  if (dir && !state) return { dir: pathOf(dir), stage: stage?.filledText() };
  if (dir || !state)
    return field.fail('must have either "dir" or "state"', 'Write {dir: FOLDER} or {state: LOCATION}.');
  stage?.fail('has no effect with "state"', 'Remove it, or name the project with "dir".');
  return { state: state.filledText(), base: state.origin.dir };
}

function readTerraform(field: FieldValue): TerraformSource | Unknown {
  if (holdsUnknown(field.value)) return UNKNOWN;
  const entries = field.entries();
  const [dir, workspace, command] = ['dir', 'workspace', 'command'].map((key) => given(entries.get(key)));
  if (!dir) return field.fail('has no "dir"', 'Name the folder of the configuration.');
  return { dir: pathOf(dir), workspace: workspace?.filledText(), command: command && programOf(command) };
}

function programOf(command: FieldValue): string {
  if (!command.filledText().includes('/')) return command.text();
  const path = pathOf(command);
  return path.includes('/') ? path : `./${path}`;
}

function pathOf(field: FieldValue): string {
  return fromRootOrHome(field.origin, field.filledText());
}
