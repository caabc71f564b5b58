import { basename, join, relative } from 'node:path';
import { Document } from 'yaml';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Json } from '../../model/json.ts';
import { constant } from '../cel/build.ts';
import type { Cel } from '../cel/types.ts';
import { Findings } from '../diagnostics/findings.ts';
import { MODULES_FOLDER, SENSITIVE_VARS_FILE, SPEC_FILE, uniqueName } from '../output/names.ts';
import { dataText, type Section, specText } from '../output/spec-text.ts';
import type { Templates } from '../output/templates.ts';
import type { TerraformModule } from '../terraform/configuration.ts';
import type { ConversionContext } from './context.ts';
import { ModuleConverter } from './converter.ts';
import { convertAll, type DraftSpec, draftSpec } from './draft.ts';
import { keepOrderAcrossSplit } from './split.ts';
import { declaration, declareVariable } from './vars.ts';

/** The root vars that have no default in the spec. */
interface RequiredVars {
  /** Sensitive values, and those from the environment. Only the ones that came from a file are written to one. */

  readonly withheld: Map<string, { readonly value: Json; readonly isWritten: boolean; readonly isSensitive: boolean }>;
  /** Those with no value at all. */
  readonly missing: Map<string, Diagnostic>;
}

export interface Generated extends RequiredVars {
  /** By path in the output folder. */
  readonly files: ReadonlyMap<string, string>;
  readonly root: ModuleConverter;
  readonly findings: Findings;
  readonly varNames: readonly string[];
}

/** Everything that a conversion writes, but for the state. */
export async function generate(
  root: TerraformModule,
  base: Omit<ConversionContext, 'findings'> & { templates: Templates },
): Promise<Generated> {
  const { templates, cwd } = base;
  let output: Generated;
  do {
    templates.written.clear();
    output = onePass(root, { ...base, findings: new Findings() }, templates.written);
  } while (await templates.loadWanted(cwd));
  return output;
}

function onePass(
  module: TerraformModule,
  context: ConversionContext,
  templates: ReadonlyMap<string, string>,
): Generated {
  const root = new ModuleConverter(module, context);
  convertAll(root);
  keepOrderAcrossSplit(root);
  const modules = new Map<string, string>();
  const header = ({ path }: TerraformModule): string[] => [
    `Converted from the Terraform files in ${relative(context.outDir, join(context.terraformDir, path)) || '.'}`,
  ];

  // Calls share a file unless something about one of them changed its text.
  const draft = draftSpec(root, (child, sections) => {
    const text = specText(header(child.module), sections);
    const pathOf = (stem: string): string => `${MODULES_FOLDER}/${stem}.yaml`;
    const stem = uniqueName(
      basename(join(context.terraformDir, child.module.path)),
      (each) => (modules.get(pathOf(each)) ?? text) !== text,
    );
    modules.set(pathOf(stem), text);
    return child.calls.length > 1 ? `./${stem}.yaml` : `./${pathOf(stem)}`;
  });
  const required = declareRootVars(draft, context);
  const files = new Map([[SPEC_FILE, specText(header(module), draft.sections)], ...modules]);
  const everything = [...files.values(), ...templates.values()].join();
  for (const [path, text] of templates) if (everything.includes(basename(path))) files.set(path, text);
  const written = [...required.withheld]
    .filter(([, { isWritten }]) => isWritten)
    .map(([name, { value }]) => [name, value] as const);
  if (written.length > 0) {
    files.set(
      SENSITIVE_VARS_FILE,
      `# Sensitive values, for --var-file. Keep this file out of version control.\n${dataText(new Document(new Map(written)))}`,
    );
  }
  return {
    files,
    root,
    findings: context.findings,
    varNames: [...draft.variables.keys(), ...draft.added.keys()],
    ...required,
  };
}

function declareRootVars(draft: DraftSpec, { given, state, findings }: ConversionContext): RequiredVars {
  const { entries, omissions } = draft.sections.get('vars') as Section;
  const required: RequiredVars = { withheld: new Map(), missing: new Map() };

  /** Gives the default, if the value may be one. */
  const place = (
    name: string,
    value: Json | undefined,
    isSensitive: boolean,
    location: Diagnostic['location'],
  ): Cel | undefined => {
    if (value === undefined) {
      required.missing.set(name, {
        message: `The var "${name}" needs a value.`,
        hint: `Pass --var ${name}=VALUE.`,
        location,
      });
    } else if (isSensitive && value !== null && value !== '') {
      required.withheld.set(name, { value, isWritten: (given.get(name)?.source ?? 'file') === 'file', isSensitive });
    } else if (given.get(name)?.source === 'environment' && value !== '') {
      required.withheld.set(name, { value, isWritten: false, isSensitive });
    } else return constant(value);
    return undefined;
  };
  for (const [name, variable] of draft.variables) {
    const value = (variable.value ?? variable.fallback)?.constant;
    if (!draft.uses(name) && (variable.isSensitive || value === undefined))
      omissions.push(`Left out, because nothing here uses it: var.${name}`);
    else
      entries.set(
        name,
        declareVariable(variable, place(name, value, variable.isSensitive, variable.source.location), findings),
      );
  }
  for (const [name, added] of draft.added) {
    const isSensitive = added.isSensitive();
    const value = given.get(name)?.value.constant ?? (added.instances && !state ? undefined : added.valueIn([]));
    const fields = new Map(Object.entries({ description: added.description, sensitive: isSensitive || undefined }));
    entries.set(name, declaration(place(name, value, isSensitive, added.location), fields));
  }
  return required;
}
