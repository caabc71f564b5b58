import { remember } from '../../model/util/maps.ts';
import { ANY, type Cel, STRING } from '../cel/types.ts';
import { childrenOf, descendantsOf, type Expr, expressionsOf, type HclBlock, pathOf, wordOf } from '../hcl/syntax.ts';
import type { TerraformModule } from './configuration.ts';
import { declaredType } from './variables.ts';

export const SECRET_NAME = /passw|secret|token|private_?key|api_?key|access_?key|credential/i;

/** For what stays in Terraform. Only newer states mark the attributes that a provider calls sensitive. */
export function isSecretAttribute(name: string): boolean {
  return SECRET_NAME.test(name) || /kube_?(admin_)?config|connection_string|(client|primary|secondary)_key/i.test(name);
}

type Path = readonly (string | undefined)[];

/** Where a configuration holds the values that it treats as sensitive, none of which may stand in a spec. */
export class SensitiveSources {
  /** Written-out values, each with the name that it is given under. */
  readonly literals = new Map<Expr, string>();
  readonly variables = new Set<HclBlock>();
  private readonly followed = new Map<Expr, Set<string>>();

  constructor(root: TerraformModule) {
    this.search(root);
  }

  private search(module: TerraformModule): void {
    const isSensitive = (block: HclBlock): boolean => wordOf(block.attributes.get('sensitive')) === 'true';
    for (const [name, variable] of module.variables) if (isSensitive(variable)) this.followVariable(module, name, []);
    for (const block of module.blocks) {
      const name = block.labels.at(-1) ?? 'secret';
      const calls = expressionsOf(block)
        .flatMap(descendantsOf)
        .filter((expr) => expr.kind === 'call' && expr.name === 'sensitive');
      const output = block.type === 'output' && isSensitive(block) ? block.attributes.get('value') : undefined;
      if (output?.kind === 'literal') this.follow(module, block, output, [], name);
      for (const expr of [block.attributes.get('sensitive_environment'), ...calls])
        this.follow(module, block, expr, [], name);
      for (const key of privateKeysIn(block)) this.follow(module, block, key, [], `${name}_private_key`);
    }
    for (const child of module.children.values()) this.search(child);
  }

  /** Marks the sources of what lies at `path` inside `expr`. An undefined step stands for every key. */
  private follow(
    module: TerraformModule,
    owner: HclBlock | undefined,
    expr: Expr | undefined,
    path: Path,
    name: string,
  ): void {
    if (!expr || !this.isNew(module, expr, path)) return;
    const into = (child: Expr, rest = path, label = name): void => this.follow(module, owner, child, rest, label);
    const [root, first, ...rest] = pathOf(expr);
    if (root === 'var' && first) this.followVariable(module, first, [...rest, ...path]);
    else if (root === 'local' && first)
      this.follow(module, undefined, module.locals.get(first), [...rest, ...path], first);
    else if (root === 'each' && first === 'value')
      this.follow(module, owner, owner?.attributes.get('for_each'), [undefined, ...rest, ...path], name);
    else if (root === 'self' && first) {
      const argument = owner?.attributes.get(first === 'output' ? 'input' : first);
      this.follow(module, owner, argument, [...rest, ...path], name);
    } else if (root !== undefined) return;
    else if (expr.kind === 'literal') {
      if (expr.value !== null && expr.value !== '' && typeof expr.value !== 'boolean') this.literals.set(expr, name);
    } else if (expr.kind === 'object') {
      for (const [key, value] of expr.entries) {
        const word = wordOf(key);
        if (path[0] === undefined || path[0] === word) into(value, path.slice(1), word ? `${name}_${word}` : name);
      }
    } else for (const child of sourcesOf(expr)) into(child, expr.kind === 'list' ? path.slice(1) : path);
  }

  private followVariable(module: TerraformModule, name: string, path: Path): void {
    const variable = module.variables.get(name);
    const { caller } = module;
    const argument = caller?.block.attributes.get(name);
    if (variable && (!argument || path.length === 0)) this.variables.add(variable);
    if (caller) this.follow(caller.module, caller.block, argument, path, `${caller.block.labels[0]}_${name}`);
  }

  private isNew(module: TerraformModule, expr: Expr, path: Path): boolean {
    const seen = remember(this.followed, expr, () => new Set<string>());
    let id = path.slice(0, 8).join('.');
    for (let at = module; at.caller; at = at.caller.module) id += `/${at.caller.block.labels[0]}`;
    return seen.size < seen.add(id).size;
  }
}

function privateKeysIn(block: HclBlock): Expr[] {
  const own = block.type === 'connection' ? block.attributes.get('private_key') : undefined;
  return own ? [own] : block.blocks.flatMap(privateKeysIn);
}

/** The parts of an expression that may be the secret in its value. */
function sourcesOf(expr: Expr): readonly Expr[] {
  if (expr.kind === 'conditional') return [expr.whenTrue, expr.whenFalse];
  if (expr.kind === 'index') return [expr.target];
  if (expr.kind === 'for') return [expr.collection];
  let parts = childrenOf(expr);
  if (expr.kind === 'call') {
    // Paths, keys, patterns and separators are no secrets.
    if (/file|path/.test(expr.name)) return expr.args.slice(1).filter(({ kind }) => kind === 'object');
    if (expr.name === 'lookup') return parts.filter((_part, at) => at !== 1);
    if (['format', 'join', 'split'].includes(expr.name)) parts = parts.slice(1);
    else if (['replace', 'substr', 'element', 'trimprefix', 'trimsuffix'].includes(expr.name)) return parts.slice(0, 1);
    else return parts;
  }
  // In "https://${var.user}:${var.password}@${var.host}" the names tell which part is the secret.
  const named = parts.filter((part) => pathOf(part).some((step) => SECRET_NAME.test(step ?? '')));
  return expr.kind !== 'list' && named.length > 0 ? named : parts;
}

const CREDENTIAL_NAME = /(passw(or)?d|passphrase|secret|token|(private|api|access|secret)[_-]?key|credentials?)$/i;

/** Whether a root variable that is not marked as sensitive still looks like it holds a credential. */
export function isCredential(variable: HclBlock, given: Cel | undefined): boolean {
  // A default stands in the .tf files already, so it is as public as the spec.
  if (!given && variable.attributes.has('default')) return false;
  return CREDENTIAL_NAME.test(variable.labels[0] ?? '') && [STRING, ANY].includes(declaredType(variable));
}
