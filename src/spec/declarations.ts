import type { Expression } from '../expr/expression.ts';
import type { Address, BlockKind } from '../model/address.ts';
import type { Location } from '../model/diagnostic.ts';
import type { Folders } from '../model/folders.ts';
import type { Scripts } from '../model/record.ts';
import type { Value } from '../model/value.ts';

/** A YAML value whose texts may hold expressions. */
export type Term = { readonly location: Location } & (
  | { readonly kind: 'literal'; readonly value: Value }
  | { readonly kind: 'expression'; readonly expression: Expression }
  | { readonly kind: 'list'; readonly items: readonly Term[] }
  | { readonly kind: 'map'; readonly entries: ReadonlyMap<string, Term> }
);

/** A dependency on something in the same module. `load/generated-files.ts` adds to a declaration's own. */
export type Need = { readonly location: Location } & (
  | { readonly kind: 'var' | 'local' | BlockKind; readonly name: string }
  /** One output of a called module, in each of its instances. A use of the whole module needs them all. */
  | { readonly kind: 'output'; readonly module: string; readonly name: string }
  /** The keys of a module call, but nothing inside it. Every `output` and `module` need comes with one. */
  | { readonly kind: 'call'; readonly name: string }
  /** Every block of a called module, however deep. */
  | { readonly kind: 'module'; readonly name: string }
);

export interface Declaration {
  readonly name: string;
  /** Where the name is written. */
  readonly location: Location;
}

export interface VarDeclaration extends Declaration {
  readonly default?: Value;
  readonly type?: 'string' | 'number' | 'boolean' | 'list' | 'map' | 'path';
  readonly enum?: readonly Value[];
  readonly description?: string;
  readonly sensitive: boolean;
}

/** A term with its dependencies. */
export interface Formula {
  readonly term: Term;
  readonly needs: readonly Need[];
}

export interface Assertion {
  readonly that: Term;
  readonly message: Term;
  readonly needs: readonly Need[];
}

export interface LocalDeclaration extends Declaration, Formula {}

export interface OutputDeclaration extends Declaration, Formula {
  readonly sensitive: boolean;
  readonly description?: string;
}

/** An address relative to the module that holds it, normalised. */
export interface AddressLiteral {
  readonly address: string;
  readonly location: Location;
}

/** An entry of `moved_from`. One from a map has either `key` or `inside`. */
export interface Move extends AddressLiteral {
  /** The instance's new key. */
  readonly key?: string;
  /** On a module call: where in the module the resource goes. */
  readonly inside?: Address;
}

/** What resources, data sources and module calls have in common. */
export interface Repeatable extends Declaration {
  readonly forEach?: Term;
  readonly keyBy?: Term;
  readonly enabled?: Term;
  readonly rollout?: Term;
  readonly movedFrom: readonly Move[];
  readonly needs: readonly Need[];
}

/**
 * A resource or data source. Its needs cover every field, the file's `defaults`, `depends_on`,
 * `*_triggered_by`, secrets' `from`, and resources that generate a file it names.
 */
export interface BlockDeclaration extends Repeatable {
  readonly kind: BlockKind;
  /** Script files are already read. */
  readonly scripts: Scripts;
  /** Each task's script, by its name. */
  readonly tasks?: ReadonlyMap<string, string>;
  /** The inputs, settings and options of the field table, by their names in the spec. */
  readonly fields: ReadonlyMap<string, Term>;
  /** Addresses of resources and module calls in the same module. */
  readonly replaceTriggeredBy: readonly string[];
  readonly updateTriggeredBy: readonly string[];
  /** Relative to the root spec's folder, normalised. */
  readonly generates: readonly string[];
  readonly assertions: readonly Assertion[];
}

/** Its needs cover `for_each`, `enabled`, `depends_on` and `defaults`; everything inside waits for them. */
export interface ModuleCall extends Repeatable {
  readonly module: ModuleDeclaration;
  /** Evaluated in the caller, with the call's `each`. */
  readonly vars: ReadonlyMap<string, Formula>;
  /** With the call's `prevent_destroy`. */
  readonly defaults?: Term;
}

/** One spec file. */
export interface ModuleDeclaration extends Folders {
  readonly vars: ReadonlyMap<string, VarDeclaration>;
  readonly locals: ReadonlyMap<string, LocalDeclaration>;
  readonly defaults?: Term;
  /** What `defaults` refers to. A block's own `needs` hold the part that it does not override. */
  readonly defaultsNeeds: readonly Need[];
  readonly data: ReadonlyMap<string, BlockDeclaration>;
  readonly resources: ReadonlyMap<string, BlockDeclaration>;
  readonly modules: ReadonlyMap<string, ModuleCall>;
  readonly outputs: ReadonlyMap<string, OutputDeclaration>;
  readonly forget: readonly AddressLiteral[];
  readonly assertions: readonly Assertion[];
  /** It holds only in the root spec. */
  readonly guard?: Term;
}

export interface StageDeclaration extends Declaration {
  readonly state?: Term;
  readonly vars: readonly (Declaration & { readonly value: Value })[];
  /** Each path is relative to the root spec's folder. */
  readonly varFiles: readonly { readonly path: string; readonly location: Location }[];
  readonly guard?: Term;
}

/** A valid spec: every name resolves and nothing depends on itself, across modules too. */
export interface Spec {
  readonly root: ModuleDeclaration;
  /** Refers to `vars`, `env` and `stage` only. */
  readonly state?: Term;
  /** Never empty. */
  readonly stages?: ReadonlyMap<string, StageDeclaration>;
}

/** A module and all that it calls, however deep, each once. */
export function modulesIn(root: ModuleDeclaration): ModuleDeclaration[] {
  const found = new Set([root]);
  for (const { modules } of found) for (const { module } of modules.values()) found.add(module);
  return [...found];
}
