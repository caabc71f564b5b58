import { field, object, resolved } from '../cel/build.ts';
import { asText } from '../cel/coerce.ts';
import { mapValues } from '../cel/loops.ts';
import { mapType, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { SH } from '../scripts/script.ts';
import { allowOnly, argument, required, workingDirectory } from './arguments.ts';
import type { BlockContext, BlockConversion } from './block.ts';

/** `data "external"`: a program that reads a JSON object of texts and writes another. */
export function convertExternal({ block, scope, environment, writer }: BlockContext): BlockConversion {
  allowOnly(block, ['program', 'query', 'working_dir']);
  const [program, location] = required(block, 'program', scope);
  const words = resolved(program).items ?? refuse('its program is a computed list', location);
  const command = words
    .filter(({ constant }) => constant !== '' && constant !== null)
    .map((word) => writer.word(word))
    .join(' ');
  const query = argument(block, 'query', scope);
  const texts =
    query &&
    (query.entries ? object(new Map([...query.entries].filter(([, value]) => value.constant !== null))) : query);
  const input = texts ? `"$${environment.add(mapValues(texts, asText), 'query')}"` : "'{}'";
  return {
    fields: new Map<string, unknown>([
      ['read', `printf '%s' ${input} | exec ${command}`],
      ['interpreter', SH],
      ['working_directory', workingDirectory(argument(block, 'working_dir', scope), scope)],
      ['capture', 'stdout'],
    ]),
    outputs: 'result',
    attribute: (self, name) => (name === 'result' ? field(self, 'outputs', mapType(STRING)) : undefined),
  };
}
