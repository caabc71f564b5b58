// What a conversion writes, relative to the output folder.
export const SPEC_FILE = 'shellform.yaml';
export const STATE_FILE = 'shellform.state.json';
export const SENSITIVE_VARS_FILE = 'shellform.sensitive.yaml';
export const MODULES_FOLDER = 'modules';
export const TEMPLATES_FOLDER = 'templates';
/** With `--live`: a folder of files that the user copies into Terraform's folders, and the name that they get there. */
export const OUTPUTS_FOLDER = 'terraform-outputs';
export const OUTPUTS_FILE = 'shellform_outputs.tf';

/** A valid name that resembles `hint`, numbered if need be: `web`, `web_2`. */
export function uniqueName(hint: string, isTaken: (name: string) => boolean): string {
  const stem = hint.replace(/[^\w-]+/g, '_').replace(/^(?=[\d-])/, '_');
  let name = stem;
  for (let count = 2; isTaken(name); count++) name = `${stem}_${count}`;
  return name;
}
