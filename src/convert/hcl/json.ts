import { isMap, isScalar, isSeq, type Node, parseDocument } from 'yaml';
import { diagnosticsOf, type Location, type SourceFile, UserError } from '../../model/diagnostic.ts';
import { isJsonObject, type JsonObject, tryParseJson } from '../../model/util/json.ts';
import { parseTemplateFile } from './parse.ts';
import { type Body, descendantsOf, type Expr, type HclBlock, LABEL_COUNTS } from './syntax.ts';

/** In JSON a block looks like an argument, so the blocks that matter here are known by name, with their labels. */
const NESTED_BLOCKS = new Map(
  Object.entries({
    provisioner: 1,
    backend: 1,
    dynamic: 1,
    cloud: 0,
    lifecycle: 0,
    connection: 0,
    lifecycle_commands: 0,
    validation: 0,
    precondition: 0,
    postcondition: 0,
  }),
);

/** How the strings of an argument are read. A string is a template unless its argument is listed here. */
type StringKind = 'template' | 'text' | 'expression';
const EXPRESSIONS =
  /^(variable\.type|\w+\.(depends_on|provider|providers)|lifecycle\.(ignore_changes|replace_triggered_by))$/;
const TEXTS = /^(variable\.\w+|output\.description|module\.source|(terraform|backend|cloud)\..*)$/;

export function readJsonObject({ name, text }: SourceFile): JsonObject {
  // The parser's own message is not passed on: it may quote a secret.
  const json = tryParseJson(text);
  if (isJsonObject(json)) return json;
  throw new UserError({ message: `${name} is not a JSON object.` });
}

/** Reads a `.tf.json` file into the same tree as a `.tf` file gives. */
export async function parseJsonFile(file: SourceFile): Promise<Body> {
  // JSON is YAML, and the YAML parser tells where each value stands. It accepts more, so the JSON is checked first.
  readJsonObject(file);
  const { contents } = parseDocument(file.text, { uniqueKeys: false, intAsBigInt: true, schema: 'json' });
  return readBody(file, contents as Node, undefined);
}

function locate(file: SourceFile, { range }: Node): Location {
  return { file, start: range?.[0] ?? 0, end: range?.[1] ?? 0 };
}

function propertiesOf(file: SourceFile, node: Node): [name: string, key: Node, value: Node][] {
  if (isSeq(node)) return node.items.flatMap((item) => propertiesOf(file, item as Node));
  if (!isMap(node))
    throw new UserError({ message: 'Terraform expects a JSON object here.', location: locate(file, node) });
  return node.items.map(({ key, value }) => [String(key), key as Node, value as Node]);
}

async function readBody(file: SourceFile, node: Node, parent: string | undefined): Promise<Body> {
  const attributes = new Map<string, Expr>();
  const blocks: HclBlock[] = [];
  const addBlocks = async (type: string, labels: string[], wanted: number, key: Node, value: Node): Promise<void> => {
    if (labels.length < wanted) {
      for (const [label, labelKey, inner] of propertiesOf(file, value))
        await addBlocks(type, [...labels, label], wanted, labelKey, inner);
    } else {
      for (const body of isSeq(value) ? value.items : [value])
        blocks.push({ type, labels, location: locate(file, key), ...(await readBody(file, body as Node, type)) });
    }
  };
  for (const [name, key, value] of propertiesOf(file, node).filter(([name]) => name !== '//')) {
    const holdsBlocks = parent !== 'locals' && parent !== 'module';
    const labelCount =
      parent === undefined ? (LABEL_COUNTS.get(name) ?? 0) : holdsBlocks ? NESTED_BLOCKS.get(name) : undefined;
    const path = `${parent}.${name}`;
    const kind = parent !== 'locals' && EXPRESSIONS.test(path) ? 'expression' : TEXTS.test(path) ? 'text' : 'template';
    if (labelCount === undefined) attributes.set(name, await readValue(file, value, kind));
    else await addBlocks(name, [], labelCount, key, value);
  }
  return { attributes, blocks };
}

async function readValue(file: SourceFile, node: Node, kind: StringKind): Promise<Expr> {
  const location = locate(file, node);
  const read = (child: unknown): Promise<Expr> => readValue(file, child as Node, kind);
  if (isSeq(node)) return { kind: 'list', items: await Promise.all(node.items.map(read)), location };
  if (isMap(node)) {
    const entries = await Promise.all(
      node.items.map(async ({ key, value }) => [await read(key), await read(value)] as const),
    );
    return { kind: 'object', entries, location };
  }
  const value = (isScalar(node) ? node.value : null) as string | number | bigint | boolean | null;
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value)))
    return { kind: 'literal', value: Number(value), location };
  if (typeof value !== 'string' || kind === 'text' || (kind === 'template' && !/[$%]\{/.test(value)))
    return { kind: 'literal', value, location };
  try {
    const text = kind === 'expression' && !value.startsWith('${') ? `\${${value}}` : value;
    return placedAt(await parseTemplateFile({ name: file.name, text }), location);
  } catch (error) {
    throw new UserError(diagnosticsOf(error).map((problem) => ({ ...problem, location })));
  }
}

/** Escapes shift the positions inside a string, so each part of its expression points at the whole string. */
function placedAt(expr: Expr, location: Location): Expr {
  for (const part of descendantsOf(expr)) Object.assign(part, { location });
  return expr;
}
