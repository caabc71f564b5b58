import { relative, resolve } from 'node:path';
import { type Diagnostic, type Location, lineAndColumn } from '../../model/diagnostic.ts';
import { sameJson } from '../../model/util/json.ts';
import { mapValues } from '../../model/util/maps.ts';
import { conditionsIn, convertConditions } from '../blocks/conditions.ts';
import { isConvertible, type SpecBlock } from '../blocks/convert-block.ts';
import { isDestroy } from '../blocks/machines.ts';
import { secretReference, secretSource } from '../blocks/private-values.ts';
import { field, named, referencesIn } from '../cel/build.ts';
import { RUN_SCRIPT, RUN_SOURCE } from '../cel/current-run.ts';
import type { Cel } from '../cel/types.ts';
import type { OrRefusal } from '../diagnostics/refusal.ts';
import { blocksOf, type HclBlock, wordOf } from '../hcl/syntax.ts';
import { type Fields, isCel, type SpecSection } from '../output/spec-text.ts';
import { SH } from '../scripts/script.ts';
import type { TerraformModule } from '../terraform/configuration.ts';
import { addressOf, inDependencyOrder, referencesOf } from '../terraform/references.ts';
import { passVars } from './call-vars.ts';
import type { ConversionContext } from './context.ts';
import type { ConvertedCall, ModuleConverter } from './converter.ts';
import type { TerraformOutputs } from './live.ts';
import { type ConvertedVariable, description, otherValidations, type UsedVars } from './vars.ts';

const FIELD_ORDER =
  `for_each enabled depends_on assert connection triggers replace_triggered_by environment files assets secrets
  ignore_changes replace_on always prevent_destroy interpreter working_directory capture gone_on mutex
  create read update delete`.split(/\s+/);

/** Blocks that are read elsewhere, or that concern only what stays in Terraform. */
const KNOWN_BLOCKS =
  'resource data module variable locals output provider terraform moved import removed ephemeral'.split(' ');

const SECTIONS = ['vars', 'locals', 'assert', 'defaults', 'data', 'resources', 'modules', 'outputs'] as const;
type Sections = Record<(typeof SECTIONS)[number], SpecSection>;

/** The sections of one spec, and the vars that they use. Whoever calls the module fills in `vars`. */
export interface DraftSpec extends UsedVars {
  readonly sections: Sections;
}

export interface DraftTarget {
  /** Stores the spec of a called module, and gives its source. */
  save(child: ModuleConverter, sections: Sections): string;
  readonly outputs: TerraformOutputs;
}

