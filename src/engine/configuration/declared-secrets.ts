import type { ModuleDeclaration, Term } from '../../spec/declarations.ts';
import { termsIn } from '../../spec/evaluate/terms.ts';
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
    const defaults = [module, ...calls].map((each) => termsIn(each.defaults));
    const fields = [...blocks.map((block) => block.fields), ...defaults];
    for (const reference of fields.flatMap((each) => [...each].flatMap(secretTermsIn))) {
      const variable = asWritten(termsIn(reference).get('env'));
      if (variable !== undefined) found.variables.add(variable);
      const source = DATA_SOURCE.exec(asWritten(termsIn(reference).get('from'))?.replace(KEY, '') ?? '')?.[0];
      if (source) found.dataSources.add(prefix + source);
    }
    for (const call of calls) queue.push({ module: call.module, prefix: `${prefix}module.${call.name}.` });
  }
  return found;
}

/** An expression gives its own source text. */
function asWritten(term: Term | undefined): string | undefined {
  if (term?.kind === 'expression') return term.location.file.text.slice(term.location.start, term.location.end);
  return term?.kind === 'literal' && typeof term.value === 'string' ? term.value : undefined;
}
