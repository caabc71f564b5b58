import {
  type Document,
  isAlias,
  isScalar,
  isSeq,
  type ParsedNode,
  parseDocument,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { type Diagnostic, type Location, type SourceFile, UserError } from '../model/diagnostic.ts';
import { LIMITS } from '../model/limits.ts';
import { sortedMap, type Value } from '../model/value.ts';
import { explainYamlErrors, isCutExpression, TOO_DEEP, unquotedExpression } from './errors.ts';
import { readPlainScalar, type ScalarValue, scalarLocator } from './scalar.ts';

export interface YamlEntry {
  readonly keyLocation: Location;
  readonly node: YamlNode;
}

interface Overridden {
  readonly key: string;
  readonly node: YamlNode;
}

/** An alias is the very node of its anchor. Entries are in the file's order. */
export type YamlNode = { readonly location: Location } & (
  | { readonly kind: 'scalar'; readonly value: ScalarValue; locate(start: number, end: number): Location }
  | { readonly kind: 'list'; readonly items: YamlNode[] }
  | {
      readonly kind: 'map';
      readonly entries: Map<string, YamlEntry>;
      /** The values of its `<<` keys, which `entries` already includes. */
      readonly merged?: readonly YamlNode[];
      /** The entries whose key it gives again later, in a dialect that allows that. */
      readonly repeated?: readonly Overridden[];
    }
);

export interface Dialect {
  readPlain(text: string): ScalarValue;
  /** Whether a `${{` that YAML cuts short is a mistake, rather than data. */
  readonly holdsExpressions: boolean;
  /** A key that is given twice is then no error, and its last value counts. */
  readonly lastKeyWins?: boolean;
}

const SPEC: Dialect = { readPlain: readPlainScalar, holdsExpressions: true };

// Scalars, merges and duplicate keys are handled below: the library's check for duplicates is quadratic.
const OPTIONS = {
  schema: 'failsafe',
  merge: false,
  uniqueKeys: false,
  stringKeys: true,
  resolveKnownTags: false,
  prettyErrors: false,
} as const;

const STANDARD_TAG = /^tag:yaml\.org,2002:(?:str|binary|timestamp|map|seq|(int|float|bool|null))$/;

/** One document. Undefined if it is empty or holds only comments. Throws a UserError with every error. */
export function parseYaml(file: SourceFile, dialect = SPEC): YamlNode | undefined {
  const skipped = file.text.startsWith('\uFEFF') ? 1 : 0;
  return parseYamlPart(file, file.text.slice(skipped), skipped, dialect);
}

/** Like `parseYaml`, for the `text` that stands at `offset` in the file. */
export function parseYamlPart(file: SourceFile, text: string, offset: number, dialect: Dialect): YamlNode | undefined {
  const builder = new TreeBuilder(file, offset, dialect);
  const { contents, errors } = parseRaw(text, builder.at(0, 0));
  if (errors.length > 0) throw new UserError(explainYamlErrors(errors, file, offset));
  if (contents === null || (contents.range[0] === contents.range[1] && !contents.tag)) return undefined;
  const node = builder.read(contents, 0);
  if (builder.problems.length > 0) throw new UserError(builder.problems);
  return node;
}

/** The library's own tree, with every scalar as text. */
export function parseRaw(text: string, location?: Location): Document.Parsed {
  try {
    return parseDocument<ParsedNode>(text, OPTIONS);
  } catch (error) {
    // The library recurses as deep as the text is nested.
    throw error instanceof RangeError ? new UserError({ message: TOO_DEEP, location }) : error;
  }
}

export function yamlToValue(node: YamlNode): Value {
  if (node.kind === 'scalar') return node.value;
  if (node.kind === 'list') return node.items.map(yamlToValue);
  return sortedMap(Array.from(node.entries, ([key, entry]) => [key, yamlToValue(entry.node)]));
}

/** `node` is absent while the anchor's own content is being read. */
interface Anchor {
  node?: YamlNode;
  size: number;
  height: number;
}

/** Turns the library's tree into located nodes, with aliases and merges resolved. */
class TreeBuilder {
  readonly problems: Diagnostic[] = [];
  readonly #file: SourceFile;
  readonly #offset: number;
  readonly #dialect: Dialect;
  readonly #anchors = new Map<string, Anchor>();
  /** Both count as if aliases were expanded. */
  #size = 0;
  #deepest = 0;

  constructor(file: SourceFile, offset: number, dialect: Dialect) {
    this.#dialect = dialect;
    this.#file = file;
    this.#offset = offset;
  }

  at(start: number, end: number): Location {
    return { file: this.#file, start: start + this.#offset, end: end + this.#offset };
  }

  read(source: ParsedNode, depth: number): YamlNode {
    if (!source.anchor) return this.#content(source, depth);
    const anchor: Anchor = { size: 0, height: 0 };
    const [size, deepest] = [this.#size, this.#deepest];
    this.#anchors.set(source.anchor, anchor);
    this.#deepest = depth;
    anchor.node = this.#content(source, depth);
    anchor.size = this.#size - size;
    anchor.height = this.#deepest - depth;
    this.#deepest = Math.max(deepest, this.#deepest);
    return anchor.node;
  }

  #content(source: ParsedNode, depth: number): YamlNode {
    const location = this.at(source.range[0], source.range[1]);
    if (isAlias(source)) return this.#alias(source.source, depth, location);
    this.#count(1, depth, location);
    if (source.tag && !STANDARD_TAG.test(source.tag)) {
      const hint = 'If the "!" is part of the text, quote this value.';
      this.problems.push({ message: `YAML reads "${source.tag}" as a tag, which is not supported.`, hint, location });
    }
    if (isScalar(source)) return this.#scalar(source, location);
    if (!isSeq(source)) return this.#map(source, depth + 1, location);
    return { kind: 'list', location, items: source.items.map((item) => this.read(item, depth + 1)) };
  }

  #count(size: number, depth: number, location: Location): void {
    this.#size += size;
    if (depth > this.#deepest) this.#deepest = depth;
    if (depth > LIMITS.nesting) throw new UserError([...this.problems, { message: TOO_DEEP, location }]);
    if (this.#size <= LIMITS.yamlNodes) return;
    const message = `This YAML holds more than ${LIMITS.yamlNodes} values once its aliases are expanded.`;
    throw new UserError([...this.problems, { message, location }]);
  }

  #alias(name: string, depth: number, location: Location): YamlNode {
    const anchor = this.#anchors.get(name);
    if (anchor?.node) {
      this.#count(anchor.size, depth + anchor.height, location);
      return anchor.node;
    }
    const hint = anchor ? undefined : 'If the "*" is part of the text, as in a glob, quote this value.';
    const fault = anchor ? 'is circular: it lies inside its own anchor' : `has no anchor &${name} before it`;
    this.problems.push({ message: `The alias *${name} ${fault}.`, hint, location });
    return { kind: 'map', location, entries: new Map() };
  }

  #scalar(source: Scalar.Parsed, location: Location): YamlNode {
    const text = String(source.value ?? '');
    const plain = source.type === 'PLAIN';
    if (plain) this.#checkCut(text, location);
    const typed = source.tag ? STANDARD_TAG.exec(source.tag)?.[1] !== undefined : plain;
    const value = typed ? this.#dialect.readPlain(text) : text;
    return { kind: 'scalar', location, value, locate: scalarLocator(text, location) };
  }

  #checkCut(text: string, location: Location): void {
    if (this.#dialect.holdsExpressions && isCutExpression(text, location)) {
      this.problems.push(unquotedExpression(location));
    }
  }

  #map(source: YAMLMap.Parsed, depth: number, location: Location): YamlNode {
    const entries = new Map<string, YamlEntry>();
    const merged: YamlNode[] = [];
    let repeated: Overridden[] | undefined;
    for (const pair of source.items) {
      const { value, type, range } = pair.key as Scalar.Parsed;
      const key = String(value ?? '');
      const keyLocation = this.at(range[0], range[1]);
      if (type === 'PLAIN') this.#checkCut(key, keyLocation);
      if (pair.key.anchor) this.read(pair.key, depth);
      const node = pair.value ? this.read(pair.value, depth) : nullAt(keyLocation);
      const earlier = entries.get(key);
      if (key === '<<' && type === 'PLAIN') merged.push(node);
      else if (earlier && !this.#dialect.lastKeyWins) {
        this.problems.push(duplicateKey(key, keyLocation, earlier.keyLocation));
      } else {
        if (earlier) {
          repeated ??= [];
          repeated.push({ key, node: earlier.node });
        }
        entries.set(key, { keyLocation, node });
      }
    }
    for (const node of merged) this.#merge(entries, node);
    return { kind: 'map', location, entries, merged: merged.length > 0 ? merged : undefined, repeated };
  }

  #merge(entries: Map<string, YamlEntry>, merged: YamlNode): void {
    for (const node of merged.kind === 'list' ? merged.items : [merged]) {
      if (node.kind === 'map') {
        for (const [key, entry] of node.entries) if (!entries.has(key)) entries.set(key, entry);
      } else {
        this.problems.push({ message: 'The merge key "<<" takes a map or a list of maps.', location: node.location });
      }
    }
  }
}

function nullAt(location: Location): YamlNode {
  return { kind: 'scalar', location, value: null, locate: () => location };
}

function duplicateKey(key: string, location: Location, first: Location): Diagnostic {
  return {
    message: `Duplicate key ${JSON.stringify(key)}.`,
    hint: 'Remove or rename one of the two.',
    location,
    related: [{ message: 'It first appears here.', location: first }],
  };
}
