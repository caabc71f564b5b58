import type { Location } from '../../model/diagnostic.ts';
import type { Json } from '../../model/util/json.ts';
import { constant, field, named, typed } from '../cel/build.ts';
import { ANY, type Cel, type Handle, listType, mapType, type Type } from '../cel/types.ts';
import { type HclBlock, hclString } from '../hcl/syntax.ts';
import { uniqueName } from '../output-names.ts';
import { isSecretAttribute, SECRET_NAME } from '../terraform/sensitive-sources.ts';
import { type TerraformObject, valueAt } from '../terraform/state.ts';

/** A var that the conversion adds, such as one for `aws_vpc.net.id`. A module gets its value from the root spec. */
export interface AddedVar {
  readonly description: string;
  readonly location?: Location;
  isSensitive(): boolean;
  /** Its value in the module instance that has these keys, one for each call on the way. */
  valueIn(keys: readonly (string | undefined)[]): Json | undefined;
  /** For a value from a block that stays in Terraform: the HCL that gives it, for an `output` block. */
  expression?(): string;
  /** Set if the value differs between the instances of a module. */
  readonly instances?: readonly TerraformObject[];
  /** Set if a module further up computes it. */
  readonly computed?: { readonly depth: number; readonly value: Cel };
}

export class AddedVars {
  readonly byName = new Map<string, AddedVar>();
  readonly byReference = new Map<string, AddedVar>();
  private readonly names = new Map<unknown, string>();
  private readonly declared: ReadonlySet<string>;
  private readonly isLive: boolean;

  constructor(declared: Iterable<string>, isLive: boolean) {
    this.declared = new Set(declared);
    this.isLive = isLive;
  }

  /** The same `id` always gives the same var. */
  add(id: unknown, hint: string, added: AddedVar, type: Type = ANY): Cel {
    const name = this.names.get(id) ?? uniqueName(hint, (each) => this.declared.has(each) || this.byName.has(each));
    this.names.set(id, name);
    this.byName.set(name, added);
    const reference = this.reference(name, type);
    this.byReference.set(reference.code, added);
    return reference;
  }

  /** With `--live`, a value from Terraform is no var, but a local that reads Terraform's outputs. */
  isLocal(name: string): boolean {
    return this.isLive && !!this.byName.get(name)?.expression;
  }

  reference(name: string, type: Type = ANY): Cel {
    return field(named(this.isLocal(name) ? 'locals' : 'vars'), name, type);
  }
}

export function fixedVar(
  value: Json | undefined,
  description: string,
  isSensitive: boolean,
  location?: Location,
): AddedVar {
  return { description, location, isSensitive: () => isSensitive, valueIn: () => value };
}

/** Takes a value from the objects that one module instance has for a block. */
type Picker = (objects: TerraformObject[]) => Json | undefined;

/** A reference to a resource that stays with Terraform: vars that hold just the attributes that are read. */
export function remainingResource(
  address: string,
  block: HclBlock,
  instances: readonly TerraformObject[],
  vars: AddedVars,
): Cel {
  const hint = address.replace(/^data\./, '');
  const isSecret = (path: readonly string[]): boolean =>
    isSecretAttribute(path.join()) ||
    (SECRET_NAME.test(block.labels[0] ?? '') && !['id', 'name', 'arn'].includes(path[0] ?? '')) ||
    instances.some(({ sensitiveAttributes }) => sensitiveAttributes.includes(path[0] ?? ''));
  const sample = (path: readonly string[]): Json | undefined => valueAt(instances[0]?.attributes, path);
  const typeAt = (path: readonly string[]): Type => constant(sample(path) ?? null).type;
  const supply = (path: readonly string[], pick: Picker, own: Pick<AddedVar, 'isSensitive' | 'expression'>): Cel => {
    const name = [address, ...path].join('.');
    const valueIn: AddedVar['valueIn'] = (keys) =>
      pick(instances.filter(({ modules }) => modules.every(({ key }, at) => key === keys[at])));
    const added = { description: `Terraform's ${name}`, location: block.location, valueIn, instances, ...own };
    return vars.add(name, [hint, ...path].join('_'), added);
  };
  const part = (path: readonly string[]): Cel => ({
    ...supply(path, ([only]) => valueAt(only?.attributes, path), {
      isSensitive: () => isSecret(path),
      expression: () => address + path.map(hclStep).join(''),
    }),
    type: typeAt(path),
    shortcut: (key) => {
      const deeper = [...path, String(key.constant)];
      return key.constant !== undefined && sample(deeper) !== undefined ? part(deeper) : undefined;
    },
  });

  const read = new Set<string>();
  const [isKeyed, isCounted] = [block.attributes.has('for_each'), block.attributes.has('count')];
  const attribute: Handle['attribute'] = (self, name) => {
    read.add(name);
    return isKeyed || isCounted ? field(self, name, typeAt([name])) : part([name]);
  };
  let isReadWhole = false;
  const instance: Handle = {
    kind: 'handle',
    name: address,
    attribute,
    whole: (self) => {
      isReadWhole = true;
      return typed(self, ANY);
    },
  };
  const excerpt = ({ attributes }: TerraformObject): Json =>
    isReadWhole ? attributes : Object.fromEntries([...read].map((name) => [name, valueAt(attributes, [name]) ?? null]));
  const gather: Picker = (objects) => {
    if (isCounted) return objects.toSorted((left, right) => Number(left.key) - Number(right.key)).map(excerpt);
    return isKeyed
      ? Object.fromEntries(objects.map((object) => [object.key, excerpt(object)]))
      : objects[0] && excerpt(objects[0]);
  };
  const expression = (): string => {
    const picked = `{ ${[...read].map((name) => `${name} = item.${name}`).join(', ')} }`;
    if (isReadWhole || !(isKeyed || isCounted)) return address;
    return isCounted ? `[for item in ${address} : ${picked}]` : `{ for key, item in ${address} : key => ${picked} }`;
  };
  // Any attribute of a whole resource may be a secret.
  const isSensitive = (): boolean => isReadWhole || [...read].some((name) => isSecret([name]));
  const whole = supply([], gather, { isSensitive, expression });
  return typed(whole, isKeyed ? mapType(instance) : isCounted ? listType(instance) : instance);
}

function hclStep(key: string): string {
  if (/^[A-Za-z_][\w-]*$/.test(key)) return `.${key}`;
  return `[${/^(0|[1-9]\d*)$/.test(key) ? key : hclString(key)}]`;
}
