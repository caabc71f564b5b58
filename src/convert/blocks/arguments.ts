import type { Location } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/dict.ts';
import type { Json } from '../../model/json.ts';
import { isJsonObject } from '../../model/json.ts';
import { jsonToText } from '../../model/value.ts';
import { constant, field } from '../cel/build.ts';
import type { Scope } from '../cel/scope.ts';
import { translate } from '../cel/translate.ts';
import type { Cel } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import type { Block, Body } from '../hcl/syntax.ts';
import type { ScriptInputs } from '../scripts/inputs.ts';
/** Undefined if the argument is absent or null. */
export function argument(body: Body, name: string, scope: Scope): Cel | undefined {
  const expr = body.attributes.get(name);
  const value = expr && translate(expr, scope);
  return value?.constant === null ? undefined : value;
}

export function required(body: Block, name: string, scope: Scope): [Cel, Location] {
  const value = argument(body, name, scope) ?? refuse(`it lacks the argument "${name}"`, body.location);
  return [value, body.attributes.get(name)?.location ?? body.location];
}

const META_ARGUMENTS = ['count', 'for_each', 'depends_on', 'provider', 'lifecycle'];

/** Refuses an argument or a block that nothing here would read. */
export function allowOnly(body: Block, names: readonly string[]): void {
  const allowed = ['resource', 'data'].includes(body.type) ? [...names, ...META_ARGUMENTS] : names;
  const present = [...body.attributes, ...body.blocks.map((block) => [block.type, block] as const)];
  const [name, item] = present.find(([each]) => !allowed.includes(each)) ?? [];
  if (item) refuse(`shellform has nothing like "${name}" here`, item.location);
}

export function workingDirectory(directory: Cel | undefined, { files }: Scope): Cel | undefined {
  const located = files.locate(directory ?? constant('.'));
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
