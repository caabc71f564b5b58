import { join } from 'node:path';
import type { Location } from '../../model/diagnostic.ts';
import { type ConvertedBlock, convertBlock, isConvertible } from '../blocks/convert-block.ts';
import { type Repetition, readRepetition } from '../blocks/repetition.ts';
import { findShellProvider, readShellProvider, type ShellProvider } from '../blocks/shell-provider.ts';
import { constant, field, fixedText, named, referencesIn } from '../cel/build.ts';
import { asData } from '../cel/coerce.ts';
import { RUN_SOURCE } from '../cel/current-run.ts';
import { OTHER_HASH_HINT, PathTranslator } from '../cel/paths.ts';
import type { TerraformScope } from '../cel/scope.ts';
import { ANY, BOOL, type Cel, NUMBER } from '../cel/types.ts';
import { at, attempt, type OrRefusal, refuse } from '../diagnostics/refusal.ts';
import type { Expr, HclBlock } from '../hcl/syntax.ts';
import { MODULES_FOLDER, uniqueName } from '../output-names.ts';
import type { TerraformModule } from '../terraform/configuration.ts';
import { addressesRead } from '../terraform/references.ts';
import { isCredential } from '../terraform/sensitive-sources.ts';
import { translate } from '../translate/expression.ts';
import { AddedVars, fixedVar } from './added-vars.ts';
import type { ConversionContext } from './context.ts';
import { TERRAFORM_SOURCE } from './live.ts';
import { lookUp, type ModuleParts } from './names.ts';
import { type ConvertedVariable, readVariable } from './vars.ts';

export interface ConvertedCall {
  readonly repetition: Repetition;
  readonly child: ModuleConverter;
}

/**
 * Converts the parts of one module, each when it is first needed. Whether a block converts decides how others
 * refer to it: one that does not stays with Terraform, and its attributes become vars.
 */
export class ModuleConverter implements ModuleParts {
  readonly module: TerraformModule;
  readonly context: ConversionContext;
  /** The names of the calls that lead here. */
  readonly calls: readonly string[];
  readonly added: AddedVars;
  readonly scope: TerraformScope;
  /** References to the blocks and modules that have `enabled`. */
  readonly optional = new Map<string, Cel>();
  readonly remaining = new Map<string, Cel>();
  /** For a block or a call: what it must wait for because a block that stays in Terraform lies between them. */
  readonly indirectDependencies = new Map<HclBlock, string[]>();
  /** What the moved blocks take values from, as in `output.x` or `module.x`. Other outputs and calls are left out. */
  readonly needed = new Set<string>();
  readonly parent: ModuleConverter | undefined;
  private readonly names = new Map<string, string>();
  private readonly taken = new Set([`data ${RUN_SOURCE}`, `data ${TERRAFORM_SOURCE}`]);
  private readonly addressesRead: ReadonlySet<string>;
  /** The result for each part. It is undefined while that part is being converted, which reveals a cycle. */
  private readonly results = new Map<string, OrRefusal<unknown> | undefined>();
  /** References to the vars and locals that may hold a null. */
  private readonly nullable = new Set<string>();
  /** References to the vars and locals that hold a private value. */
  private readonly privates = new Set<string>();

  constructor(module: TerraformModule, context: ConversionContext, parent?: ModuleConverter) {
    this.module = module;
    this.context = context;
    this.parent = parent;
    this.calls = parent ? [...parent.calls, module.caller?.block.labels[0] ?? ''] : [];
    this.added = new AddedVars([...module.variables.keys(), ...module.locals.keys()], context.live && !parent);
    const specDir = parent ? join(context.outDir, MODULES_FOLDER) : context.outDir;
    this.scope = {
      lookup: (name) => lookUp(name, this),
      substitute: (expr) => this.secretVar(expr),
      optionalBlocksIn: ({ code }) => [...this.optional.values()].filter((block) => code.includes(`${block.code}.`)),
      unconvertedLocal: (name) => this.unconvertedLocal(name),
      remark: (text) => context.findings.remark(text),
      files: new PathTranslator(context.terraformDir, specDir, context.templates),
    };
    for (const [address, block] of [...module.resources].filter(([, each]) => isConvertible(each))) {
      const [, label = ''] = block.labels;
      const isTaken = this.taken.has(`${block.type} ${label}`);
      this.names.set(address, this.newName(block.type, isTaken ? block.labels.join('_') : label));
    }
    this.addressesRead = addressesRead(module);
  }

  /** Reserves a name for a block of type `resource` or `data`. */
  newName(blockType: string, hint: string): string {
    const name = uniqueName(hint, (each) => this.taken.has(`${blockType} ${each}`));
    this.taken.add(`${blockType} ${name}`);
    return name;
  }

  /** The name in the spec of a resource or data source that is converted. */
  nameOf(address: string): string | undefined {
    return this.names.has(address) && this.block(address).value ? this.names.get(address) : undefined;
  }

  block(address: string): OrRefusal<ConvertedBlock> {
    const block = this.module.resources.get(address) as HclBlock;
    const { findings, state } = this.context;
    return this.once(address, block.location, () =>
      convertBlock(block, {
        title: address,
        name: this.names.get(address) ?? '',
        isRead: this.addressesRead.has(address),
        newName: (hint) => this.newName(block.type, hint),
        instances: state?.instancesOf(this.calls, address) ?? [],
        scope: this.scope,
        findings,
        isPrivate: (value) => this.isPrivate(value),
        nameOf: (other) => this.nameOf(other),
        shellProvider: () => this.shellProvider(block),
      }),
    );
  }

