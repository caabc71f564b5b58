import type { YAMLError } from 'yaml';
import type { Diagnostic, Location, SourceFile } from '../model/diagnostic.ts';
import { LIMITS } from '../model/limits.ts';
import { findClose } from './braces.ts';

export const TOO_DEEP = `This YAML is nested more than ${LIMITS.nesting} levels deep.`;

export function unquotedExpression(location: Location): Diagnostic {
  return {
    message: 'YAML splits this unquoted ${{ }}: quote this value.',
    hint: 'An expression needs quotes inside {…} or […], and when it holds ": " or " #". Write "${{ … }}".',
    location,
  };
}

/** Whether a plain scalar stops at ` #` or `: ` in the middle of an expression. */
export function isCutExpression(text: string, { file, end }: Location): boolean {
  if (!text.includes('${{')) return false;
  const open = text.lastIndexOf('${{');
  if (text[open - 1] === '$') return false;
  const rest = file.text.slice(end, lineEnd(file.text, end));
  return /^[ \t]*[#:]/.test(rest) && findClose(text + rest, open + 3) >= text.length;
}

function lineEnd(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end < 0 ? text.length : end;
}

/** One diagnostic a line, as one slip makes the library report several. */
export function explainYamlErrors(errors: readonly YAMLError[], file: SourceFile, offset: number): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  let reportedUpTo = -1;
  for (const error of errors.toSorted((left, right) => left.pos[0] - right.pos[0])) {
    const start = Math.min(error.pos[0] + offset, file.text.length);
    if (start <= reportedUpTo) continue;
    reportedUpTo = lineEnd(file.text, start);
    const line = { file, start: file.text.slice(0, start).lastIndexOf('\n') + 1, end: reportedUpTo };
    diagnostics.push(explain(error, { file, start, end: Math.min(error.pos[1] + offset, line.end) }, line));
  }
  return diagnostics;
}

function explain({ code, message }: YAMLError, location: Location, line: Location): Diagnostic {
  const text = line.file.text.slice(line.start, line.end);
  if (code === 'RESOURCE_EXHAUSTION') return { message: TOO_DEEP, location };
  if (code === 'TAB_AS_INDENT' || /^ *\t/.test(text)) {
    return { message: 'This line is indented with a tab, which YAML forbids.', hint: 'Indent with spaces.', location };
  }
  if (code === 'MULTIPLE_DOCS') {
    return { message: 'A second YAML document starts here, but only one is allowed.', location };
  }
  const atBraces = location.file.text.startsWith('${{', location.start - 1);
  const split = atBraces ? location.start - 1 - line.start : findSplitExpression(text);
  if (split >= 0) {
    const close = text.indexOf('}}', split);
    const end = close < 0 ? line.end : line.start + close + 2;
    return unquotedExpression({ ...line, start: line.start + split, end });
  }
  if (code === 'NON_STRING_KEY') {
    const hint = 'If the braces or brackets are part of the text, quote this value. Expressions start with "${{".';
    return { message: 'A YAML key must be text.', hint, location };
  }
  const hint =
    code === 'BLOCK_AS_IMPLICIT_KEY'
      ? 'If the value holds ": ", quote this value or write it under "|". Otherwise check the indentation.'
      : undefined;
  return { message: `Invalid YAML: ${message.replace(/\.$/, '')}.`, hint, location };
}

/** Where a line has an unquoted `${{` that is inside a flow collection or followed by `: `; else -1. */
function findSplitExpression(line: string): number {
  let inFlow = /,\s*$/.test(line);
  for (const { 0: token, index } of line.matchAll(/"(?:[^"\\]|\\.)*"|'[^']*'|\$\{\{|[[{]/g)) {
    if (token === '[' || token === '{') inFlow = true;
    if (token === '${{' && (inFlow || /: .*\}\}/.test(line.slice(index)) || /^\s*\$\{\{/.test(line))) return index;
  }
  return -1;
}
