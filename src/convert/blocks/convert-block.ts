import type { BlockKind } from '../../model/address.ts';
import { field, index, list, named } from '../cel/build.ts';
import { type Cel, STRING } from '../cel/types.ts';
import { ConversionFindings } from '../diagnostics/findings.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { blocksOf, expressionsOf, type HclBlock } from '../hcl/syntax.ts';
import type { Fields } from '../output/spec-text.ts';
import { ScriptInputs } from '../scripts/inputs.ts';
import { ScriptWriter } from '../scripts/script.ts';
import { referencesOf } from '../terraform/references.ts';
import type { BlockContext, BlockConversion } from './block.ts';
import { conditionsIn, convertConditions } from './conditions.ts';
import { convertExternal } from './external.ts';
import { readLifecycle } from './lifecycle.ts';
import { isDestroy, splitByMachine } from './machines.ts';
import { convertProvisioned } from './provisioned.ts';
import { hasKeys, type Repetition, readRepetition } from './repetition.ts';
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

export function isConvertible({ type, labels }: HclBlock): boolean {
  return CONVERTERS.has(`${type} ${labels[0]}`);
}

/** One resource or data source of the spec. */
export interface SpecBlock extends Omit<BlockConversion, 'fields'> {
  readonly name: string;
  readonly kind: BlockKind;
  readonly source: HclBlock;
  readonly repetition: Repetition;
  /** Call it once every block is converted. */
  fields(): Fields;
}

/** What a Terraform block becomes. Others refer to the last of its parts, which it also is. */
export interface ConvertedBlock extends SpecBlock {
  /** One for each machine that its provisioners run on, in order. */
  readonly parts: readonly SpecBlock[];
}

interface ModuleContext
  extends Pick<BlockContext, 'title' | 'instances' | 'scope' | 'shellProvider' | 'findings' | 'isPrivate'> {
  readonly name: string;
  /** Some expression reads its attributes. */
  readonly isRead: boolean;
  /** The name in the spec of a resource that is converted. */
  nameOf(address: string): string | undefined;
  newName(hint: string): string;
}

export function convertBlock(source: HclBlock, outer: ModuleContext): ConvertedBlock {
  const { title } = outer;
  const convert = CONVERTERS.get(`${source.type} ${source.labels[0]}`) ?? refuse('it belongs to another provider');
  const repetition = readRepetition(source, outer.scope);
  const { scope } = repetition;
  const findings = new ConversionFindings();
  const ownLifecycle = readLifecycle(source, scope, outer.nameOf, findings);
  const assertions = convertConditions(blocksOf(source, 'lifecycle').flatMap(conditionsIn), title, scope, findings);
  const blocks = splitByMachine(source);
  const mayUseAlways =
    convert === convertProvisioned &&
    blocks.length === 1 &&
    !outer.isRead &&
    !blocksOf(source, 'provisioner').some(isDestroy) &&
    !expressionsOf(source)
      .flatMap(referencesOf)
      .some(([root]) => root === 'self');

  const parts: SpecBlock[] = [];
  for (const block of blocks) {
    const previous = parts.at(-1);
    const after = previous ? [['previous_step', sameInstanceId(previous)] as const] : [];
    const lifecycle = { ...ownLifecycle, extraTriggers: new Map([...ownLifecycle.extraTriggers, ...after]) };
    const environment = new ScriptInputs();
    const writer = new ScriptWriter(environment);
    const conversion = convert({ ...outer, block, scope, lifecycle, environment, writer, findings, mayUseAlways });
    if (lifecycle.createsBeforeDestroy && conversion.fields.get('delete')) {
      findings.problem({
        message: `The create_before_destroy of ${title} is not converted: a replacement deletes first.`,
        hint: 'To create first, key a for_each by version and set delete_last.',
        location: lifecycle.createsBeforeDestroy,
      });
    }
    for (const style of writer.styles) findings.remark(STYLE_REMARKS[style]);
    parts.push({
      ...conversion,
      name: block === blocks.at(-1) ? outer.name : outer.newName(`${outer.name}_${parts.length + 1}`),
      kind: source.type === 'data' ? 'data' : 'resource',
      source,
      repetition,
      fields: () =>
        new Map([
          ...repetition.fields,
          ...conversion.fields,
          ['environment', environment.toCel()],
          ['assert', previous || assertions.length === 0 ? undefined : list(assertions)],
          ['replace_triggered_by', lifecycle.replacedBy],
          ['prevent_destroy', lifecycle.preventsDestroy || undefined],
        ]),
    });
  }
  if (parts.length > 1)
    findings.remark(
      `${title} runs on several machines, so it became ${parts.map(({ name }) => name).join(', then ')}.`,
    );
  outer.findings.include(findings);
  return { ...(parts.at(-1) as SpecBlock), parts };
}

/** The id of the instance of `block` that has the same key as the one at hand. */
function sameInstanceId({ name, repetition }: SpecBlock): Cel {
  const block = field(named('resources'), name);
  return field(hasKeys(repetition.kind) ? index(block, named('each.key', STRING)) : block, 'id', STRING);
}
