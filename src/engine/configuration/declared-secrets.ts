import { isMap, type Value } from '../../model/value.ts';
import type { ModuleDeclaration, Term } from '../../spec/declarations.ts';
import { secretTermsIn } from '../../spec/fields/secrets.ts';

/** Where the secrets of a spec come from, as far as that shows without evaluating it. */
export interface DeclaredSecrets {
  /** Every script inherits these, including those that run before the one that names them. */
  readonly variables: Set<string>;
  /** Addresses of data sources, without keys. */
  readonly dataSources: Set<string>;
}

const KEY = /\[(?:\$\{\{.*?\}\}|[^\]])*\]/gs;
const DATA_SOURCE = /(?:module\.[\w-]+\.)*\bdata\.[\w-]+/;

export function declaredSecrets(root: ModuleDeclaration): DeclaredSecrets {
  const found: DeclaredSecrets = { variables: new Set(), dataSources: new Set() };
  const queue = [{ module: root, prefix: '' }];
  for (const { module, prefix } of queue) {
    const calls = [...module.modules.values()];
    const blocks = [...module.data.values(), ...module.resources.values()];
    const defaults = [module, ...calls].flatMap((each) => (each.defaults?.kind === 'map' ? each.defaults.entries : []));
    const fields = [...blocks.map((block) => block.fields), ...defaults];
    for (const reference of fields.flatMap((each) => [...each].flatMap(secretTermsIn)).map(asWritten)) {
      const variable = entryOf(reference, 'env');
      const from = entryOf(reference, 'from');
      if (typeof variable === 'string') found.variables.add(variable);
      const source = typeof from === 'string' ? DATA_SOURCE.exec(from.replace(KEY, ''))?.[0] : undefined;
      if (source) found.dataSources.add(prefix + source);
    }
    for (const call of calls) queue.push({ module: call.module, prefix: `${prefix}module.${call.name}.` });
  }
  return found;
}

/** An expression gives its own source text. */
function asWritten(term: Term | undefined): Value {
  if (!term || term.kind === 'list') return null;
  if (term.kind === 'literal') return term.value;
  if (term.kind === 'map') return new Map(Array.from(term.entries, ([key, entry]) => [key, asWritten(entry)]));
  return term.location.file.text.slice(term.location.start, term.location.end);
}

function entryOf(value: Value, key: string): Value {
  return isMap(value) ? (value.get(key) ?? null) : null;
}
