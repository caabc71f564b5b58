import { own } from '../../model/util/dict.ts';
import { binary, call, choose, constant, isNull, itemAt, list, resolved, size, typeOfAny } from '../cel/build.ts';
import { asData, asOperand } from '../cel/coerce.ts';
import type { TerraformScope, Translate } from '../cel/scope.ts';
import { ANY, type Cel, itemType, mapType } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { descendantsOf, type Expr } from '../hcl/syntax.ts';
import { COLLECTION_FUNCTIONS } from './collections.ts';
import { FILE_FUNCTIONS } from './files.ts';
import { NUMBER_FUNCTIONS } from './numbers.ts';
import { PATTERN_FUNCTIONS } from './patterns.ts';
import type { TerraformFunction } from './signature.ts';
import { TEXT_FUNCTIONS } from './text.ts';

const FUNCTIONS: Record<string, TerraformFunction> = {
  ...TEXT_FUNCTIONS,
  ...PATTERN_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...COLLECTION_FUNCTIONS,
  ...FILE_FUNCTIONS,
};

export const FUNCTION_NAMES: readonly string[] = [...Object.keys(FUNCTIONS), 'try', 'can'].sort();

export function translateCall(expr: Extract<Expr, { kind: 'call' }>, scope: TerraformScope, translate: Translate): Cel {
  const { name } = expr;
  let args = expr.args.map((arg) => translate(arg, scope));
  if (name === 'try' || name === 'can') {
    const guards = expr.args.map((arg, at) => (isUnconditional(arg) ? scope.optionalBlocksIn(args[at] as Cel) : []));
    return name === 'try'
      ? firstThatWorks(args, guards)
      : firstThatWorks(args.map(works).concat(constant(false)), guards);
  }
  const hint = 'Compute the value in a data source, or pass it as a var.';
  const known = own(FUNCTIONS, name) ?? refuse(`shellform has no function like ${name}()`, undefined, hint);
  const last = args.at(-1);
  if (expr.expands && last) {
    if (name === 'merge' && !last.items) return call(name, mapType(itemType(itemType(last.type))), ...args);
    if ((name === 'min' || name === 'max') && args.length === 1 && !resolved(last).items) {
      const sorted = call('sort', last.type, last);
      return itemAt(name === 'min' ? sorted : call('reverse', last.type, sorted), 0);
    }
    args = [...args.slice(0, -1), ...(resolved(last).items ?? refuse(`it expands a computed list into ${name}()`))];
  }
  const { parameters, optional, rest } = known;
  if (args.length < parameters.length - optional || (args.length > parameters.length && !rest)) {
    refuse(`it calls ${name}() with the wrong number of arguments`);
  }
  const operands = args.map((arg, at) => asOperand(arg, parameters[at] ?? rest ?? ANY));
  return known.build(operands, scope, translate);
}

function isUnconditional(expr: Expr): boolean {
  return descendantsOf(expr).every(({ kind }) => kind !== 'conditional' && kind !== 'splat');
}

function works(value: Cel): Cel {
  return binary(size(list([asData(value)])), '>', constant(0));
}

/** `guards` holds, for each argument, the blocks that must be enabled for it to work. */
function firstThatWorks(args: readonly Cel[], guards: readonly (readonly Cel[])[]): Cel {
  const [first = refuse('it calls try() with no argument'), ...others] = args;
  if (others.length === 0) return first;
  const fallback = firstThatWorks(others, guards.slice(1));
  const rest = guards.slice(1).flat().length === 0 ? others : [fallback];
  const tried = call('try', typeOfAny(args), first, ...rest);
  return (guards[0] ?? []).reduce((value, block) => choose(isNull(block), fallback, value), tried);
}
