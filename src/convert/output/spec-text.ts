import {
  Document,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Scalar,
  stringify,
  visit,
  type YAMLMap,
} from 'yaml';
import { interpolated } from '../cel/coerce.ts';
import type { Cel } from '../cel/types.ts';

/** Each value is a `Cel`, or plain data that is written as it is. Undefined and empty ones are left out. */
export type Fields = Map<string, unknown>;

export interface SpecSection {
  readonly entries: Fields;
  /** What would have stood here, and why it does not. */
  readonly omissions: string[];
  /** The keys of its entries are not written. */
  readonly isList?: boolean;
}

export function isCel(value: unknown): value is Cel {
  return typeof value === 'object' && value !== null && 'code' in value && 'type' in value;
}

/** Lists and maps that are written out stay YAML, and only what is computed becomes an expression. */
function toYaml(value: unknown): unknown {
  if (value instanceof Map) {
    const entries = [...value].filter(([, item]) => item !== undefined && !isEmpty(item));
    return new Map(entries.map(([key, item]) => [key, toYaml(item)]));
  }
  if (!isCel(value)) return value;
  if (value.items) return value.items.map(toYaml);
  if (value.entries) return new Map([...value.entries].map(([key, item]) => [key, toYaml(item)]));
  return value.constant === undefined || typeof value.constant === 'string' ? interpolated(value) : value.constant;
}

function isEmpty(value: unknown): boolean {
  return (value instanceof Map && value.size === 0) || (Array.isArray(value) && value.length === 0);
}

const SPACED = ['data', 'resources', 'modules'];
const MOST_ON_ONE_LINE = 70;

export function specText(header: string, sections: Readonly<Record<string, SpecSection>>): string {
  const filled = Object.entries(sections).filter(([, { entries, omissions }]) => entries.size + omissions.length > 0);
  // An empty file is an error, so that a file cut short does not delete everything.
  if (filled.every(([, { entries }]) => entries.size === 0))
    filled.push(['resources', { entries: new Map(), omissions: [] }]);
  const texts = filled.map(([name, { entries, omissions, isList }], at) => {
    const comments = omissions.map((line) => `# ${line.replace(/\s+/g, ' ')}\n`).join('');
    const isPlaceholder = name === 'resources' && at === filled.length - 1 && omissions.length === 0;
    if (entries.size === 0 && !isPlaceholder) return comments;
    return comments + sectionText(name, isList ? [...entries.values()].map(toYaml) : toYaml(entries));
  });
  return [`# ${header}\n`, ...texts].join('\n');
}

function sectionText(name: string, content: unknown): string {
  const document = new Document(new Map([[name, content]]), { aliasDuplicateObjects: false });
  visit(document, (key, node, path) => {
    if (isCollection(node) && fitsOneLine(node, path.length)) node.flow = true;
    if (isScalar(node) && key === 'value' && needsEscapes(node.value)) node.type = 'BLOCK_LITERAL';
    // As a block, it would take in the blank line that follows it.
    if (isScalar(node) && /(^|\n)\s*\n\s*$/.test(String(node.value))) node.type = 'QUOTE_DOUBLE';
  });
  const { items } = document.get(name) as YAMLMap<Scalar>;
  if (SPACED.includes(name)) for (const { key } of items.slice(1)) key.spaceBefore = true;
  return dataText(document);
}

/** Text that would need quotes, and holds both kinds. */
function needsEscapes(value: unknown): boolean {
  return typeof value === 'string' && /^".*\\"/.test(stringify(value, { lineWidth: 0 }));
}

function fitsOneLine(node: Node, depth: number): boolean {
  const isSingle = isMap(node) && node.items.length === 1 && depth > 5;
  const values = isSeq(node) ? node.items : isSingle ? node.items.map(({ value }) => value) : [undefined];
  const texts = values.map((item) => (isScalar(item) ? String(item.value) : '\n'));
  return texts.join(', ').length <= MOST_ON_ONE_LINE && texts.every((text) => !/\n|\$\{\{/.test(text));
}

export function dataText(document: Document): string {
  return document.toString({
    lineWidth: 0,
    flowCollectionPadding: false,
    blockQuote: 'literal',
    doubleQuotedMinMultiLineLength: Number.POSITIVE_INFINITY,
  });
}
