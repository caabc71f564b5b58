import { relative, resolve } from 'node:path';
import { type Diagnostic, type Location, lineAndColumn } from '../../model/diagnostic.ts';
import { stringifyJson } from '../../model/json.ts';
import { isConvertible } from '../blocks/convert-block.ts';
import { reportConditions } from '../blocks/lifecycle.ts';
import { secretReference, secretSource } from '../blocks/private-values.ts';
import { field, named, referencesIn } from '../cel/build.ts';
import type { Cel } from '../cel/types.ts';
import type { Attempt } from '../diagnostics/refusal.ts';
import { type Block, pathOf, wordOf } from '../hcl/syntax.ts';
import { uniqueName } from '../output/names.ts';
import { type Fields, isCel, type Section } from '../output/spec-text.ts';
import { inDependencyOrder } from '../terraform/references.ts';
import { passVars } from './call-vars.ts';
import type { ConversionContext } from './context.ts';
import type { ConvertedCall, ModuleConverter } from './converter.ts';
import { type ConvertedVariable, description, type UsedVars } from './vars.ts';

const FIELD_ORDER = `for_each enabled depends_on connection triggers replace_triggered_by environment files secrets
  ignore_changes replace_on always prevent_destroy interpreter working_directory capture gone_on mutex
  create read update delete`.split(/\s+/);

/** Blocks that are read elsewhere, or that mean nothing once Terraform is gone. */
const KNOWN_BLOCKS = 'resource data module variable locals output provider terraform moved'.split(' ');

/** The sections of one spec but for `vars`, and the vars that they use. */
export interface DraftSpec extends UsedVars {
  readonly sections: Map<string, Section>;
  uses(name: string): boolean;
}

/** Stores the spec of a called module, and gives its source. */
type Save = (child: ModuleConverter, sections: DraftSpec['sections']) => string;

