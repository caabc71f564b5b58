import type { Location } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/util/dict.ts';
import { isJsonObject, type Json } from '../../model/util/json.ts';
import { jsonToText } from '../../model/value.ts';
import { call, constant, field } from '../cel/build.ts';
import type { TerraformScope } from '../cel/scope.ts';
import { type Cel, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import type { Body, HclBlock } from '../hcl/syntax.ts';
import type { ScriptInputs } from '../scripts/inputs.ts';
import { translate } from '../translate/expression.ts';

/** Undefined if the argument is absent or null. */
export function argument(body: Body, name: string, scope: TerraformScope): Cel | undefined {
  const expr = body.attributes.get(name);
  const value = expr && translate(expr, scope);
  return value?.constant === null ? undefined : value;
}

export function required(body: HclBlock, name: string, scope: TerraformScope): [Cel, Location] {
  const value = argument(body, name, scope) ?? refuse(`it lacks the argument "${name}"`, body.location);
  return [value, body.attributes.get(name)?.location ?? body.location];
}

const META_ARGUMENTS = ['count', 'for_each', 'depends_on', 'provider', 'lifecycle'];

const BLOCK_TYPES = ['lifecycle', 'precondition', 'postcondition', 'provisioner', 'connection', 'lifecycle_commands'];

/** Refuses an argument or a block that nothing here would read. */
export function allowOnly(body: HclBlock, names: readonly string[]): void {
  const allowed = ['resource', 'data'].includes(body.type) ? [...names, ...META_ARGUMENTS] : names;
  const present = [...body.attributes, ...body.blocks.map((block) => [block.type, block] as const)];
  const misplaced = body.blocks.find(({ type }) => allowed.includes(type) && !BLOCK_TYPES.includes(type));
  if (misplaced) refuse(`its ${misplaced.type} is a block`, misplaced.location, `Write ${misplaced.type} = { … }.`);
  const [name, item] = present.find(([each]) => !allowed.includes(each)) ?? [];
  if (item) refuse(`shellform has nothing like "${name}" here`, item.location);
}

export function workingDirectory(directory: Cel | undefined, { files }: TerraformScope): Cel | undefined {
  const located = files.locate(orDefault(directory, constant('.')));
  return located.constant === '.' ? undefined : located;
}

/** A spec cannot read another resource's triggers, but it can read its environment. */
export function exposed(self: Cel, value: Cel, name: string, environment: ScriptInputs): Cel {
  const entry = environment.add({ ...value, unconverted: undefined, origin: [name] }, name);
  return { ...field(field(self, 'environment'), entry, value.type), sources: [value] };
}

/** A map or one value from Terraform's state, in the form that a record has. */
export function recordedTexts(value: Json | undefined): Dict<string | null> {
  if (value === undefined || value === null) return {};
  const entries = isJsonObject(value) ? Object.entries(value) : [['value', value] as const];
  return Object.fromEntries(entries.map(([name, item]) => [name, item === null ? null : jsonToText(item)]));
}

/** Terraform takes null and "" for an argument that is not set. */
export function mayBeBlank(value: Cel): boolean {
  return value.parts === undefined && !value.constant;
}

export function orDefault(value: Cel | undefined, fallback: Cel): Cel {
  return value && mayBeBlank(value) ? call('coalesce', STRING, value, fallback) : (value ?? fallback);
}
