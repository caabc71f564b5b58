import type { Root, Scope } from '../../expr/expression.ts';
import type { FileAccess } from '../../model/files.ts';
import { mapValues, remember } from '../../model/util/maps.ts';
import { sortedMap, UNKNOWN, type Value, type ValueList, valueOrUnknown } from '../../model/value.ts';
import type { ModuleCall, ModuleDeclaration, Repeatable } from '../../spec/declarations.ts';
import type { Defaults } from '../../spec/evaluate/defaults.ts';
import { type Instance, withEach } from '../../spec/evaluate/expand.ts';
import { rebasePath } from '../../spec/evaluate/path-var.ts';
import { evaluateTerm } from '../../spec/evaluate/terms.ts';
import { acceptVar, isGiven } from '../../spec/evaluate/var-value.ts';
import type { Configuration } from '../configuration/configuration.ts';
import type { Environment } from '../configuration/environment.ts';
import { declared } from './lookup.ts';
import { NOTHING, type Upstream } from './upstream.ts';

/** Where and how a module instance was called. */
export interface Caller {
  readonly frame: Frame;
  readonly call: ModuleCall;
  readonly instance: Instance;
  readonly defaults: Defaults | undefined;
  /** Everything in the module waits on this. */
  readonly upstream: Upstream;
}

/** One instance of one spec file: the values known in it so far, and the work under way. */
export class Frame {
  readonly module: ModuleDeclaration;
  /** The address of the module instance and a dot; empty for the root spec. */
  readonly prefix: string;
  readonly caller: Caller | undefined;
  readonly vars = new Map<string, Value>();
  readonly locals = new Map<string, Value>();
  readonly resources = new Map<string, Value>();
  readonly data = new Map<string, Value>();
  readonly outputs = new Map<string, Value>();
  /** The instances of each module call, once they are known. */
  readonly children = new Map<string, ReadonlyMap<string | undefined, Frame>>();
  /** Built once for all that use them, and again only after an output has changed. */
  readonly #moduleValues = new Map<string, Value>();
  readonly #work = new Map<string, Promise<unknown>>();

  constructor(module: ModuleDeclaration, prefix: string, caller?: Caller) {
    this.module = module;
    this.prefix = prefix;
    this.caller = caller;
  }

  get inherited(): Upstream {
    return this.caller?.upstream ?? NOTHING;
  }

  /** Starts the work on a fresh stack, so that a long chain of dependencies cannot overflow it. */
  once<T>(name: string, work: () => Promise<T>): Promise<T> {
    return remember(this.#work, name, () => Promise.resolve().then(work)) as Promise<T>;
  }

  setFormula(kind: 'locals' | 'outputs', name: string, value: Value): void {
    this[kind].set(name, value);
    if (kind === 'outputs' && this.caller) this.caller.frame.#moduleValues.delete(this.caller.call.name);
  }

  /** Sees the values known by now. For any node, those include all that it needs. */
  scope(environment: Environment, files: FileAccess): Scope {
    let modules: Map<string, Value> | undefined;
    const lookup = (root: Root, name: string): Value | undefined => {
      if (root === 'env') return environment.get(name);
      if (root === 'path') return name === 'dir' ? this.module.dir : undefined;
      if (root === 'stage') return name === 'name' ? (environment.stage ?? null) : undefined;
      if (root === 'each' || root === 'test') return undefined;
      if (root !== 'modules') return this[root].get(name);
      const call = this.module.modules.get(name);
      modules ??= new Map();
      if (call && !modules.has(name)) modules.set(name, this.#moduleValue(call));
      return modules.get(name);
    };
    const names = (root: Root): readonly string[] => {
      if (root === 'env') return environment.names();
      if (root === 'path') return ['dir'];
      if (root === 'stage') return ['name'];
      return root === 'each' || root === 'test' ? [] : [...this.module[root].keys()];
    };
    return { lookup, names, dir: this.module.dir, runDir: this.module.runDir, files };
  }

  #moduleValue(call: ModuleCall): Value {
    const children = this.children.get(call.name);
    if (!children) return UNKNOWN;
    const valueIn = ({ outputs }: Frame): Value =>
      new Map([['outputs', sortedMap(mapValues(call.module.outputs, (_, name) => valueOrUnknown(outputs, name)))]]);
    return remember(this.#moduleValues, call.name, () =>
      valueOfInstances(call, [...children.keys()], Array.from(children.values(), valueIn)),
    );
  }
}

/** The value of a module's var: what its call gives, or its default. `scope` is the caller's, and `root` is absolute. */
export function moduleVarValue({ frame, call, instance }: Caller, name: string, scope: Scope, root: string): Value {
  const given = call.vars.get(name)?.term;
  const value = given && evaluateTerm(given, withEach(scope, instance));
  const declaration = declared(call.module.vars, name);
  const accepted = acceptVar(declaration, value, given?.location ?? call.location);
  if (declaration.type !== 'path') return accepted;
  const writtenIn = isGiven(value) ? frame.module : call.module;
  return rebasePath(accepted, writtenIn, call.module, root);
}

/** For `state` and `guard`, which are evaluated before any walk, and so see the root's vars but no block. */
export function scopeBeforeWalk({ spec, vars, environment, files }: Configuration): Scope {
  const frame = new Frame(spec.root, '');
  for (const name of spec.root.vars.keys()) frame.vars.set(name, valueOrUnknown(vars, name));
  return frame.scope(environment, files);
}

/** A map by key with `for_each`; otherwise the one instance, or null if it is disabled. */
export function valueOfInstances(
  { forEach }: Repeatable,
  keys: readonly (string | undefined)[],
  values: ValueList,
): Value {
  if (!forEach) return values[0] ?? null;
  return new Map(values.map((value, index) => [keys[index] ?? '', value]));
}
