import { relative } from 'node:path';
import type { Diagnostic, Location } from '../../model/diagnostic.ts';
import type { Json } from '../../model/util/json.ts';
import { listSome } from '../../model/util/text.ts';
import { constant } from '../cel/build.ts';
import type { Cel } from '../cel/types.ts';
import type { Fields } from '../output/spec-text.ts';
import type { ModuleConverter } from './converter.ts';
import type { DraftSpec } from './draft.ts';
import { liveValue, outputName, TERRAFORM_SOURCE, type TerraformOutputs } from './live.ts';
import { declaration, declareVariable } from './vars.ts';

/** The values that the root spec needs and does not hold. */
export interface RootValues {
  /** Sensitive values, and those from the environment. Only the ones that came from a file are written to one. */
  readonly withheld: Map<string, { readonly value: Json; readonly isWritten: boolean; readonly isSensitive: boolean }>;
  /** Vars with no value at all. */
  readonly missing: Map<string, Diagnostic>;
  /** With `--live`: what Terraform's outputs will give, as far as its state tells. */
  readonly liveOutputs: Map<string, Json>;
}

/** Fills in the root spec's `vars`, and with `--live` what reads Terraform's outputs. */
export function declareRootVars(draft: DraftSpec, root: ModuleConverter, outputs: TerraformOutputs): RootValues {
  const { given, state, findings } = root.context;
  const { vars, locals, data } = draft.sections;
  const values: RootValues = { withheld: new Map(), missing: new Map(), liveOutputs: new Map() };
  const lacks = (name: string, location: Location | undefined, expression?: string): void => {
    const source = expression ? ` "terraform console" gives the value of ${expression}.` : '';
    const hint = `Pass --var ${name}=VALUE.${source}`;
    values.missing.set(name, { message: `The var "${name}" needs a value.`, hint, location });
  };

  /** Gives the default, if the value may be one. */
  const place = (name: string, value: Json | undefined, isSensitive: boolean): Cel | undefined => {
    if (value === undefined) return undefined;
    const source = given.get(name)?.source ?? 'file';
    if (value === null || value === '' || !(isSensitive || source === 'environment')) return constant(value);
    values.withheld.set(name, { value, isWritten: source === 'file', isSensitive });
    return undefined;
  };
  for (const [name, variable] of draft.variables) {
    const value = (variable.value ?? variable.fallback)?.constant;
    if (value === undefined) lacks(name, variable.source.location);
    vars.entries.set(name, declareVariable(variable, place(name, value, variable.isSensitive)));
  }

  const frozen: string[] = [];
  for (const [name, added] of draft.added) {
    const value = given.get(name)?.value.constant ?? (added.instances && !state ? undefined : added.valueIn([]));
    const isLive = root.added.isLocal(name);
    // A live value is needed now only to adopt what was made from it.
    const expression = added.expression && !added.instances ? added.description.replace("Terraform's ", '') : undefined;
    if (value === undefined && (state || !isLive)) lacks(name, added.location, expression);
    if (isLive) {
      outputs.add(root.module, name, added);
      locals.entries.set(name, liveValue(name, added));
      if (value !== undefined) values.liveOutputs.set(outputName(name), value);
      continue;
    }
    if (added.expression) frozen.push(name);
    const isSensitive = added.isSensitive();
    const fields = new Map(Object.entries({ description: added.description, sensitive: isSensitive || undefined }));
    vars.entries.set(name, declaration(place(name, value, isSensitive), fields));
  }
  if ([...draft.added.keys()].some((name) => root.added.isLocal(name)))
    data.entries.set(TERRAFORM_SOURCE, terraformSource(root));
  if (frozen.length > 0) {
    findings.warn({
      message: `These vars stand for values from blocks that stay in Terraform, and will not follow a change there: ${listSome(frozen, 20)}.`,
      hint: 'Convert with --live to read them from Terraform in every plan.',
    });
  }
  return values;
}

function terraformSource({ context: { outDir, terraformDir, workspace } }: ModuleConverter): Fields {
  const settings = {
    dir: constant(relative(outDir, terraformDir) || '.'),
    workspace: workspace === 'default' ? undefined : constant(workspace),
  };
  return new Map([['terraform', new Map(Object.entries(settings))]]);
}
