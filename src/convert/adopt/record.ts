import type { InputKind, InstanceRecord } from '../../model/record.ts';
import { filterDict, keysOfBoth, own } from '../../model/util/dict.ts';
import { listSome } from '../../model/util/text.ts';
import type { SpecBlock } from '../blocks/convert-block.ts';
import { TIME_OF_ADOPTION } from '../cel/current-run.ts';
import type { ConversionFindings } from '../diagnostics/findings.ts';
import type { TerraformObject } from '../terraform/state.ts';

const INPUT_ARGUMENTS = ['environment', 'sensitive_environment', 'triggers', 'triggers_replace', 'input'];

/** Corrects the record that the spec gives by what Terraform knows of the object. Undefined if it cannot be adopted. */
export function adoptedRecord(
  record: InstanceRecord,
  object: TerraformObject,
  block: SpecBlock,
  findings: ConversionFindings,
): InstanceRecord | undefined {
  const { attributes, location } = block.source;
  const unrecorded = INPUT_ARGUMENTS.filter((name) => attributes.has(name) && !(name in object.attributes));
  if (unrecorded.length > 0) {
    const what = `the ${unrecorded.join(' and ')} of ${object.block}`;
    findings.warn({ message: `Terraform's state lacks ${what}, so the configuration is taken as applied.`, location });
  }
  const { remarks = [], outputsAreBaseline } = block.review?.(object.attributes, record.inputs) ?? {};
  for (const remark of remarks) findings.warn({ message: `${object.address} ${remark}`, location });
  const baseline = outputsAreBaseline && record.scripts.read ? { text: '', outputs: record.outputs } : undefined;
  return asApplied({ ...record, baseline }, object, block, findings);
}

/** Puts back the inputs that Terraform last applied, so that a change it had pending shows in the first plan. */
function asApplied(
  record: InstanceRecord,
  object: TerraformObject,
  block: SpecBlock,
  findings: ConversionFindings,
): InstanceRecord | undefined {
  const { location } = block.source;
  const inputs = { ...record.inputs };
  const differing: string[] = [];
  const gone: string[] = [];
  for (const [kind, texts = {}] of Object.entries(block.applied?.(object.attributes, record.inputs) ?? {})) {
    const wanted = record.inputs[kind as InputKind] ?? {};
    const changed = keysOfBoth(wanted, texts).filter(
      (name) => !meansTheSame(own(wanted, name) ?? null, own(texts, name) ?? null),
    );
    if (changed.length === 0) continue;
    const kept = {
      ...filterDict(wanted, (_text, name) => !changed.includes(name)),
      ...filterDict(texts, (_text, name) => changed.includes(name)),
    };
    inputs[kind as InputKind] = Object.keys(kept).length > 0 ? kept : undefined;
    const isTime = (name: string): boolean =>
      block.needsCurrentState !== 'inputs' && !!own(wanted, name)?.includes(TIME_OF_ADOPTION);
    differing.push(...changed.filter((name) => !isTime(name)).map((name) => `${kind}.${name}`));
    gone.push(...changed.filter((name) => !Object.hasOwn(wanted, name)).map((name) => `${kind}.${name}`));
  }
  if (differing.length === 0) return { ...record, inputs };

  const what = `${object.address} differs from Terraform's state in ${listSome(differing)}`;
  if (block.needsCurrentState) {
    const hint = 'Make the configuration match the state, or apply it with Terraform, then convert again.';
    findings.problem({ message: `${what}, and its delete could not be given the old values.`, hint, location });
    return undefined;
  }
  const ignored = block.fields().get('ignore_changes') as readonly string[];
  if (differing.some((path) => !ignored.includes(path))) {
    const hint = 'The record holds what Terraform last applied, so the first plan shows the change.';
    findings.warn({ message: `${what}.`, hint, location });
  }
  // The spec no longer says whether an input that it lacks was sensitive.
  const sensitive = [...new Set([...(record.sensitive_paths ?? []), ...gone])].sort();
  return { ...record, inputs, ...(sensitive.length > 0 && { sensitive_paths: sensitive }) };
}

/** Terraform's JSON escapes some characters that ours does not. */
function meansTheSame(ours: string | null, theirs: string | null): boolean {
  const unescaped = theirs?.replace(/\\u(003c|003e|0026|2028|2029)/g, (_all, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return ours === theirs || ours === unescaped;
}
