import { constant, object } from '../cel/build.ts';
import { asOperand, asText } from '../cel/coerce.ts';
import type { TerraformScope } from '../cel/scope.ts';
import { BOOL, type Cel } from '../cel/types.ts';
import type { ConversionFindings } from '../diagnostics/findings.ts';
import { attempt, refuse } from '../diagnostics/refusal.ts';
import type { HclBlock } from '../hcl/syntax.ts';
import { required } from './arguments.ts';

/** The entries of `assert` for these `validation` and `precondition` blocks. What does not convert is a problem. */
export function convertConditions(
  blocks: readonly HclBlock[],
  title: string,
  scope: TerraformScope,
  findings: ConversionFindings,
): Cel[] {
  return blocks.flatMap((block) => {
    const result = attempt(() => assertion(block, title, scope));
    if (!result.refusal) return result.value;
    findings.problem({
      message: `The ${block.type} of ${title} is not converted: ${result.refusal.message}.`,
      hint: 'Check it in a script, or with "assert".',
      location: block.location,
    });
    return [];
  });
}

export function conditionsIn({ blocks }: HclBlock): HclBlock[] {
  return blocks.filter(({ type }) => type.endsWith('condition'));
}

function assertion(block: HclBlock, title: string, scope: TerraformScope): Cel {
  if (block.type === 'postcondition') refuse('a spec checks nothing after a script');
  if (title.startsWith('data.')) refuse('a data source takes no assertions');
  const [condition] = required(block, 'condition', scope);
  // A check is worth keeping even if its wording cannot be.
  const wording = attempt(() => asText(required(block, 'error_message', scope)[0]));
  const message = wording.value ?? constant(`The ${block.type} of ${title} does not hold.`);
  return object(new Map(Object.entries({ that: asOperand(condition, BOOL), message })));
}