  local(name: string): OrRefusal<Cel> {
    const expr = this.module.locals.get(name) as Expr;
    return this.once(`local.${name}`, expr.location, () => {
      const definition = translate(expr, this.scope);
      const reference = field(named('locals'), name, definition.type);
      if (this.mayHoldNull(definition)) this.nullable.add(reference.code);
      if (this.usesPrivate(definition)) this.privates.add(reference.code);
      return { ...reference, definition, sensitive: definition.sensitive };
    });
  }

  variable(name: string): OrRefusal<ConvertedVariable> {
    const source = this.module.variables.get(name) as HclBlock;
    return this.once(`var.${name}`, source.location, () => {
      const fromUser = this.parent ? undefined : this.context.given.get(name);
      const given = this.parent ? this.parent.argument(this, name) : fromUser?.value;
      const isSensitive = this.context.secrets.variables.has(source) || (!this.parent && isCredential(source, given));
      const variable = readVariable(source, given, isSensitive, !this.parent, (value) =>
        (this.parent ?? this).mayHoldNull(value),
      );
      const isFromEnvironment = fromUser?.source === 'environment' && ![NUMBER, BOOL].includes(variable.reference.type);
      const isPrivate = isSensitive || isFromEnvironment || (given && this.parent?.usesPrivate(given));
      if (isPrivate && (variable.value ?? variable.fallback)?.constant !== null)
        this.privates.add(variable.reference.code);
      if (variable.mayBeNull) this.nullable.add(variable.reference.code);
      return variable;
    });
  }

  output(name: string): OrRefusal<Cel> {
    const { attributes, location } = this.module.outputs.get(name) as HclBlock;
    return this.once(`output.${name}`, location, () =>
      asData(translate(attributes.get('value') ?? refuse('it has no value'), this.scope)),
    );
  }

  call(name: string): OrRefusal<ConvertedCall> {
    const block = this.module.calls.get(name) as HclBlock;
    return this.once(`module.${name}`, block.location, () => {
      const hint = 'To convert it too, copy it into a folder and make that its source.';
      const child = this.module.children.get(name) ?? refuse('its source is not a local folder', undefined, hint);
      return { repetition: readRepetition(block, this.scope), child: new ModuleConverter(child, this.context, this) };
    });
  }

  /** The converter of the module that this call includes, unless the call stays in Terraform. */
  childOf(name: string): ModuleConverter | undefined {
    return this.module.calls.has(name) ? this.call(name).value?.child : undefined;
  }

  private once<T>(id: string, location: Location, work: () => T): OrRefusal<T> {
    if (!this.results.has(id)) {
      this.results.set(id, undefined);
      const result = attempt(() => at(location, work));
      this.results.set(id, result);
    }
    return (this.results.get(id) as OrRefusal<T> | undefined) ?? refuse(`${id} depends on itself`);
  }

  private unconvertedLocal(name: string): Expr | undefined {
    const expr = this.module.locals.get(name);
    return expr && this.local(name).refusal?.hint === OTHER_HASH_HINT ? expr : undefined;
  }

  private argument(child: ModuleConverter, name: string): Cel | undefined {
    const call = this.call(child.calls.at(-1) ?? '').value;
    const expr = child.module.caller?.block.attributes.get(name);
    if (!expr || !call) return undefined;
    const forEach = call.repetition.fields.get('for_each') as Cel | undefined;
    if (forEach && this.mayHoldNull(forEach)) this.nullable.add('each.value');
    return translate(expr, call.repetition.scope);
  }

  private mayHoldNull({ code, type }: Cel): boolean {
    const mentions = (reference: string): boolean => code.includes(reference);
    return type === ANY || /\b(null|modules|fromJson|fromYaml)\b/.test(code) || [...this.nullable].some(mentions);
  }

  private isPrivate(value: Cel): boolean {
    // A secret cannot be null, so such a value stays an ordinary input.
    return this.usesPrivate(value) && !/\bnull\b/.test(value.code);
  }

  private usesPrivate({ code, sources = [] }: Cel): boolean {
    const isPrivateName = (reference: string): boolean =>
      this.privates.has(reference) || !!this.added.byReference.get(reference)?.isSensitive();
    if (code.startsWith('each.value')) return sources.some((source) => this.usesPrivate(source));
    return /\bsensitive\(/.test(code) || referencesIn(code).some(isPrivateName);
  }

  private secretVar(expr: Expr): Cel | undefined {
    const name = this.context.secrets.literals.get(expr);
    if (name === undefined || expr.kind !== 'literal') return undefined;
    const added = fixedVar(expr.value, 'Written out in the Terraform configuration', true, expr.location);
    return { ...this.added.add(expr, name.toLowerCase(), added, constant(expr.value).type), sensitive: true };
  }

  private shellProvider(resource: HclBlock): ShellProvider {
    const found = findShellProvider(this.module, resource);
    if (!found) return { secrets: [], mutex: 'shell' };
    let owner: ModuleConverter = this;
    while (owner.parent && owner.module !== found.module) owner = owner.parent;
    const carry = (value: Cel, name: string): Cel => {
      if (owner === this) return value;
      const text = fixedText(value);
      if (text !== undefined) return constant(text);
      const added = {
        ...fixedVar(undefined, "From the shell provider's environment", false),
        computed: { depth: owner.calls.length, value },
      };
      return this.added.add(value.code, `shell_${name.toLowerCase()}`, added, value.type);
    };
    return readShellProvider(found.block, owner.scope, this.context.findings, carry);
  }
}
