import type { ASTNode } from '@marcbachmann/cel-js';
import type { FileAccess } from '../../model/files.ts';
import { LIMITS } from '../../model/limits.ts';
import { remember } from '../../model/util/maps.ts';
import { closest } from '../../model/util/suggest.ts';
import type { ValueMap } from '../../model/value.ts';
import { ROOTS } from '../expression.ts';
import { Failure, type Span } from '../failure.ts';
import type { Node } from '../tree.ts';
import { type CallSite, compileCall } from './call.ts';
import { type Names, rewriteNames } from './hyphens.ts';
import { parseCel, tooComplex } from './syntax.ts';

const TYPE_NAMES = new Set(['bool', 'int', 'double', 'string', 'list', 'map', 'null_type']);
/** A chain such as `a + b + c` is as deep as it is long, so this is wider than the limit on nesting. */
const DEEPEST = LIMITS.nesting * 5;

/** Spans in the tree are relative to `source`. */
export function compile(source: string, names: Names): Node {
  return new Compiler(source, names).compile(parseCel(rewriteNames(source, names), source), []);
}

/** A template is expanded for each instance. Its trees are kept for as long as the run's files are. */
const templateTrees = new WeakMap<FileAccess, Map<string, Node>>();

export function compileTemplate(source: string, keys: ValueMap, files: FileAccess): Node {
  const names = { kind: 'template', keys } as const;
  const trees = remember(templateTrees, files, () => new Map<string, Node>());
  return remember(trees, rewriteNames(source, names) + source, () => compile(source, names));
}

class Compiler {
  readonly #source: string;
  readonly #names: Names;
  #depth = 0;

  constructor(source: string, names: Names) {
    this.#source = source;
    this.#names = names;
  }

  compile(ast: ASTNode, bound: readonly string[]): Node {
    if (++this.#depth > DEEPEST) throw tooComplex();
    const node = this.#convert(ast, bound);
    this.#depth--;
    return node;
  }

  #convert(ast: ASTNode, bound: readonly string[]): Node {
    const span = { start: ast.start, end: ast.end };
    const child = (part: ASTNode): Node => this.compile(part, bound);
    switch (ast.op) {
      case 'value':
        if (typeof ast.args !== 'object' || ast.args === null) return { kind: 'literal', value: ast.args, ...span };
        throw new Failure('Bytes and unsigned integers are not supported.', 'Use text or a plain integer.', span);
      case 'id':
        return this.#name(span, bound);
      case '.':
      case '.?': {
        const value = this.#source.slice(ast.pos, ast.end);
        return access(child(ast.args[0]), { kind: 'literal', value, start: ast.pos, end: ast.end }, span);
      }
      case '[]':
      case '[?]':
        return access(child(ast.args[0]), child(ast.args[1]), span);
      case 'list':
        return { kind: 'list', items: ast.args.map(child), ...span };
      case 'map':
        return { kind: 'map', entries: ast.args.map(([key, value]) => [child(key), child(value)]), ...span };
      case '!_':
      case '-_':
        return { kind: ast.op === '!_' ? 'not' : 'negate', operand: child(ast.args), ...span };
      case '&&':
      case '||':
        return { kind: ast.op === '&&' ? 'and' : 'or', operands: ast.args.map(child), ...span };
      case '?:': {
        const [condition, yes, no] = ast.args;
        return { kind: 'conditional', condition: child(condition), yes: child(yes), no: child(no), ...span };
      }
      case 'call':
        return this.#call({ name: ast.args[0], args: ast.args[1], isMethod: false, span }, bound);
      case 'rcall':
        return this.#call({ name: ast.args[0], args: [ast.args[1], ...ast.args[2]], isMethod: true, span }, bound);
      default: {
        const left = this.#operand(ast.args[0], ast.args[1], bound);
        const right = this.#operand(ast.args[1], ast.args[0], bound);
        // Asking for one variable should not read the whole environment.
        if (ast.op === 'in' && right.kind === 'root' && right.root === 'env') {
          return { kind: 'has', target: right, keys: [left], ...span };
        }
        return { kind: 'binary', operator: ast.op, left, right, ...span };
      }
    }
  }

  #call(site: Omit<CallSite, 'source'>, bound: readonly string[]): Node {
    return compileCall({ ...site, source: this.#source }, (part, variables = []) =>
      this.compile(part, [...bound, ...variables]),
    );
  }

  /** `string`, `list` and the like name types only opposite `type(…)`, so a mistyped name is never taken for one. */
  #operand(ast: ASTNode, opposite: ASTNode, bound: readonly string[]): Node {
    if (opposite.op !== 'call' || opposite.args[0] !== 'type') return this.compile(ast, bound);
    const span = { start: ast.start, end: ast.end };
    if (ast.op === 'id' && TYPE_NAMES.has(ast.args)) return { kind: 'literal', value: ast.args, ...span };
    if (ast.op !== 'list') return this.compile(ast, bound);
    return { kind: 'list', items: ast.args.map((item) => this.#operand(item, opposite, bound)), ...span };
  }

  #name(span: Span, bound: readonly string[]): Node {
    const name = this.#source.slice(span.start, span.end);
    if (bound.includes(name)) return { kind: 'variable', name, ...span };
    if (this.#names.kind === 'template') return { kind: 'given', name, ...span };
    if (name === 'test' && this.#names.declared(name).size > 0) return { kind: 'root', root: name, ...span };
    const root = ROOTS.find((candidate) => candidate === name);
    if (root) return { kind: 'root', root, ...span };
    const meant = closest(name, [...bound, ...ROOTS, 'true', 'false', 'null']);
    const hint = meant
      ? `Did you mean "${meant}"?`
      : `A name starts with one of ${ROOTS.join(', ')}. Text needs quotes, and a literal "\${{" is written "$\${{".`;
    throw new Failure(`Unknown name "${name}".`, hint, span);
  }
}

function access(target: Node, key: Node, span: Span): Node {
  if (target.kind === 'access') return { ...target, keys: [...target.keys, key], ...span };
  return { kind: 'access', target, keys: [key], ...span };
}
