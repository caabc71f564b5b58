import { join, posix, relative } from 'node:path';
import { type Diagnostic, diagnosticsOf, type SourceFile, UserError } from '../../model/diagnostic.ts';
import { LIMITS } from '../../model/limits.ts';
import { remember } from '../../model/util/maps.ts';
import { listFolder, readSourceFile } from '../../platform/files.ts';
import { parseJsonFile } from '../hcl/json.ts';
import { parseFile } from '../hcl/parse.ts';
import { type Expr, type HclBlock, LABEL_COUNTS, wordOf } from '../hcl/syntax.ts';
import { OUTPUTS_FILE } from '../output-names.ts';

/** One folder of Terraform files, as one call sees it. */
export interface TerraformModule {
  /** Terraform's `path.module`. */
  readonly path: string;
  readonly caller?: { readonly module: TerraformModule; readonly block: HclBlock };
  readonly blocks: readonly HclBlock[];
  readonly variables: ReadonlyMap<string, HclBlock>;
  readonly locals: ReadonlyMap<string, Expr>;
  /** By `type.name` or `data.type.name`. */
  readonly resources: ReadonlyMap<string, HclBlock>;
  readonly calls: ReadonlyMap<string, HclBlock>;
  readonly outputs: ReadonlyMap<string, HclBlock>;
  /** For the calls whose source is a folder. */
  readonly children: Map<string, TerraformModule>;
}

/** Reads the root module in `root`, which is absolute, and each local module that it calls. */
export async function loadTerraformModules(root: string, cwd: string): Promise<TerraformModule> {
  const folders = new Map<string, Promise<HclBlock[]>>();

  async function load(path: string, caller: TerraformModule['caller'], depth: number): Promise<TerraformModule> {
    const location = caller?.block.location;
    if (depth > LIMITS.moduleNesting) throw new UserError({ message: 'This module calls itself.', location });
    const blocks = await remember(folders, path, () => readFolder(join(root, path), cwd, location));
    const module = sortBlocks(path, caller, blocks);
    for (const [name, block] of module.calls) {
      const source = wordOf(block.attributes.get('source')) ?? '';
      if (!/^\.\.?(\/|$)/.test(source)) continue;
      const childPath = posix.join(path, source).replace(/\/$/, '');
      module.children.set(name, await load(childPath, { module, block }, depth + 1));
    }
    return module;
  }
  return load('.', undefined, 0);
}

async function readFolder(dir: string, cwd: string, location: Diagnostic['location']): Promise<HclBlock[]> {
  // The outputs that an earlier conversion asked for are written anew.
  const all = listFolder(dir, cwd, location).filter((name) => name !== OUTPUTS_FILE);
  // OpenTofu reads name.tofu in place of name.tf.
  const names = all.filter(
    (name) =>
      /^[^.].*\.(tf|tofu)(\.json)?$/.test(name) &&
      !(/\.tf(\.json)?$/.test(name) && all.includes(name.replace(/tf(?=(\.json)?$)/, 'tofu'))),
  );
  if (names.length === 0) {
    const hint = 'Name the folder in which you run Terraform.';
    throw new UserError({ message: `There is no .tf file in ${relative(cwd, dir) || 'this folder'}.`, hint, location });
  }
  const blocks: HclBlock[][] = [];
  const problems: Diagnostic[] = [];
  for (const name of names) {
    try {
      blocks.push(await readBlocks(readSourceFile(join(dir, name), cwd)));
    } catch (error) {
      problems.push(...diagnosticsOf(error));
    }
  }
  if (problems.length > 0) throw new UserError(problems);
  return blocks.flat();
}

async function readBlocks(file: SourceFile): Promise<HclBlock[]> {
  // An override file changes the meaning of the others, so it cannot just be left out.
  if (/(^|[/_])override\.\w+(\.json)?$/.test(file.name)) {
    const hint = 'Merge it into the files that it overrides.';
    throw new UserError({ message: `${file.name} is an override file, which is not read.`, hint });
  }
  const { attributes, blocks } = await (file.name.endsWith('.json') ? parseJsonFile : parseFile)(file);
  const [stray] = attributes.values();
  if (stray) throw new UserError({ message: 'This argument is outside any block.', location: stray.location });
  for (const { type, labels, location } of blocks) {
    const count = LABEL_COUNTS.get(type) ?? labels.length;
    if (labels.length !== count)
      throw new UserError({ message: `A ${type} block takes ${count === 1 ? 'one label' : 'two labels'}.`, location });
  }
  return [...blocks];
}

function sortBlocks(path: string, caller: TerraformModule['caller'], blocks: readonly HclBlock[]): TerraformModule {
  const ofType = (...types: string[]): HclBlock[] => blocks.filter(({ type }) => types.includes(type));
  const named = (...types: string[]): Map<string, HclBlock> =>
    unique(ofType(...types).map((block) => [(block.type === 'data' ? 'data.' : '') + block.labels.join('.'), block]));
  return {
    path,
    caller,
    blocks,
    variables: named('variable'),
    locals: unique(ofType('locals').flatMap(({ attributes }) => [...attributes])),
    resources: named('resource', 'data'),
    calls: named('module'),
    outputs: named('output'),
    children: new Map(),
  };
}

function unique<T extends HclBlock | Expr>(entries: readonly (readonly [string, T])[]): Map<string, T> {
  const map = new Map<string, T>();
  for (const [name, item] of entries) {
    if (map.has(name)) throw new UserError({ message: `"${name}" is declared twice.`, location: item.location });
    map.set(name, item);
  }
  return map;
}
