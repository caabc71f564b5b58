import type { TerraformScope, Translate } from '../cel/scope.ts';
import type { Cel, Type } from '../cel/types.ts';

/** Arguments are counted and converted to these types before `build` sees them. */
export interface TerraformFunction {
  readonly parameters: readonly Type[];
  /** How many of the last parameters may be left out. */
  readonly optional: number;
  readonly rest?: Type;
  build(args: readonly Cel[], scope: TerraformScope, translate: Translate): Cel;
}

export function define(parameters: readonly Type[], build: (...args: Cel[]) => Cel, optional = 0): TerraformFunction {
  return { parameters, optional, build: (args) => build(...args) };
}

/** Takes one argument or more. */
export function variadic(type: Type, build: (args: readonly Cel[]) => Cel): TerraformFunction {
  return { parameters: [type], optional: 0, rest: type, build };
}

export function scoped(
  parameters: readonly Type[],
  build: (context: TerraformScope & { translate: Translate }, ...args: Cel[]) => Cel,
): TerraformFunction {
  return { parameters, optional: 0, build: (args, scope, translate) => build({ ...scope, translate }, ...args) };
}
