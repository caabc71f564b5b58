import { basename, join, relative } from 'node:path';
import { Document } from 'yaml';
import { Templates } from '../cel/templates.ts';
import { ConversionFindings } from '../diagnostics/findings.ts';
import { dataText, specText } from '../output/spec-text.ts';
import { MODULES_FOLDER, SENSITIVE_VARS_FILE, SPEC_FILE, uniqueName } from '../output-names.ts';
import type { TerraformModule } from '../terraform/configuration.ts';
import type { ConversionContext } from './context.ts';
import { ModuleConverter } from './converter.ts';
import { convertAll, type DraftTarget, draftSpec } from './draft.ts';
import { TerraformOutputs } from './live.ts';
import { declareRootVars, type RootValues } from './root-vars.ts';
import { splitConfiguration } from './split.ts';

const SENSITIVE_HEADER = '# Sensitive values, for --var-file. Keep this file out of version control.\n';

export interface Generated extends RootValues {
  /** By path in the output folder. */
  readonly files: ReadonlyMap<string, string>;
  /** With `--live`: those of them that hold `output` blocks, each with the folder of its module. */
  readonly outputFiles: readonly { readonly path: string; readonly modulePath: string }[];
  readonly root: ModuleConverter;
  readonly varNames: readonly string[];
}

/** Everything that a conversion writes, but for the state. */
export async function generate(
  root: TerraformModule,
  base: Omit<ConversionContext, 'findings' | 'templates'>,
): Promise<Generated> {
  const templates = new Templates(base.outDir);
  let output: Generated;
  do {
    templates.written.clear();
    output = onePass(root, { ...base, templates, findings: new ConversionFindings() });
  } while (await templates.loadWanted(base.cwd));
  return output;
}

function onePass(module: TerraformModule, context: ConversionContext): Generated {
  const root = new ModuleConverter(module, context);
  convertAll(root);
  splitConfiguration(root);
  const outputs = new TerraformOutputs();
  const modules = new Map<string, string>();
  const header = ({ path }: TerraformModule): string =>
    `Converted from the Terraform files in ${relative(context.outDir, join(context.terraformDir, path)) || '.'}`;

  // Calls share a file unless something about one of them changed its text.
  const save: DraftTarget['save'] = (child, sections) => {
    const text = specText(header(child.module), sections);
    const pathOf = (stem: string): string => `${MODULES_FOLDER}/${stem}.yaml`;
    const folder = basename(join(context.terraformDir, child.module.path));
    const stem = uniqueName(folder, (each) => (modules.get(pathOf(each)) ?? text) !== text);
    modules.set(pathOf(stem), text);
    return child.calls.length > 1 ? `./${stem}.yaml` : `./${pathOf(stem)}`;
  };
  const draft = draftSpec(root, { save, outputs });
  const required = declareRootVars(draft, root, outputs);
  const files = new Map([[SPEC_FILE, specText(header(module), draft.sections)], ...modules]);
  const outputFiles = context.live ? outputs.files() : [];
  for (const { path, text } of outputFiles) files.set(path, text);
  const templates = context.templates.written;
  const everything = [...files.values(), ...templates.values()].join();
  for (const [path, text] of templates) if (everything.includes(basename(path))) files.set(path, text);
  const written = [...required.withheld]
    .filter(([, { isWritten }]) => isWritten)
    .map(([name, { value }]) => [name, value] as const);
  if (written.length > 0) files.set(SENSITIVE_VARS_FILE, SENSITIVE_HEADER + dataText(new Document(new Map(written))));
  return { files, outputFiles, root, varNames: [...draft.variables.keys(), ...draft.added.keys()], ...required };
}
