import type { Reference, Root } from '../../expr/expression.ts';
import type { Diagnostic, Location } from '../../model/diagnostic.ts';
import { mapDict } from '../../model/util/dict.ts';
import { mapValues, remember } from '../../model/util/maps.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import type { Declaration, ModuleCall, ModuleDeclaration, Need } from '../declarations.ts';
import { hintForName } from '../fields/hints.ts';

/** What must be known of a declaration to check a reference to it. */
export interface Named {
  readonly repeated: boolean;
  /** For a module call, unless its source failed to load. */
  readonly module?: ModuleDeclaration;
}

const SECTIONS = ['vars', 'locals', 'data', 'resources', 'modules'] as const;
export type Section = (typeof SECTIONS)[number];
export type Names = Readonly<Record<Section, ReadonlyMap<string, Named>>>;

/** A suggestion compares a name with every other, which is too slow for thousands of errors. */
const MOST_SUGGESTIONS = 100;

const NOUNS = { vars: 'var', locals: 'local', data: 'data source', resources: 'resource', modules: 'module' };
const NEED_KINDS = { vars: 'var', locals: 'local', data: 'data', resources: 'resource' } as const;
const MEMBERS = {
  each: ['key', 'value'],
  path: ['dir'],
  stage: ['name'],
  data: ['outputs', 'text', 'environment'],
  resources: ['outputs', 'text', 'id', 'environment'],
  modules: ['outputs'],
};

const namesByModule = new WeakMap<ModuleDeclaration, Names>();

export function namesOf(module: ModuleDeclaration): Names {
  const named = (each: Declaration & Partial<Pick<ModuleCall, 'forEach' | 'module'>>): Named => ({
    repeated: each.forEach !== undefined,
    module: each.module,
  });
  return remember(namesByModule, module, () =>
    namesBy((section) => mapValues<string, Declaration, Named>(module[section], named)),
  );
}

export function namesBy(named: (section: Section) => ReadonlyMap<string, Named>): Names {
  return Object.fromEntries(SECTIONS.map((section) => [section, named(section)])) as Names;
}

export function declaredIn(names: Names): (root: Root) => ReadonlySet<string> {
  const sets = mapDict(names, (section) => new Set(section.keys()));
  const none = new Set<string>();
  return (root) => sets[root] ?? none;
}

export function undeclared(
  section: Section,
  name: string,
  names: Names,
  location: Location,
  suggest = true,
): Diagnostic {
  const other = SECTIONS.find((candidate) => names[candidate].has(name));
  const hint = other
    ? `"${name}" is declared under "${other}", not "${section}".`
    : hintForName(name, suggest ? names[section].keys() : [], `Declare it under "${section}".`);
  return { message: `There is no ${NOUNS[section]} named ${JSON.stringify(name)}.`, hint, location };
}

/** What the references need. Those that name nothing are added to `problems`. */
export function resolveReferences(
  references: readonly Reference[],
  names: Names,
  hasEach: boolean,
  problems: Diagnostic[],
): Need[] {
  return references.flatMap((reference): Need[] => {
    const { root, name, location } = reference;
    if (root === 'env' || root === 'test') return [];
    if (root === 'each' && !hasEach) {
      const hint = 'It belongs in the other fields of a resource, data source or module that has "for_each".';
      problems.push({ message: '"each" has no value here.', hint, location });
      return [];
    }
    if (root === 'each' || root === 'path' || root === 'stage') {
      if (name !== undefined && !MEMBERS[root].includes(name)) {
        problems.push(noField(root, name, MEMBERS[root], location));
      }
      return [];
    }
    if (name === undefined) {
      return [...names[root]].flatMap(([each, named]) => needsOf(root, each, named, reference, problems));
    }
    const named = names[root].get(name);
    if (named) return needsOf(root, name, named, reference, problems);
    problems.push(undeclared(root, name, names, location, problems.length < MOST_SUGGESTIONS));
    return [];
  });
}

function needsOf(section: Section, name: string, named: Named, use: Reference, problems: Diagnostic[]): Need[] {
  const { repeated, module } = named;
  const { location } = use;
  const path = use.name === undefined ? [] : use.path;
  if (section === 'vars' || section === 'locals') return [{ kind: NEED_KINDS[section], name, location }];
  const [field, output] = repeated ? path.slice(1) : path;
  const subject = `${section}.${name}`;
  if (field !== undefined && !MEMBERS[section].includes(field)) {
    const problem = noField(subject, field, MEMBERS[section], location);
    const lacksKey = repeated && MEMBERS[section].includes(path[0] ?? '');
    const hint = lacksKey
      ? `It has "for_each", so choose an instance first: ${subject}["key"].${path[0]}.`
      : (didYouMean(field, MEMBERS[section]) ?? `${problem.hint} For an output, write .outputs.${field}.`);
    problems.push({ ...problem, hint });
  }
  if (section !== 'modules') return [{ kind: NEED_KINDS[section], name, location }];
  const one = field === 'outputs' ? output : undefined;
  const declared = [...(module?.outputs.keys() ?? [])];
  if (module && one !== undefined && !module.outputs.has(one)) {
    const hint = hintForName(one, declared, 'Declare it under "outputs" in the module.');
    problems.push({ message: `The module "${name}" has no output named ${JSON.stringify(one)}.`, hint, location });
  }
  const used = declared.filter((each) => one === undefined || each === one);
  const outputs = used.map((each): Need => ({ kind: 'output', module: name, name: each, location }));
  return [{ kind: 'call', name, location }, ...outputs];
}

function noField(subject: string, field: string, fields: readonly string[], location: Location): Diagnostic {
  return { message: `${subject} has no ${JSON.stringify(field)}.`, hint: hintForName(field, fields, ''), location };
}
