import { basename, join, resolve } from 'node:path';
import { type Diagnostic, diagnosticsOf, lineAndColumn, type SourceFile, UserError } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/util/dict.ts';
import { listFolder, readSourceFile } from '../../platform/files.ts';
import { constant } from '../cel/build.ts';
import { BOOL, type Cel, NUMBER, STRING } from '../cel/types.ts';
import { readJsonObject } from '../hcl/json.ts';
import { parseFile } from '../hcl/parse.ts';
import type { TerraformModule } from './configuration.ts';
import { declaredType, fixedValue } from './variables.ts';

export interface GivenValue {
  readonly value: Cel;
  readonly source: 'environment' | 'file' | 'flag';
}

export interface ValueSources {
  readonly cwd: string;
  readonly environment: Dict<string | undefined>;
  readonly varFile: readonly string[];
  readonly var: readonly string[];
}

/** The values for the root module's variables, in Terraform's order of precedence. */
export async function readGivenValues(
  root: TerraformModule,
  dir: string,
  { cwd, environment, varFile, var: flags }: ValueSources,
): Promise<Map<string, GivenValue>> {
  const values = new Map<string, GivenValue>();
  const fromText = async (name: string, text: string, origin: string): Promise<Cel> => {
    const variable = root.variables.get(name);
    const isText = !variable?.attributes.has('type') || [STRING, NUMBER, BOOL].includes(declaredType(variable));
    return isText
      ? constant(text)
      : ((await readValues({ name: origin, text: `value = ${text}` })).get('value') as Cel);
  };
  for (const name of root.variables.keys()) {
    const text = environment[`TF_VAR_${name}`];
    if (text !== undefined)
      values.set(name, { value: await fromText(name, text, `TF_VAR_${name}`), source: 'environment' });
  }
  const names = listFolder(dir, cwd);
  const automatic = [/^terraform\.tfvars(\.json)?$/, /\.auto\.tfvars(\.json)?$/].flatMap((pattern) =>
    names.filter((name) => pattern.test(name)),
  );
  for (const path of [...automatic.map((name) => join(dir, name)), ...varFile.map((file) => resolve(cwd, file))]) {
    for (const [name, value] of await readValues(readSourceFile(path, cwd)))
      values.set(name, { value, source: 'file' });
  }
  for (const flag of flags) {
    const [, name, text = ''] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
    if (name === undefined)
      throw new UserError({ message: '--var takes name=value.', hint: 'For example: --var region=eu-west-1' });
    values.set(name, { value: await fromText(name, text, `--var ${name}`), source: 'flag' });
  }
  return values;
}

async function readValues(file: SourceFile): Promise<Map<string, Cel>> {
  if (basename(file.name).endsWith('.json')) return new Map(constant(readJsonObject(file)).entries);
  try {
    return new Map([...(await parseFile(file)).attributes].map(([name, expr]) => [name, fixedValue(expr)]));
  } catch (error) {
    throw new UserError(diagnosticsOf(error).map((problem) => withoutSourceLine(problem, file)));
  }
}

/** Any line of a variable file may hold a secret. */
function withoutSourceLine({ message, location }: Diagnostic, { name }: SourceFile): Diagnostic {
  return { message: `${name}${location ? `:${lineAndColumn(location).line}` : ''}: ${message}` };
}