export function draftSpec(converter: ModuleConverter, target: DraftTarget): DraftSpec {
  const { module, context, needed, added } = converter;
  const empty = (name: string): SpecSection => ({ entries: new Map(), omissions: [], isList: name === 'assert' });
  const sections = Object.fromEntries(SECTIONS.map((name) => [name, empty(name)])) as Sections;
  const unlessRefused = <T>(section: SpecSection, title: string, result: OrRefusal<T>): T | undefined => {
    if (result.refusal) section.omissions.push(omission(title, result.refusal, context));
    return result.value;
  };
  const addAssertions = (blocks: readonly HclBlock[], title: string): void => {
    for (const assertion of convertConditions(blocks, title, converter.scope, context.findings))
      sections.assert.entries.set(assertion.code, assertion);
  };

  for (const [address, source] of [...module.resources].filter(([, block]) => isConvertible(block))) {
    const section = source.type === 'data' ? sections.data : sections.resources;
    for (const part of unlessRefused(section, address, converter.block(address))?.parts ?? [])
      section.entries.set(part.name, blockFields(part, converter, sections.data));
  }
  for (const [name, source] of [...module.calls].filter(
    ([name]) => holdsScripts(module.children.get(name)) || (needed.has(`module.${name}`) && converter.childOf(name)),
  )) {
    const call = unlessRefused(sections.modules, `module.${name}`, converter.call(name));
    // Even a module that is left out is drafted, because that reports its scripts that do not convert.
    const fields = call && callFields(converter, source, call, target);
    if (fields) sections.modules.entries.set(name, fields);
  }
  for (const [name, source] of [...module.outputs].filter(([name]) => needed.has(`output.${name}`))) {
    const value = unlessRefused(sections.outputs, `output.${name}`, converter.output(name));
    if (value) sections.outputs.entries.set(name, outputEntry(value, source));
    addAssertions(conditionsIn(source), `output.${name}`);
  }
  for (const { type, location } of module.blocks.filter((block) => !KNOWN_BLOCKS.includes(block.type)))
    sections.resources.omissions.push(
      omission(`The ${type} block`, { message: 'a spec has nothing like it', location }, context),
    );

  // The validation of a var that is used may itself use further vars.
  const unchecked = new Map(module.variables);
  let used = addUsedLocals(sections, converter);
  for (let before = -1; used.size > before; used = addUsedLocals(sections, converter)) {
    before = used.size;
    for (const [name, source] of unchecked)
      if (used.has(field(named('vars'), name).code) && unchecked.delete(name))
        addAssertions(otherValidations(source), `var.${name}`);
  }
  if (codeIn(sections).some((code) => code.includes(`data.${RUN_SOURCE}.`)))
    sections.data.entries.set(RUN_SOURCE, new Map(Object.entries({ interpreter: SH, read: RUN_SCRIPT })));
  hoistDefaults(sections);

  const variables = new Map<string, ConvertedVariable>();
  for (const name of [...module.variables.keys()].filter((name) => used.has(field(named('vars'), name).code))) {
    const variable = converter.variable(name).value;
    if (variable) variables.set(name, variable);
  }
  const usedAdded = [...added.byName].filter(([name]) => used.has(added.reference(name).code));
  return { sections, variables, added: new Map(usedAdded) };
}

function holdsScripts(module: TerraformModule | undefined): boolean {
  return (
    !!module && ([...module.resources.values()].some(isConvertible) || [...module.children.values()].some(holdsScripts))
  );
}

function blockFields(block: SpecBlock, converter: ModuleConverter, data: SpecSection): Fields {
  const { privateValues, privateKey, repetition } = block;
  const fields = block.fields().set('depends_on', dependencies(block.source, converter));
  if (privateValues?.size) {
    const source = converter.newName('data', `${block.name}_secrets`);
    data.entries.set(source, secretSource(privateValues, repetition));
    const secrets = mapValues(privateValues, (_, key) => secretReference(source, key, repetition));
    fields.set('secrets', secrets);
  }
  if (privateKey) {
    const source = converter.newName('data', `${block.name}_key`);
    // An instance that has left the spec still needs the key for its delete, so the source must outlast it.
    const needsOutlast = blocksOf(block.source, 'provisioner').some(isDestroy);
    const isShared = needsOutlast && !/\beach\./.test(privateKey.code);
    if (needsOutlast && !isShared) {
      converter.context.findings.warn({
        message: `Each instance of ${block.name} has its own private key, which is not recorded.`,
        hint: 'Destroy an instance with --target before you remove it from for_each.',
        location: block.source.location,
      });
    }
    const repeats = isShared ? undefined : repetition;
    data.entries.set(source, secretSource(new Map([['private_key', privateKey]]), repeats));
    const { entries = [] } = fields.get('connection') as Cel;
    const reference = secretReference(source, 'private_key', repeats);
    fields.set('connection', new Map<string, unknown>([...entries, ['private_key', reference]]));
  }
  return new Map(FIELD_ORDER.map((name) => [name, fields.get(name)]));
}

