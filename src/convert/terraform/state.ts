import { join } from 'node:path';
import type { Step } from '../../model/address.ts';
import { UserError } from '../../model/diagnostic.ts';
import { mapDict, own } from '../../model/util/dict.ts';
import { isJsonObject, type Json, type JsonObject, tryParseJson } from '../../model/util/json.ts';
import { append } from '../../model/util/maps.ts';
import { kindOfPath, readSourceFile } from '../../platform/files.ts';
import { type HclBlock, hclString } from '../hcl/syntax.ts';
import type { TerraformModule } from './configuration.ts';

/** One instance in Terraform's state. */
export interface TerraformObject {
  /** As Terraform's commands take it. */
  readonly address: string;
  readonly modules: readonly Step[];
  /** `type.name` or `data.type.name`. */
  readonly block: string;
  readonly key?: string;
  readonly attributes: JsonObject;
  readonly sensitiveAttributes: readonly string[];
  readonly tainted: boolean;
  /** An old object that a replacement has yet to destroy. */
  readonly deposed: boolean;
}

export class TerraformState {
  readonly objects: readonly TerraformObject[];
  private readonly byDeclaration = new Map<string, TerraformObject[]>();

  constructor(objects: readonly TerraformObject[]) {
    this.objects = objects;
    for (const object of objects.filter(({ deposed }) => !deposed)) {
      const id = [...object.modules.map(({ name }) => name), object.block].join('/');
      append(this.byDeclaration, id, object);
    }
  }

  /** The instances of a block, in every instance of the modules that these calls lead to. */
  instancesOf(calls: readonly string[], block: string): readonly TerraformObject[] {
    return this.byDeclaration.get([...calls, block].join('/')) ?? [];
  }
}

export function workspaceOf(dir: string, cwd: string, chosen: string | undefined): string {
  const path = join(dir, '.terraform', 'environment');
  return chosen || (kindOfPath(path) && readSourceFile(path, cwd).text.trim()) || 'default';
}

/** The block that keeps the state elsewhere than in the default file. */
export function backendOf({ blocks }: TerraformModule): HclBlock | undefined {
  return blocks
    .flatMap((block) => (block.type === 'terraform' ? block.blocks : []))
    .filter(({ type }) => type === 'backend' || type === 'cloud')
    .find(({ labels, attributes }) => labels[0] !== 'local' || attributes.size > 0);
}

/** The state that Terraform keeps when it has no backend, if it is there. */
export function readLocalState(dir: string, workspace: string, cwd: string): TerraformState | undefined {
  const path = join(dir, ...(workspace === 'default' ? [] : ['terraform.tfstate.d', workspace]), 'terraform.tfstate');
  return kindOfPath(path) ? readTerraformState(path, cwd) : undefined;
}

export function readTerraformState(path: string, cwd: string): TerraformState {
  const { name, text } = readSourceFile(path, cwd);
  const pullAgain = 'Write a current copy with "terraform state pull", and name it with --tfstate.';
  const fail = (problem: string, hint = pullAgain): never => {
    throw new UserError({ message: `${name} ${problem}.`, hint });
  };
  const state = tryParseJson(text);
  if (state === undefined) return fail(text.trim() === '' ? 'is empty' : 'is not valid JSON');
  if (!isJsonObject(state)) return fail('is not a Terraform state');
  if (state.encrypted_data !== undefined) fail('is encrypted');
  if (typeof state.version !== 'number') fail('is not a Terraform state');
  if (state.version !== 4) {
    const hint = 'Terraform 0.12 and later, and OpenTofu, write version 4. Apply once with one of them.';
    fail(`is a state of version ${state.version}, and only version 4 is read`, state.backend ? undefined : hint);
  }
  const objectsIn = (list: Json | undefined): JsonObject[] =>
    Array.isArray(list) && list.every(isJsonObject)
      ? list
      : fail('is damaged: it lacks a list of resources or instances');
  return new TerraformState(
    objectsIn(state.resources).flatMap((resource) =>
      objectsIn(resource.instances).map(
        (instance) => toObject(resource, instance) ?? fail('is damaged: a resource lacks its name or attributes'),
      ),
    ),
  );
}

const MODULE_STEP = /module\.([^.[]+)(?:\[(\d+|"(?:[^"\\]|\\.)*")\])?/g;

function toObject(resource: JsonObject, instance: JsonObject): TerraformObject | undefined {
  const { type, name, mode, module = '' } = resource;
  const { attributes, index_key: key, sensitive_attributes: paths } = instance;
  if (typeof type !== 'string' || typeof name !== 'string' || typeof module !== 'string') return undefined;
  if (!isJsonObject(attributes)) return undefined;
  const block = `${mode === 'data' ? 'data.' : ''}${type}.${name}`;
  const index = key === undefined ? '' : `[${hclString(key)}]`;
  return {
    address: `${module && `${module}.`}${block}${index}`,
    modules: [...module.matchAll(MODULE_STEP)].map(([, step = '', stepKey]) => ({
      name: step,
      key: stepKey && unquote(stepKey),
    })),
    block,
    key: key === undefined ? undefined : String(key),
    attributes: mapDict(attributes, withoutType),
    sensitiveAttributes: Array.isArray(paths) ? paths.map((steps) => String(valueAt(steps, ['0', 'value']))) : [],
    tainted: instance.status === 'tainted',
    deposed: instance.deposed !== undefined,
  };
}

function unquote(key: string): string {
  const parsed = tryParseJson(key);
  // A key that is not JSON matches no instance, and its objects are reported.
  return parsed === undefined ? key : String(parsed).replace(/([$%])\1\{/g, '$1{');
}

/** An attribute that takes any type is stored beside the type that it has. */
function withoutType(value: Json): Json {
  return isJsonObject(value) && Object.keys(value).sort().join() === 'type,value' && isTypeName(value.type)
    ? (value.value ?? null)
    : value;
}

function isTypeName(type: Json | undefined): boolean {
  return Array.isArray(type) || ['string', 'number', 'bool'].includes(String(type));
}

export function valueAt(json: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce<Json | undefined>((value, step) => {
    if (Array.isArray(value)) return value[Number(step)];
    return isJsonObject(value) ? own(value, step) : undefined;
  }, json);
}
