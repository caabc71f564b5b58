import { hasKeys } from '../blocks/repetition.ts';
import { constant, index, named } from '../cel/build.ts';
import { type Cel, STRING } from '../cel/types.ts';
import type { Fields } from '../output/spec-text.ts';
import { type AddedVar, fixedVar } from './added-vars.ts';
import type { ConvertedCall, ModuleConverter } from './converter.ts';
import { calledOutput, type TerraformOutputs } from './live.ts';
import { declaration, declareVariable, type UsedVars } from './vars.ts';

/** Declares the vars of a called module in `declared`, and gives the values that the call passes for them. */
export function passVars(
  parent: ModuleConverter,
  call: ConvertedCall,
  used: UsedVars,
  declared: Fields,
  outputs: TerraformOutputs,
): Fields {
  const passed: Fields = new Map();
  for (const [name, variable] of used.variables) {
    let { value, fallback } = variable;
    if (variable.isSensitive && fallback && ![null, ''].includes(fallback.constant as string)) {
      const secret = fixedVar(fallback.constant, `The default of var.${name}`, true, variable.source.location);
      value ??= parent.added.add(variable.source, `${call.child.calls.at(-1)}_${name}`, secret);
      fallback = undefined;
    }
    // A null gives a var its default, where Terraform keeps the null.
    declared.set(name, declareVariable(variable, value && variable.mayBeNull ? constant(null) : fallback));
    passed.set(name, value);
  }
  for (const [name, added] of used.added) {
    const fallback = added.instances || added.computed ? constant(null) : undefined;
    declared.set(name, declaration(fallback, new Map([['description', added.description]])));
    if (added.expression) outputs.add(call.child.module, name, added);
    passed.set(name, handDown(parent, call, name, added));
  }
  return new Map([...passed].filter(([, value]) => value !== undefined));
}

/** Gives the caller a var of its own for one that a module needs, with an entry for each instance of the call. */
function handDown(parent: ModuleConverter, { child, repetition }: ConvertedCall, name: string, added: AddedVar): Cel {
  const { kind } = repetition;
  const depth = parent.calls.length;
  const { instances, computed } = added;
  if (computed?.depth === depth) return computed.value;
  const hint = `${child.calls.at(-1)}_${name}`;
  // The workspace and a provider's settings are the same for every call, which can therefore share one var.
  if (!added.location) return parent.added.add(computed?.value.code ?? name, name, added);
  const expression = added.expression && ((): string => calledOutput(child.calls.at(-1) ?? '', kind, name));
  if (!instances && !(expression && hasKeys(kind))) return parent.added.add(added, hint, { ...added, expression });
  const valueIn: AddedVar['valueIn'] = (keys) => {
    if (!instances) return undefined;
    if (kind === 'single') return added.valueIn([...keys, undefined]);
    if (kind === 'optional') return added.valueIn([...keys, '0']) ?? null;
    const own = instances
      .filter(({ modules }) => keys.every((key, at) => key === modules[at]?.key))
      .map(({ modules }) => modules[depth]?.key);
    return Object.fromEntries([...new Set(own)].map((key) => [key, added.valueIn([...keys, key]) ?? null]));
  };
  const value = parent.added.add(added, hint, { ...added, valueIn, expression });
  return hasKeys(kind) ? index(value, named('each.key', STRING)) : value;
}