/** Writes the locals that the other sections use, directly or not, and gives all references to vars and locals. */
function addUsedLocals(sections: Sections, converter: ModuleConverter): Set<string> {
  const locals = new Map<string, [name: string, definition: Cel]>();
  for (const name of converter.module.locals.keys()) {
    const local = converter.local(name).value;
    if (local) locals.set(local.code, [name, local.definition as Cel]);
  }
  const used = new Set(codeIn(sections).flatMap(referencesIn));
  for (const reference of used) for (const next of referencesIn(locals.get(reference)?.[1].code ?? '')) used.add(next);
  for (const [reference, [name, definition]] of locals)
    if (used.has(reference)) sections.locals.entries.set(name, definition);
  return used;
}

/** Converting one part may add to another, so all are converted before any is written. */
export function convertAll(converter: ModuleConverter): void {
  const { module } = converter;
  for (const address of inDependencyOrder(module)) {
    if (module.resources.has(address)) converter.block(address);
    else converter.local(address.slice('local.'.length));
  }
  for (const name of module.outputs.keys()) converter.output(name);
  for (const name of module.calls.keys()) {
    const child = converter.childOf(name);
    if (!child) continue;
    for (const each of child.module.variables.keys()) child.variable(each);
    convertAll(child);
  }
}

function omission(title: string, { message, hint, location }: Diagnostic, context: ConversionContext): string {
  context.findings.problem({ message: `${title} is not converted: ${message}.`, hint, location });
  return `NOT CONVERTED: ${title} (${placeIn(location as Location, context)}): ${message}.`;
}

function placeIn(location: Location, { cwd, terraformDir }: ConversionContext): string {
  return `${relative(terraformDir, resolve(cwd, location.file.name))}:${lineAndColumn(location).line}`;
}

function codeIn(sections: Sections): string[] {
  const inValue = (value: unknown): string[] =>
    value instanceof Map ? [...value.values()].flatMap(inValue) : isCel(value) ? [value.code] : [];
  return Object.values(sections).flatMap(({ entries }) => inValue(entries));
}

/** An entry for something that stays in Terraform is dropped. The summary says to apply Terraform first. */
function dependencies(block: HclBlock, converter: ModuleConverter): string[] {
  const names = referencesOf(block.attributes.get('depends_on')).flatMap((path) => {
    const [root, call = ''] = path;
    if (root === 'module')
      return converter.childOf(call) && converter.needed.has(`module.${call}`) ? `module.${call}` : [];
    const name = converter.nameOf(addressOf(path));
    return name === undefined ? [] : root === 'data' ? `data.${name}` : name;
  });
  return [...new Set([...names, ...(converter.indirectDependencies.get(block) ?? [])])];
}

function outputEntry(value: Cel, source: HclBlock): unknown {
  const isSensitive = wordOf(source.attributes.get('sensitive')) === 'true' || undefined;
  const about = description(source);
  if (!about && !isSensitive && !value.entries) return value;
  return new Map(Object.entries({ description: about, sensitive: isSensitive, value }));
}

/** Moves what every block of a file says into its `defaults`. */
function hoistDefaults(sections: Sections): void {
  const blocks = [...sections.data.entries.values(), ...sections.resources.entries.values()] as Fields[];
  for (const name of ['interpreter', 'working_directory']) {
    const texts = blocks.map((fields) => fields.get(name)).map((value) => (isCel(value) ? value.constant : value));
    if (blocks.length < 2 || !texts.every((text) => text !== undefined && sameJson(text, texts[0]))) continue;
    sections.defaults.entries.set(name, blocks[0]?.get(name));
    for (const fields of blocks) fields.delete(name);
  }
}

/** Undefined if the spec needs nothing of the module. */
function callFields(
  parent: ModuleConverter,
  source: HclBlock,
  call: ConvertedCall,
  target: DraftTarget,
): Fields | undefined {
  const draft = draftSpec(call.child, target);
  if (!parent.needed.has(`module.${source.labels[0]}`)) return undefined;
  const vars = passVars(parent, call, draft, draft.sections.vars.entries, target.outputs);
  return new Map([
    ['source', target.save(call.child, draft.sections)],
    ...call.repetition.fields,
    ['depends_on', dependencies(source, parent)],
    ['vars', vars],
  ]);
}