export function draftSpec(converter: ModuleConverter, save: Save): DraftSpec {
  const { module, context } = converter;
  const sections = new Map(
    ['vars', 'locals', 'defaults', 'data', 'resources', 'modules', 'outputs'].map((name): [string, Section] => [
      name,
      { entries: new Map(), omissions: [] },
    ]),
  );
  const section = (name: string): Section => sections.get(name) as Section;
  const settle = <T>(name: string, title: string, result: Attempt<T>): T | undefined => {
    if ('value' in result) return result.value;
    section(name).omissions.push(omission(title, result.refusal, context));
    return undefined;
  };

  for (const name of module.locals.keys()) {
    section('locals').entries.set(name, settle('locals', `local.${name}`, converter.local(name))?.definition);
  }
  for (const [address, source] of module.resources) {
    const kind = source.type === 'data' ? 'data' : 'resources';
    if (!isConvertible(source) && converter.remaining.has(address)) {
      section(kind).omissions.push(readThroughVars(address, source.location, context));
      continue;
    }
    const block = settle(kind, address, converter.block(address));
    if (!block) continue;
    const fields = block.fields().set('depends_on', dependencies(source, converter));
    if (block.privateValues?.size) {
      const name = uniqueName(`${converter.nameOf(address)}_secrets`, (each) => converter.hasName('data', each));
      section('data').entries.set(name, secretSource(block.privateValues, block.repetition));
      fields.set(
        'secrets',
        new Map([...block.privateValues.keys()].map((key) => [key, secretReference(name, key, block.repetition)])),
      );
    }
    section(kind).entries.set(
      converter.nameOf(address) ?? '',
      new Map(FIELD_ORDER.map((name) => [name, fields.get(name)])),
    );
  }
  for (const [name, source] of module.calls) {
    const call = settle('modules', `module.${name}`, converter.call(name));
    if (call) section('modules').entries.set(name, callFields(converter, source, call, save));
  }
  for (const [name, source] of module.outputs) {
    const value = settle('outputs', `output.${name}`, converter.output(name));
    if (value) section('outputs').entries.set(name, outputEntry(value, source));
    reportConditions(source, `output.${name}`, context.findings);
  }
  for (const { type, location } of module.blocks.filter((block) => !KNOWN_BLOCKS.includes(block.type))) {
    settle('resources', `The ${type} block`, { refusal: { message: 'a spec has nothing like it', location } });
  }
  hoistDefaults(sections);

  const variables = new Map<string, ConvertedVariable>();
  for (const name of module.variables.keys()) {
    const variable = settle('vars', `var.${name}`, converter.variable(name));
    if (variable) variables.set(name, variable);
  }
  for (const { entries } of sections.values())
    for (const [name, value] of entries) if (value === undefined) entries.delete(name);
  const used = new Set([...sections.values()].flatMap(({ entries }) => codeIn(entries)).flatMap(referencesIn));
  const uses = (name: string): boolean => used.has(field(named('vars'), name).code);
  return {
    sections,
    variables,
    added: new Map([...converter.added.byName].filter(([name]) => uses(name))),
    uses,
  };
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

/** Another provider's block has its counterpart in the vars that hold what is read from it, so it is no problem. */
function readThroughVars(address: string, location: Location, context: ConversionContext): string {
  context.findings.warn({
    message: `${address} belongs to another provider and stays with Terraform. What is read from it is now a var.`,
    hint: 'The var does not follow it. When Terraform changes it, pass the new value with --var.',
    location,
  });
  return `Stays with Terraform, and is read through vars: ${address} (${placeIn(location, context)})`;
}

function placeIn(location: Location, { cwd, terraformDir }: ConversionContext): string {
  return `${relative(terraformDir, resolve(cwd, location.file.name))}:${lineAndColumn(location).line}`;
}

function codeIn(value: unknown): string[] {
  if (value instanceof Map) return [...value.values()].flatMap(codeIn);
  return isCel(value) ? [value.code] : [];
}

function dependencies(block: Block, converter: ModuleConverter): string[] {
  const { context } = converter;
  const list = block.attributes.get('depends_on');
  const hidden = converter.indirectDependencies.get(block) ?? [];
  const names = (list?.kind === 'list' ? list.items : list ? [list] : []).flatMap((item) => {
    const [root, first = '', second] = item.kind === 'literal' ? String(item.value).split('.') : pathOf(item);
    const address = root === 'data' ? `data.${first}.${second}` : `${root}.${first}`;
    if (root === 'module' && converter.childOf(first)) return address;
    const name = converter.nameOf(address);
    if (name) return root === 'data' ? `data.${name}` : name;
    const message = `This entry of depends_on is not converted: the spec has no ${address}.`;
    context.findings.problem({
      message,
      hint: 'Make sure yourself that it is applied first.',
      location: item.location,
    });
    return [];
  });
  return [...new Set([...names, ...hidden])];
}

function outputEntry(value: Cel, source: Block): unknown {
  const isSensitive = wordOf(source.attributes.get('sensitive')) === 'true' || undefined;
  const about = description(source);
  if (!about && !isSensitive && !value.entries) return value;
  return new Map(Object.entries({ description: about, sensitive: isSensitive, value }));
}

/** Moves what every block of a file says into its `defaults`. */
function hoistDefaults(sections: DraftSpec['sections']): void {
  const blocks = ['data', 'resources'].flatMap((name) => [...(sections.get(name)?.entries.values() ?? [])] as Fields[]);
  for (const name of ['interpreter', 'working_directory']) {
    const texts = blocks.map((fields) => fields.get(name)).map((value) => (isCel(value) ? value.constant : value));
    if (
      blocks.length < 2 ||
      texts.some((text) => text === undefined || stringifyJson(text) !== stringifyJson(texts[0]))
    )
      continue;
    sections.get('defaults')?.entries.set(name, blocks[0]?.get(name));
    for (const fields of blocks) fields.delete(name);
  }
}

function callFields(parent: ModuleConverter, source: Block, call: ConvertedCall, save: Save): Fields {
  const draft = draftSpec(call.child, save);
  const vars = passVars(parent, call, draft, draft.sections.get('vars')?.entries as Fields);
  return new Map([
    ['source', save(call.child, draft.sections)],
    ...call.repetition.fields,
    ['depends_on', dependencies(source, parent)],
    ['vars', vars],
  ]);
}
