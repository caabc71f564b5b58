// Lists the scripts of a spec as they are written, with all that can be told of them before anything is evaluated.
import { posix } from 'node:path';
import type { Location } from '../model/diagnostic.ts';
import type { FileAccess } from '../model/files.ts';
import { SCRIPT_NAMES } from '../model/record.ts';
import { holdsUnknown, isList, toText, unwrap } from '../model/value.ts';
import type { YamlNode } from '../yaml/parse.ts';
import { scalarLocator } from '../yaml/scalar.ts';
import { nodeOf } from './block-node.ts';
import type { BlockDeclaration, ModuleDeclaration, Term } from './declarations.ts';
import { staticValue, termsIn } from './evaluate/terms.ts';
import { FieldValue } from './fields/field-value.ts';
import { readHelpers } from './fields/helpers.ts';
import { VARIABLE_FIELDS } from './fields/table.ts';
import { childOf, entriesOf, textOf } from './load/parser.ts';
import { fromRoot } from './paths.ts';
import { collectProblems } from './problems.ts';

export interface WrittenScript {
  /** Such as `the create script of web`. */
  readonly title: string;
  readonly text: string;
  readonly interpreter: readonly string[] | undefined;
  /** The names that the spec gives it. Undefined if they are not all known. */
  readonly variables: readonly string[] | undefined;
  /** The texts of its helpers. */
  readonly helpers: readonly string[];
  readonly isHelper?: true;
  /** Where a span of `text` lies, in the spec or in the script's own file. */
  locate(start: number, end: number): Location;
}

type Text = Pick<WrittenScript, 'text' | 'locate'>;

/** A block's fields or a `defaults`, and the folder in which they are written. */
interface Layer {
  readonly fields: ReadonlyMap<string, Term>;
  readonly dir: string;
}

/** Built-in modules and those from packages are left out, since the user cannot edit them. */
export function writtenScripts(
  root: ModuleDeclaration,
  files: FileAccess,
  displayName: (path: string) => string,
): WrittenScript[] {
  const collector = new Collector(files, displayName);
  collector.addModule(root, []);
  return collector.scripts;
}

class Collector {
  readonly scripts: WrittenScript[] = [];
  readonly #files: FileAccess;
  readonly #displayName: (path: string) => string;
  /** By the term that lists them. Undefined where they cannot be read yet. */
  readonly #helpers = new Map<Term, string[] | undefined>();

  constructor(files: FileAccess, displayName: (path: string) => string) {
    this.#files = files;
    this.#displayName = displayName;
  }

  /** `inherited` has the outermost caller first. */
  addModule(module: ModuleDeclaration, inherited: readonly Layer[]): void {
    if (module.runDir !== undefined) return;
    const { dir } = module;
    const defaults = this.#layerOf(module.defaults, dir);
    for (const block of [...module.data.values(), ...module.resources.values()]) {
      if (block.location.file.name.startsWith('shellform:')) return;
      this.#addSecretCommands(block.fields);
      this.#addBlock(block, dir, [...inherited, ...defaults, { fields: block.fields, dir }]);
    }
    for (const call of module.modules.values())
      this.addModule(call.module, [...inherited, ...this.#layerOf(call.defaults, dir)]);
  }

  #layerOf(defaults: Term | undefined, dir: string): Layer[] {
    if (defaults?.kind !== 'map') return [];
    this.#addSecretCommands(defaults.entries);
    return [{ fields: defaults.entries, dir }];
  }

  #addBlock(block: BlockDeclaration, dir: string, layers: readonly Layer[]): void {
    const written = layers.findLast(({ fields }) => fields.has('interpreter'))?.fields.get('interpreter');
    const value = written ? unwrap(staticValue(written)) : null;
    // It may turn out to be no shell at all.
    if (holdsUnknown(value)) return;
    const interpreter = value === null ? undefined : isList(value) ? value.map(toText) : [toText(value)];
    const helpers = this.#helpersOf(layers, interpreter);
    const variables = helpers && variablesOf(block, layers);
    const node = nodeOf(block);
    const subject = block.kind === 'data' ? `data.${block.name}` : block.name;
    const scripts = [
      ...SCRIPT_NAMES.map((name) => [`the ${name} script of ${subject}`, childOf(node, name)] as const),
      ...Array.from(
        entriesOf(childOf(node, 'tasks')),
        ([name, task]) => [`the task ${name} of ${subject}`, task.node] as const,
      ),
    ];
    for (const [title, script] of scripts) {
      const text = script && this.#textOf(script, dir);
      if (text) this.scripts.push({ title, interpreter, variables, helpers: helpers ?? [], ...text });
    }
  }

