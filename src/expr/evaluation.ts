import { isMap, Sensitive, sensitiveIf, UNKNOWN, unwrap, type Value } from '../model/value.ts';
import { compileTemplate } from './compile/compile.ts';
import { BUILTINS } from './compile/functions.ts';
import { evaluateAccess, missingKey, wholeRoot } from './evaluate/access.ts';
import { Budget, sizeOf } from './evaluate/budget.ts';
import { buildMap, evaluateComprehension, shortCircuit } from './evaluate/comprehension.ts';
import type { Bindings, Evaluator } from './evaluate/evaluator.ts';
import { applyBinary, applyUnary } from './evaluate/operators.ts';
import { Sensitivity } from './evaluate/sensitivity.ts';
import type { Scope } from './expression.ts';
import { attempt, Failure, fatal } from './failure.ts';
import { type Builtin, callBuiltin } from './functions/builtin.ts';
import type { Node } from './tree.ts';

const MOST_NESTED_TEMPLATES = 8;

/** One evaluation of one expression, with the templates that it expands. */
export class Evaluation implements Evaluator {
  readonly scope: Scope;
  readonly budget = new Budget();
  /** The values of each template being expanded, innermost last. */
  readonly #given: Value[] = [];
  /** Counts of unknown and sensitive values met. `try` compares them before and after an operand. */
  #postponed = 0;
  #sensitiveSeen = 0;

  constructor(scope: Scope) {
    this.scope = scope;
  }

  postpone(): void {
    this.#postponed++;
  }

  evaluate(node: Node, bindings: Bindings): Value {
    try {
      this.budget.spend(1);
      const value = this.#read(node, bindings);
      if (value instanceof Sensitive) this.#sensitiveSeen++;
      return value;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      error.span ??= node;
      if (error.sensitive) this.#sensitiveSeen++;
      throw error;
    }
  }

  evaluateWith(source: string, values: Value): Value {
    if (this.#given.length >= MOST_NESTED_TEMPLATES) {
      throw fatal(`Templates are nested more than ${MOST_NESTED_TEMPLATES} deep.`, 'Does one include itself?');
    }
    const keys = unwrap(values);
    if (!isMap(keys)) return values;
    this.#given.push(values);
    try {
      const value = this.evaluate(compileTemplate(source, keys, this.scope.files), undefined);
      // The caller writes all of it into a text.
      this.budget.spend(sizeOf(value));
      return value;
    } finally {
      this.#given.pop();
    }
  }

  /** The nodes that pass on a value which is already there. */
  #read(node: Node, bindings: Bindings): Value {
    switch (node.kind) {
      case 'literal':
        return node.value;
      case 'variable':
        return lookUp(node.name, bindings);
      case 'given':
        return givenValue(node.name, this.#given.at(-1) ?? null);
      case 'root':
        return wholeRoot(node.root, this);
      case 'access':
      case 'has':
        return evaluateAccess(node, bindings, this);
      case 'bind': {
        const value = this.evaluate(node.value, bindings);
        return this.evaluate(node.body, { name: node.name, value, outer: bindings });
      }
      case 'conditional': {
        const sensitivity = new Sensitivity();
        const condition = sensitivity.condition(this.evaluate(node.condition, bindings), '"? :"');
        if (condition === UNKNOWN) this.postpone();
        return sensitivity.wrap(
          condition === UNKNOWN ? UNKNOWN : this.evaluate(condition ? node.yes : node.no, bindings),
        );
      }
      case 'try':
        return this.#try(node.operands, bindings);
      case 'coalesce':
        return this.#coalesce(node.operands, bindings);
      case 'call': {
        const args = node.args.map((arg) => this.evaluate(arg, bindings));
        return this.#postponeIfUnknown(callBuiltin(node.name, BUILTINS.get(node.name) as Builtin, args, this));
      }
      default: {
        const sensitivity = new Sensitivity();
        return this.#postponeIfUnknown(this.budget.admit(sensitivity.wrap(this.#build(node, bindings, sensitivity))));
      }
    }
  }

  #postponeIfUnknown(value: Value): Value {
    if (unwrap(value) === UNKNOWN) this.postpone();
    return value;
  }

  /** The nodes that make a new value. */
  #build(node: Node, bindings: Bindings, sensitivity: Sensitivity): Value {
    const evaluate = (child: Node): Value => this.evaluate(child, bindings);
    switch (node.kind) {
      case 'list':
        return node.items.map(evaluate);
      case 'map': {
        const entries = node.entries.map(([key, value]) => [evaluate(key), evaluate(value)] as const);
        return buildMap(entries, sensitivity);
      }
      case 'not':
      case 'negate':
        return applyUnary(node.kind, evaluate(node.operand), sensitivity);
      case 'binary':
        return applyBinary(node.operator, evaluate(node.left), evaluate(node.right), sensitivity, this.budget);
      case 'and':
      case 'or': {
        const symbol = node.kind === 'or' ? '"||"' : '"&&"';
        return shortCircuit(node.kind === 'or', node.operands, (side) => sensitivity.condition(evaluate(side), symbol));
      }
      case 'comprehension':
        return evaluateComprehension(node, bindings, this);
      default:
        throw new TypeError(`A ${node.kind} node builds nothing`);
    }
  }

  #try(operands: readonly Node[], bindings: Bindings): Value {
    let isSensitive = false;
    for (const operand of operands.slice(0, -1)) {
      const [postponed, sensitiveSeen] = [this.#postponed, this.#sensitiveSeen];
      const result = attempt(() => this.evaluate(operand, bindings));
      // Whether it fails may hang on any sensitive value that it used.
      isSensitive ||= this.#sensitiveSeen > sensitiveSeen;
      // Whether it fails is not known until every step of it has been taken.
      if (this.#postponed > postponed) return sensitiveIf(isSensitive, UNKNOWN);
      if (!(result instanceof Failure)) return sensitiveIf(isSensitive, result);
    }
    return sensitiveIf(isSensitive, this.evaluate(operands.at(-1) as Node, bindings));
  }

  #coalesce(operands: readonly Node[], bindings: Bindings): Value {
    const sensitivity = new Sensitivity();
    let value: Value = null;
    for (const operand of operands) {
      value = sensitivity.unwrap(this.evaluate(operand, bindings));
      if (value !== null && value !== '') break;
    }
    return sensitivity.wrap(this.#postponeIfUnknown(value));
  }
}

function lookUp(name: string, bindings: Bindings): Value {
  if (!bindings) throw new TypeError(`The variable ${name} is not bound`);
  return bindings.name === name ? bindings.value : lookUp(name, bindings.outer);
}

function givenValue(name: string, values: Value): Value {
  const sensitivity = new Sensitivity();
  const map = sensitivity.unwrap(values) as ReadonlyMap<string, Value>;
  const value = map.get(name);
  if (value === undefined) throw missingKey('The map of values has no key', name, () => map.keys(), sensitivity);
  return sensitivity.wrap(value);
}
