import type { BlockKind } from '../../model/address.ts';
import { Findings } from '../diagnostics/findings.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { type Block, blocksOf } from '../hcl/syntax.ts';
import type { Fields } from '../output/spec-text.ts';
import { ScriptInputs } from '../scripts/inputs.ts';
import { ScriptWriter } from '../scripts/script.ts';
import type { BlockContext, BlockConversion } from './block.ts';
import { convertExternal } from './external.ts';
import { readLifecycle, reportConditions } from './lifecycle.ts';
import { convertProvisioned } from './provisioned.ts';
import { type Repetition, readRepetition } from './repetition.ts';
import { convertShellScript } from './shell-script.ts';

const CONVERTERS = new Map([
  ['resource shell_script', convertShellScript],
  ['resource null_resource', convertProvisioned],
  ['resource terraform_data', convertProvisioned],
  ['data shell_script', convertShellScript],
  ['data external', convertExternal],
]);

const STYLE_REMARKS = {
  pasted:
    'Where a value could hold shell syntax, its script runs through eval, so that it means what it did in Terraform.',
  quoted: 'A var that a script puts in quotes is now plain text: a $, ` or quote in a later value is not interpreted.',
};

export function isConvertible({ type, labels }: Block): boolean {
  return CONVERTERS.has(`${type} ${labels[0]}`);
}

export interface ConvertedBlock extends Omit<BlockConversion, 'fields'> {
  readonly kind: BlockKind;
  readonly source: Block;
  readonly repetition: Repetition;
  /** Call it once every block is converted. */
  fields(): Fields;
}

interface ModuleContext
  extends Pick<BlockContext, 'title' | 'instances' | 'scope' | 'shellProvider' | 'findings' | 'isPrivate'> {
  /** The name in the spec of a resource that is converted. */
  nameOf(address: string): string | undefined;
}

export function convertBlock(block: Block, outer: ModuleContext): ConvertedBlock {
  const { title } = outer;
  const convert =
    CONVERTERS.get(`${block.type} ${block.labels[0]}`) ??
    refuse('it belongs to another provider, and no var stands for it', undefined, 'Keep it in Terraform.');
  const repetition = readRepetition(block, outer.scope);
  const { scope } = repetition;
  const lifecycle = readLifecycle(block, scope, outer.nameOf);
  const [environment, findings] = [new ScriptInputs(), new Findings()];
  const writer = new ScriptWriter(environment);
  const conversion = convert({ ...outer, block, scope, lifecycle, environment, writer, findings });

  for (const each of blocksOf(block, 'lifecycle')) reportConditions(each, title, findings);
  if (lifecycle.createsBeforeDestroy && conversion.fields.get('delete')) {
    findings.problem({
      message: `The create_before_destroy of ${title} is not converted: a replacement deletes first.`,
      hint: 'To create first, key a for_each by version and set delete_last.',
      location: lifecycle.createsBeforeDestroy,
    });
  }
  for (const style of writer.styles) findings.remark(STYLE_REMARKS[style]);
  outer.findings.include(findings);

  return {
    ...conversion,
    kind: block.type === 'data' ? 'data' : 'resource',
    source: block,
    repetition,
    fields: () =>
      new Map([
        ...repetition.fields,
        ...conversion.fields,
        ['environment', environment.toCel()],
        ['replace_triggered_by', lifecycle.replacedBy],
        ['prevent_destroy', lifecycle.preventsDestroy || undefined],
      ]),
  };
}