  #textOf(node: YamlNode, dir: string): Text | undefined {
    if (node.kind === 'scalar') return { text: textOf(node) ?? '', locate: node.locate };
    const path = fromRoot(dir, textOf(childOf(node, 'file')) ?? '');
    const text = this.#files.read(path);
    return typeof text === 'string' ? this.#inFile(path, text) : undefined;
  }

  #inFile(path: string, text: string): Text {
    const file = { name: this.#displayName(path), text };
    return { text, locate: (start, end) => ({ file, start, end }) };
  }

  /** Adds the helpers as scripts too, the first time that it meets their list. */
  #helpersOf(layers: readonly Layer[], interpreter: readonly string[] | undefined): string[] | undefined {
    const { fields, dir = '.' } = layers.findLast((layer) => layer.fields.has('helpers')) ?? {};
    const term = fields?.get('helpers');
    if (!term) return [];
    if (this.#helpers.has(term)) return this.#helpers.get(term);
    const texts: string[] = [];
    let isWhole = true;
    for (const item of term.kind === 'list' ? term.items : [term]) {
      const value = staticValue(item);
      if (value === null) continue;
      const field = new FieldValue('helpers', value, item, { dir, prefix: '' });
      // One that is missing may be generated. If it is not, the plan says so.
      const found = holdsUnknown(value)
        ? undefined
        : collectProblems([], undefined, () => readHelpers(field, this.#files));
      isWhole &&= typeof found === 'object';
      for (const [name, text] of Object.entries(typeof found === 'object' ? found : {})) {
        texts.push(text);
        this.#addHelper(posix.join(posix.dirname(fromRoot(dir, toText(value))), name), text, interpreter);
      }
    }
    this.#helpers.set(term, isWhole ? texts : undefined);
    return this.#helpers.get(term);
  }

  /** One with no `#!` line is read by the script that includes it. */
  #addHelper(path: string, text: string, ofScript: readonly string[] | undefined): void {
    const runsByItself = text.startsWith('#!');
    if (!runsByItself && !/\.(ba)?sh$/.test(path)) return;
    const interpreter = runsByItself || path.endsWith('.bash') ? undefined : ofScript;
    const title = `the helper ${posix.basename(path)}`;
    this.scripts.push({
      title,
      interpreter,
      variables: undefined,
      helpers: [],
      isHelper: true,
      ...this.#inFile(path, text),
    });
  }

  #addSecretCommands(fields: ReadonlyMap<string, Term>): void {
    for (const [name, secret] of termsIn(fields.get('secrets'))) {
      const command = termsIn(secret).get('command');
      if (command?.kind !== 'literal' || typeof command.value !== 'string') continue;
      const [text, title] = [command.value, `the command of the secret ${name}`];
      this.scripts.push({
        title,
        text,
        interpreter: undefined,
        variables: undefined,
        helpers: [],
        locate: scalarLocator(text, command.location),
      });
    }
  }
}

function variablesOf(block: BlockDeclaration, layers: readonly Layer[]): string[] | undefined {
  const terms = layers.flatMap(({ fields }) => VARIABLE_FIELDS.flatMap((name) => fields.get(name) ?? []));
  if (terms.some(({ kind }) => kind === 'expression')) return undefined;
  return [
    ...terms.flatMap((term) => [...termsIn(term).keys()]),
    ...(block.forEach ? ['SHELLFORM_KEY'] : []),
    ...(layers.some(({ fields }) => fields.has('helpers')) ? ['SHELLFORM_HELPERS'] : []),
  ];
}
