import { type Dict, mapDict } from '../../model/util/dict.ts';
import type { JsonObject } from '../../model/util/json.ts';
import { jsonToText } from '../../model/value.ts';
import { resolved } from '../cel/build.ts';
import { isFixed } from '../cel/coerce.ts';
import type { Cel } from '../cel/types.ts';
import { blocksOf, descendantsOf, expressionsOf, type HclBlock, pathOf } from '../hcl/syntax.ts';
import type { ScriptInputs } from '../scripts/inputs.ts';
import type { ProvisionerStep } from '../scripts/steps.ts';
import { valueAt } from '../terraform/state.ts';
import type { LifecycleBlock } from './lifecycle.ts';
import type { ConvertedTriggers } from './triggers.ts';

/** An entry of `environment` or `files` that can change while the spec stays the same. */
export interface VaryingInput {
  readonly name: string;
  /** As `ignore_changes` names it. */
  readonly path: string;
  readonly value: Cel;
  readonly feedsDelete: boolean;
}

export function varyingInputs(
  kinds: Dict<ScriptInputs>,
  deletion: readonly ProvisionerStep[],
  deleteScript: unknown,
): VaryingInput[] {
  const inDelete = new Set([
    ...(String(deleteScript).match(/\w+/g) ?? []),
    ...deletion.flatMap(({ environment }) => [...((environment && resolved(environment).entries?.keys()) ?? [])]),
  ]);
  return Object.entries(kinds).flatMap(([kind, inputs]) =>
    [...inputs.entries()]
      .filter(([, value]) => !isFixed(value))
      .map(([name, value]) => ({ name, path: `${kind}.${name}`, value, feedsDelete: inDelete.has(name) })),
  );
}

/** Terraform runs provisioners again only when a trigger changes, and a destroy provisioner sees the latest input. */
export function isIgnored(input: VaryingInput, triggers: ConvertedTriggers, lifecycle: LifecycleBlock): boolean {
  const { value, feedsDelete } = input;
  const [attribute, key] = value.origin ?? [];
  const ignoresTriggers = triggers.ignored.length > 0;
  if (attribute === 'input') return lifecycle.ignores(attribute);
  if (attribute) return lifecycle.ignores(attribute, key) || (key === undefined && ignoresTriggers);
  return !triggers.holds(value) && (!feedsDelete || ignoresTriggers || lifecycle.ignores('input'));
}

/** Entries that come straight from the resource's own attributes take the values that the state has for those. */
export function appliedTexts(
  inputs: ScriptInputs,
  attributes: JsonObject,
  wanted: Dict<string | null> = {},
): Dict<string | null> {
  const entries = inputs.entries();
  return mapDict(wanted, (text, name) => {
    const origin = entries.get(name)?.origin;
    const value = origin?.[0] && origin[0] in attributes ? (valueAt(attributes, origin) ?? null) : text;
    return value === null ? null : jsonToText(value);
  });
}

export function connectsThroughSelf(resource: HclBlock): boolean {
  return [resource, ...blocksOf(resource, 'provisioner')]
    .flatMap((body) => blocksOf(body, 'connection').flatMap(expressionsOf).flatMap(descendantsOf))
    .some((expr) => pathOf(expr)[0] === 'self');
}
