import type { ASTNode } from '@marcbachmann/cel-js';
import { didYouMean } from '../../model/util/suggest.ts';
import { plural } from '../../model/util/text.ts';
import { Failure, type Span } from '../failure.ts';
import type { Node } from '../tree.ts';
import { BUILTINS, COMPREHENSIONS, EXPRESSION_FUNCTIONS } from './functions.ts';

/** `a.f(b)` is `f(a, b)`: the receiver comes first in `args`. */
export interface CallSite {
  readonly name: string;
  readonly args: readonly ASTNode[];
  readonly isMethod: boolean;
  readonly span: Span;
  /** The whole expression, as the user wrote it. */
  readonly source: string;
}

type CompileChild = (ast: ASTNode, variables?: readonly string[]) => Node;

/** What Terraform's functions are called here, where the spelling gives no clue. */
const OTHER_SPELLINGS = new Map([
  ['jsonencode', 'toJson(value)'],
  ['jsondecode', 'fromJson(text)'],
  ['yamlencode', 'toYaml(value)'],
  ['yamldecode', 'fromYaml(text)'],
  ['base64encode', 'base64(text)'],
  ['base64decode', 'fromBase64(text)'],
  ['templatefile', 'template(path, values)'],
  ['length', 'size(value)'],
  ['len', 'size(value)'],
  ['lower', 'text.lowerAscii()'],
  ['upper', 'text.upperAscii()'],
  ['lookup', 'try(map[key], default)'],
  ['concat', 'list + list'],
  ['toset', 'distinct(list)'],
  ['tostring', 'string(value)'],
  ['tonumber', 'int(value) or double(value)'],
]);

export function compileCall(site: CallSite, child: CompileChild): Node {
  const { name, args, span } = site;
  const builtin = BUILTINS.get(name);
  if (builtin) {
    checkCount(site, builtin.least, builtin.most);
    return { kind: 'call', name, args: args.map((arg) => child(arg)), ...span };
  }
  if (name === 'try' || name === 'coalesce') {
    checkCount(site, 2, Number.POSITIVE_INFINITY);
    return { kind: name, operands: args.map((arg) => child(arg)), ...span };
  }
  if (name === 'has') return compileHas(site, child);
  if (name === 'bind' && args[0]?.op === 'id' && args[0].args === 'cel') return compileBind(site, child);
  return compileComprehension(site, child);
}

function checkCount({ name, args, isMethod, span }: CallSite, least: number, most: number): void {
  if (args.length >= least && args.length <= most) return;
  const [from, to, given] = [least - Number(isMethod), most - Number(isMethod), args.length - Number(isMethod)];
  const wanted = Number.isFinite(to)
    ? `${from === to ? '' : `${from} to `}${plural(to, 'argument')}`
    : `at least ${plural(from, 'argument')}`;
  throw new Failure(`${isMethod ? '.' : ''}${name}() takes ${wanted}, but got ${given}.`, undefined, span);
}

function compileHas(site: CallSite, child: CompileChild): Node {
  checkCount(site, 1, 1);
  const node = child(site.args[0] as ASTNode);
  if (node.kind === 'access') return { ...node, kind: 'has', ...site.span };
  throw new Failure('has() takes a field, as in has(a.b) or has(a["b"]).', undefined, site.span);
}

function compileBind(site: CallSite, child: CompileChild): Node {
  checkCount(site, 4, 4);
  const [, variable, value, body] = site.args as [ASTNode, ASTNode, ASTNode, ASTNode];
  const name = variableName(variable, site);
  return { kind: 'bind', name, value: child(value), body: child(body, [name]), ...site.span };
}

function compileComprehension(site: CallSite, child: CompileChild): Node {
  const { name, span } = site;
  const form = COMPREHENSIONS.get(name);
  if (name === 'timestamp' || name === 'duration') {
    const hint = 'Work with times in a script or a data source.';
    throw new Failure('Timestamps and durations are not supported.', hint, span);
  }
  if (!form) {
    const spelling = OTHER_SPELLINGS.get(name.toLowerCase());
    const hint = spelling ? `Write ${spelling}.` : didYouMean(name, EXPRESSION_FUNCTIONS);
    throw new Failure(`Unknown function "${name}".`, hint, span);
  }
  if (!site.isMethod) throw new Failure(`${name}() follows a list or a map, as in items.${name}(…).`, undefined, span);
  const least = 2 + (form.variables ?? 1);
  checkCount(site, least, name === 'filter' ? least : least + 1);
  const [range, ...rest] = site.args as [ASTNode, ...ASTNode[]];
  const count = form.variables ?? rest.length - 1;
  const variables = rest.slice(0, count).map((variable) => variableName(variable, site));
  if (variables[0] === variables[1]) throw new Failure('The two variables need different names.', undefined, span);
  const steps = rest.slice(count).map((step) => child(step, variables));
  if (name === 'filter') steps.push(child(rest[0] as ASTNode, variables));
  const body = steps.pop() as Node;
  const [filter] = steps;
  return { kind: 'comprehension', name, result: form.result, range: child(range), variables, filter, body, ...span };
}

function variableName(ast: ASTNode, { source }: CallSite): string {
  if (ast.op === 'id') return source.slice(ast.start, ast.end);
  throw new Failure('A name for the variable must stand here, as in items.map(x, x + 1).', undefined, ast.range);
}
