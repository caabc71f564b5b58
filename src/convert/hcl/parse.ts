import { randomUUID } from 'node:crypto';
import { getExpressionAst, parse } from '@cdktn/hcl2json';
import { type Diagnostic, errorMessage, type SourceFile, UserError } from '../../model/diagnostic.ts';
import { matchAt } from '../../model/util/text.ts';
import { buildTemplate, parseExpression, textExpr } from './expression.ts';
import { endOfExpression, scanTemplateFile, skipBlank } from './scan.ts';
import type { Body, Expr, HclBlock } from './syntax.ts';

export async function parseFile(file: SourceFile): Promise<Body> {
  await parse(REPORTED_NAME, `${file.text}\n`).catch((error: unknown) => {
    throw new UserError(syntaxError(file, error, 0));
  });
  return (await readBody(file, 0)).body;
}

/** A file for `templatefile`. */
export async function parseTemplateFile(file: SourceFile): Promise<Expr> {
  const marker = `END-${randomUUID()}`;
  await getExpressionAst(REPORTED_NAME, `<<${marker}\n${file.text}\n${marker}\n`).catch((error: unknown) => {
    throw new UserError(syntaxError(file, error, 1));
  });
  return buildTemplate({ file, start: 0, end: file.text.length }, scanTemplateFile(file.text));
}

const REPORTED_NAME = '<hcl>';
const FIRST_ERROR = /<hcl>:(\d+),(\d+)[-\d,]*: (.+?); (.*?)(?= <hcl>:[-\d,]+: |\]?$)/s;

/** Only the first, since HCL's later errors mostly follow from it. */
function syntaxError(file: SourceFile, error: unknown, linesAdded: number): Diagnostic {
  const [, line, column, summary, detail] = FIRST_ERROR.exec(errorMessage(error)) ?? [];
  if (summary === undefined) return { message: `${file.name} is not valid HCL: ${errorMessage(error)}` };
  const before = file.text.split('\n').slice(0, Number(line) - 1 - linesAdded);
  const lineStart = before.reduce((sum, { length }) => sum + length + 1, 0);
  const start = Math.min(lineStart + Number(column) - 1, file.text.length);
  const hint = detail?.replaceAll(REPORTED_NAME, file.name);
  return { message: `This is not valid HCL: ${summary}.`, hint, location: { file, start, end: start + 1 } };
}

const WORD = /"((?:[^"\\]|\\.)*)"|[\p{ID_Continue}-]+/uy;

async function readBody(file: SourceFile, from: number): Promise<{ body: Body; end: number }> {
  const { text } = file;
  const attributes = new Map<string, Expr>();
  const blocks: HclBlock[] = [];
  let position = skipBlank(text, from);
  while (position < text.length && text[position] !== '}') {
    const location = { file, start: position, end: position };
    const words: string[] = [];
    for (let word = matchAt(WORD, text, position); word; word = matchAt(WORD, text, position)) {
      words.push(word[1] ?? word[0]);
      location.end = position + word[0].length;
      position = skipBlank(text, location.end);
    }
    const [type = '', ...labels] = words;
    if (text[position] === '=') {
      const end = endOfExpression(text, position + 1, true);
      const expr = await parseExpression({ file, start: position + 1, end });
      attributes.set(type, type === 'depends_on' ? await unquoted(expr) : expr);
      position = skipBlank(text, end);
    } else {
      const { body, end } = await readBody(file, position + 1);
      // Terraform 0.11 let a map be written as a block.
      const entries = [...body.attributes].map(([key, expr]) => [textExpr(key, location), expr] as const);
      if (type === 'triggers' && body.blocks.length === 0) attributes.set(type, { kind: 'object', entries, location });
      else blocks.push({ type, labels, location, ...body });
      position = skipBlank(text, end + 1);
    }
  }
  return { body: { attributes, blocks }, end: position };
}

/** Older configurations quote the entries of `depends_on`, which are references all the same. */
async function unquoted(list: Expr): Promise<Expr> {
  if (list.kind !== 'list') return list;
  const read = async (item: Expr): Promise<Expr> => {
    if (item.kind !== 'literal' || !/^[\w-]+(\.[\w-]+)+$/.test(String(item.value))) return item;
    const start = item.location.start + 1;
    return parseExpression({ ...item.location, start, end: start + String(item.value).length });
  };
  return { ...list, items: await Promise.all(list.items.map(read)) };
}
