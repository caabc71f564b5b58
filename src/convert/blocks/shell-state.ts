import type { Inputs } from '../../model/record.ts';
import { type Dict, filterDict, own } from '../../model/util/dict.ts';
import { isJsonObject, type Json, type JsonObject, tryParseJson } from '../../model/util/json.ts';
import { listSome } from '../../model/util/text.ts';
import { jsonToText } from '../../model/value.ts';
import { call, constant, field, index, inText, resolved, stringOf } from '../cel/build.ts';
import { isFixed, partsOf } from '../cel/coerce.ts';
import { mapValues } from '../cel/loops.ts';
import { ANY, type Cel, mapType, STRING } from '../cel/types.ts';
import type { ScriptInputs } from '../scripts/inputs.ts';
import type { TerraformScript } from '../scripts/script.ts';
import { type TerraformObject, valueAt } from '../terraform/state.ts';
import { recordedTexts } from './arguments.ts';
import type { InstanceCheck } from './block.ts';

/**
 * The environment that Terraform last applied. Names that its state does not hold keep the spec's values:
 * `unrecorded` lists them map by map, with undefined for a map whose names are computed.
 */
export function appliedEnvironment(
  attributes: JsonObject,
  wanted: Inputs,
  { added }: ScriptInputs,
  unrecorded: readonly (readonly string[] | undefined)[],
): Dict<string | null> {
  const isUnrecorded = (name: string): boolean =>
    added.has(name) || unrecorded.some((names) => names?.includes(name) ?? true);
  return {
    ...filterDict(wanted.environment ?? {}, (_text, name) => isUnrecorded(name)),
    ...recordedTexts(attributes.environment),
    ...recordedTexts(attributes.sensitive_environment),
  };
}

/** The provider gives each output as text, and null as "", where shellform keeps the JSON type. */
export function textOutputs(self: Cel, instances: readonly TerraformObject[]): Cel {
  // Guarding against null is wordy, so it is kept for the outputs that the state shows may be one.
  const blank = instances.flatMap(({ attributes }) => outputsIn(attributes)).filter(([, text]) => text === '');
  const textOf = (value: Cel, key?: Json): Cel =>
    stringOf(blank.some(([name]) => name === (key ?? name)) ? call('coalesce', ANY, value, constant('')) : value);
  const outputs = field(self, 'outputs');
  const shortcut = (key: Cel): Cel => textOf(index(outputs, key), key.constant);
  return { ...mapValues(outputs, (value) => textOf(value)), type: mapType(STRING), shortcut };
}

function outputsIn({ output }: JsonObject): [key: string, text: string][] {
  return Object.entries(isJsonObject(output) ? output : {}).map(([key, value]) => [key, jsonToText(value ?? '')]);
}

/** What the provider writes into an output in place of a value from `sensitive_environment`. */
const MASK = '******';

/** Compares what terraform-provider-shell recorded for an instance with what the spec now says. */
export function reviewInstance(
  attributes: JsonObject,
  wanted: Inputs,
  scripts: ReadonlyMap<string, TerraformScript>,
  { added }: ScriptInputs,
): InstanceCheck {
  const textOf = (part: Cel): string | undefined => {
    const [name = ''] = [...added].find(([, { code }]) => code === inText(part).code) ?? [];
    return own(wanted.environment ?? {}, name) ?? undefined;
  };
  const commands = valueAt(attributes, ['lifecycle_commands', '0']);
  const edited = [...scripts]
    .filter(([name, script]) => commands && differs(script.text, valueAt(commands, [name]), textOf))
    .map(([name]) => name);
  const outputs = outputsIn(attributes);
  // A baseline that read cannot give would look like drift, which may replace.
  const outputsAreBaseline =
    outputs.length > 0 && !edited.includes('read') && outputs.every(([, text]) => !text.includes(MASK));

  const remarks = reformattedOutputs(attributes);
  if (edited.length > 0) {
    remarks.push(
      `has scripts that Terraform has not applied: ${edited.join(', ')}. The record holds the new ones, and nothing runs for them.`,
    );
  }
  if (attributes.dirty === true && !outputsAreBaseline) {
    remarks.push('had drifted when Terraform last read it. The first plan takes it as it is; --replace makes it anew.');
  }
  if (attributes.read_error)
    remarks.push('could not be read when Terraform last tried, and Terraform would have replaced it.');
  return { remarks, outputsAreBaseline };
}

/** A remark on the outputs that hold JSON which shellform would write another way, if any do. */
export function reformattedOutputs(attributes: JsonObject): string[] {
  const keys = outputsIn(attributes).flatMap(([key, text]) => (isLooseJson(text) ? [`"${key}"`] : []));
  if (keys.length === 0) return [];
  return [
    `has JSON in its output ${listSome(keys)}. shellform may give that with sorted keys and no spaces, which is a change to what reads it as text.`,
  ];
}

function isLooseJson(text: string): boolean {
  const json = /^[[{]/.test(text) ? tryParseJson(text) : undefined;
  return json !== undefined && jsonToText(json) !== text;
}

/** Whether the script in the state is surely not this one. A value that is not at hand matches any text. */
function differs(text: Cel, applied: Json | undefined, textOf: (part: Cel) => string | undefined): boolean {
  const whole = resolved(text);
  let rest = String(applied ?? '').replaceAll('\r\n', '\n');
  if (whole.file) return rest !== whole.file.text;
  let isAnchored = true;
  for (const part of partsOf(whole)) {
    const piece = isFixed(part) ? String(part.constant) : textOf(part);
    const found = piece === undefined ? 0 : rest.indexOf(piece);
    if (found < 0 || (found > 0 && isAnchored)) return true;
    rest = rest.slice(found + (piece?.length ?? 0));
    isAnchored = piece !== undefined;
  }
  return isAnchored && rest !== '';
}
