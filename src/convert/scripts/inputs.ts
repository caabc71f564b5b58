import { ROOTS } from '../../expr/expression.ts';
import { call, inText, object, resolved } from '../cel/build.ts';
import { asData } from '../cel/coerce.ts';
import { mapValues } from '../cel/loops.ts';
import { ANY, type Cel, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { uniqueName } from '../output-names.ts';

/** A resource's own id. No expression can give it, but every script has it. */
export const OWN_ID: Cel = { code: '\u0001', type: STRING, variable: 'SHELLFORM_ID' };

export function usesOwnId({ code }: Cel): boolean {
  return code.includes(OWN_ID.code);
}

const NOISE = new Set<string>([...ROOTS, 'outputs', 'environment', 'VAR_INPUT', 'VAR_TRIGGERS', 'null']);

/** The `environment` or `files` of one block: what Terraform gave its scripts, and the values taken out of them. */
export class ScriptInputs {
  /** The `VAR_…` entries that the conversion added. */
  readonly added = new Map<string, Cel>();
  private readonly layers: Cel[] = [];
  private readonly withheld = new Set<string>();
  private readonly taken: Set<string>;

  constructor(taken = new Set<string>()) {
    this.taken = taken;
  }

  /** A second set of inputs for the same block. The two never add the same name. */
  sibling(): ScriptInputs {
    return new ScriptInputs(this.taken);
  }

  /** A later map wins. */
  merge(map: Cel): void {
    if (map.constant === null) return;
    for (const name of resolved(map).entries?.keys() ?? []) this.taken.add(checkedName(name));
    this.layers.push(expressible(map));
  }

  /** Reserves the `VAR_…` names that a script already uses. */
  avoid(script: string): void {
    for (const word of script.match(/\bVAR_\w+/g) ?? []) this.taken.add(word);
  }

  /** Adds a value and gives its name. The `VAR_` prefix keeps `aws_region` from becoming `AWS_REGION`, which tools read. */
  add(value: Cel, hint = describe(value)): string {
    const entry = { ...inText(expressible(value)), origin: value.origin };
    for (const [name, { code, origin }] of this.added)
      if (code === entry.code && `${origin}` === `${entry.origin}`) return name;
    const name = uniqueName(`VAR_${hint.toUpperCase().replace(/\W+/g, '_')}`, (each) => this.taken.has(each));
    this.taken.add(name);
    this.added.set(name, entry);
    return name;
  }

  /** Those entries whose names are known. */
  entries(): Map<string, Cel> {
    return new Map([...this.layers.flatMap((layer) => [...(resolved(layer).entries ?? [])]), ...this.added]);
  }

  hasComputedNames(): boolean {
    return this.layers.some((layer) => !resolved(layer).entries);
  }

  /** Leaves these names out of `toCel`, because the script gets them another way. */
  withhold(names: Iterable<string>): void {
    for (const name of names) this.withheld.add(name);
  }

  toCel(): Cel | undefined {
    const kept = (entries: ReadonlyMap<string, Cel>): Cel =>
      object(new Map([...entries].filter(([name]) => !this.withheld.has(name))));
    const layers = [...this.layers, kept(this.added)].filter(({ entries }) => entries?.size !== 0);
    if (layers.every(({ entries }) => entries)) {
      const all = kept(this.entries());
      return all.entries?.size ? asTexts(all) : undefined;
    }
    return layers.length === 1 ? layers[0] : call('merge', ANY, ...layers);
  }
}

/** For a map whose values all become text. */
export function asTexts(map: Cel): Cel {
  return map.entries ? mapValues(map, inText) : map;
}

export function checkedName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : refuse(`"${name}" is not a name that a shell can set`);
}

export function expressible(value: Cel): Cel {
  if (usesOwnId(value)) refuse('it computes a value from self.id', undefined, 'A script has its id in $SHELLFORM_ID.');
  return asData(value);
}

function describe({ code, origin }: Cel): string {
  const names =
    origin ??
    code
      .replace(/\w+\(|'[^']*'\]?|"[^"]*"/g, (token) => (token.endsWith(']') ? token : ''))
      .match(/[A-Za-z_]\w*(-\w+)*/g) ??
    [];
  const telling = [...new Set(names)].filter((name) => !NOISE.has(name) && name !== 'value');
  return telling.slice(0, 3).join('_') || 'value';
}
