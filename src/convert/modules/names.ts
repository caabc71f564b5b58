import { mapValues, remember } from '../../model/util/maps.ts';
import type { ConvertedBlock } from '../blocks/convert-block.ts';
import { namespace, type Repetition } from '../blocks/repetition.ts';
import { constant, field, named, typed } from '../cel/build.ts';
import { ANY, type Cel, type Handle, listType, mapType, STRING, type Type } from '../cel/types.ts';
import { type OrRefusal, refuse, unwrap } from '../diagnostics/refusal.ts';
import type { HclBlock } from '../hcl/syntax.ts';
import type { TerraformModule } from '../terraform/configuration.ts';
import { isSecretAttribute } from '../terraform/sensitive-sources.ts';
import { type AddedVars, fixedVar, remainingResource } from './added-vars.ts';
import type { ConversionContext } from './context.ts';
import type { ConvertedVariable } from './vars.ts';

/** The parts of a module that a name can stand for. */
export interface ModuleParts {
  readonly module: TerraformModule;
  readonly context: ConversionContext;
  readonly calls: readonly string[];
  readonly added: AddedVars;
  readonly optional: Map<string, Cel>;
  /** References to what stays with Terraform. */
  readonly remaining: Map<string, Cel>;
  nameOf(address: string): string | undefined;
  block(address: string): OrRefusal<ConvertedBlock>;
  local(name: string): OrRefusal<Cel>;
  variable(name: string): OrRefusal<ConvertedVariable>;
  output(name: string): OrRefusal<Cel>;
  call(name: string): OrRefusal<{ readonly repetition: Repetition; readonly child: ModuleParts }>;
}

/** What the first name of a Terraform reference stands for. */
export function lookUp(root: string, parts: ModuleParts): Cel {
  const { module, context } = parts;
  switch (root) {
    case 'var':
      return namespace(root, (name) =>
        module.variables.has(name) ? unwrap(parts.variable(name)).reference : undefined,
      );
    case 'local':
      return namespace(root, (name) => (module.locals.has(name) ? unwrap(parts.local(name)) : undefined));
    case 'module':
      return namespace(root, (name) => (module.calls.has(name) ? calledModule(name, parts) : undefined));
    case 'data':
      return namespace(root, (type) => namespace(`data.${type}`, (name) => resource(`data.${type}.${name}`, parts)));
    case 'path': {
      // Scripts still run in Terraform's root folder, so its paths hold as they are.
      const paths = new Map(Object.entries({ module: module.path, root: '.', cwd: context.terraformDir }));
      return namespace(root, (name) => (paths.has(name) ? constant(paths.get(name) ?? '') : undefined));
    }
    case 'terraform': {
      const workspace = fixedVar(context.workspace, "Terraform's workspace", false);
      return namespace(root, (name) =>
        name === 'workspace' ? parts.added.add(name, name, workspace, STRING) : undefined,
      );
    }
    default:
      return namespace(root, (name) => resource(`${root}.${name}`, parts));
  }
}

function resource(address: string, parts: ModuleParts): Cel | undefined {
  const block = parts.module.resources.get(address);
  if (!block) return undefined;
  const name = parts.nameOf(address);
  if (name === undefined) {
    const instances = parts.context.state?.instancesOf(parts.calls, address) ?? [];
    return remember(parts.remaining, address, () => remainingResource(address, block, instances, parts.added));
  }
  const converted = unwrap(parts.block(address));
  const attribute: Handle['attribute'] = (self, key) =>
    converted.attribute(self, key) ?? refuse(`a spec cannot read the attribute "${key}" of ${address}`);
  const reference = field(named(converted.kind === 'data' ? 'data' : 'resources'), name);
  return shaped(reference, converted.repetition, { kind: 'handle', name: address, attribute }, parts);
}

function shaped(reference: Cel, repetition: Repetition, instance: Handle, parts: ModuleParts): Cel {
  if (repetition.kind === 'optional') parts.optional.set(reference.code, reference);
  return repetition.reference(reference, instance);
}

function calledModule(name: string, parts: ModuleParts): Cel {
  const title = `module.${name}`;
  const call = parts.call(name).value;
  if (!call) return remoteModule(title, parts.module.calls.get(name) as HclBlock, parts);
  const { repetition, child } = call;
  const { outputs } = child.module;
  const typeOf = (key: string): Type =>
    outputs.has(key) ? unwrap(child.output(key)).type : refuse(`${title} has no output "${key}"`);
  const instance: Handle = {
    kind: 'handle',
    name: title,
    attribute: (self, key) => field(field(self, 'outputs'), key, typeOf(key)),
    whole: (self) => field(self, 'outputs', { kind: 'object', fields: mapValues(outputs, (_, key) => typeOf(key)) }),
  };
  return shaped(field(named('modules'), name), repetition, instance, parts);
}

/** A module that stays in Terraform. Its outputs are not in Terraform's state, so their values are not known. */
function remoteModule(title: string, { attributes, location }: HclBlock, parts: ModuleParts): Cel {
  const read = (expression: string): Cel => {
    const added = fixedVar(undefined, `Terraform's ${expression}`, isSecretAttribute(expression), location);
    return parts.added.add(expression, expression, { ...added, expression: () => expression });
  };
  if (attributes.has('count')) return typed(read(title), listType(ANY));
  return attributes.has('for_each')
    ? typed(read(title), mapType(ANY))
    : namespace(title, (key) => read(`${title}.${key}`));
}
