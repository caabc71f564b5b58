import { fixedText, object, resolved } from '../cel/build.ts';
import type { TerraformScope } from '../cel/scope.ts';
import type { Cel } from '../cel/types.ts';
import type { ConversionFindings } from '../diagnostics/findings.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { type HclBlock, pathOf, wordOf } from '../hcl/syntax.ts';
import { checkedName } from '../scripts/inputs.ts';
import { type Interpreter, readInterpreter } from '../scripts/script.ts';
import type { TerraformModule } from '../terraform/configuration.ts';
import { allowOnly, argument } from './arguments.ts';

export interface ShellProvider {
  readonly environment?: Cel;
  /** The names in its `sensitive_environment`. */
  readonly secrets: readonly string[];
  readonly interpreter?: Interpreter;
  /** Absent with `enable_parallelism`. */
  readonly mutex?: string;
}

/** The `provider "shell"` block that a resource uses, and the module that holds it. */
export function findShellProvider(
  start: TerraformModule,
  resource: HclBlock,
): { module: TerraformModule; block: HclBlock } | undefined {
  const chosen = resource.attributes.get('provider');
  let name = chosen ? pathOf(chosen).join('.') : 'shell';
  for (let module: TerraformModule | undefined = start; module; module = module.caller?.module) {
    const block = module.blocks.find((each) => each.type === 'provider' && providerName(each) === name);
    if (block) return { module, block };
    const passed = module.caller?.block.attributes.get('providers');
    const entries = passed?.kind === 'object' ? passed.entries : [];
    const [, outer] = entries.find(([key]) => (wordOf(key) ?? pathOf(key).join('.')) === name) ?? [];
    if (outer) name = pathOf(outer).join('.');
  }
  return name.includes('.') ? refuse(`there is no provider ${name}`, chosen?.location) : undefined;
}

function providerName({ labels, attributes }: HclBlock): string {
  return [...labels, wordOf(attributes.get('alias'))].filter(Boolean).join('.');
}

/** `carry` brings a value from the provider's module into the resource's. */
export function readShellProvider(
  block: HclBlock,
  scope: TerraformScope,
  findings: ConversionFindings,
  carry: (value: Cel, name: string) => Cel,
): ShellProvider {
  allowOnly(block, ['alias', 'version', 'environment', 'sensitive_environment', 'interpreter', 'enable_parallelism']);
  const environment = argument(block, 'environment', scope);
  const entries = environment && resolved(environment).entries;
  const parallelism = argument(block, 'enable_parallelism', scope);
  const isParallel =
    parallelism && (fixedText(parallelism) ?? refuse('enable_parallelism is computed', block.location)) === 'true';
  const interpreter = readInterpreter(argument(block, 'interpreter', scope));
  const secrets = secretNames(block, scope);
  if (secrets.length > 0) {
    findings.warn({
      message: `The provider's sensitive_environment became "secrets", which are never stored.`,
      hint: `Set ${secrets.join(', ')} in the environment in which you run shellform.`,
      location: block.location,
    });
  }
  return {
    environment: entries
      ? object(new Map([...entries].map(([name, value]) => [name, carry(value, name)])))
      : environment && carry(environment, 'environment'),
    secrets,
    interpreter: interpreter?.computedInterpreter
      ? { ...interpreter, computedInterpreter: carry(interpreter.computedInterpreter, 'interpreter') }
      : interpreter,
    mutex: isParallel ? undefined : providerName(block),
  };
}

/** Only the names are needed, so the values may be anything. */
function secretNames(block: HclBlock, scope: TerraformScope): string[] {
  const expr = block.attributes.get('sensitive_environment');
  if (!expr) return [];
  const map = expr.kind === 'object' ? undefined : argument(block, 'sensitive_environment', scope);
  const names =
    expr.kind === 'object'
      ? expr.entries.map(([key]) => (key.kind === 'literal' ? wordOf(key) : undefined))
      : [...((map && resolved(map).entries?.keys()) ?? [undefined])];
  return names.map((name) =>
    checkedName(name ?? refuse("the names in its provider's sensitive_environment are computed", expr.location)),
  );
}
