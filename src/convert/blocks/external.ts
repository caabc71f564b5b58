import { call, field, isPresent, list, object, resolved } from '../cel/build.ts';
import { asData, asText } from '../cel/coerce.ts';
import { mapValues, overPresent, where } from '../cel/loops.ts';
import { ANY, type Cel, mapType, STRING } from '../cel/types.ts';
import { SH } from '../scripts/script.ts';
import { allowOnly, argument, required, workingDirectory } from './arguments.ts';
import type { BlockContext, BlockConversion } from './block.ts';

/** `data "external"`: a program that reads a JSON object of texts and writes another. */
export function convertExternal({ block, scope, environment, writer }: BlockContext): BlockConversion {
  allowOnly(block, ['program', 'query', 'working_dir']);
  const [program] = required(block, 'program', scope);
  const words = resolved(program).items?.filter((word) => word.constant !== '' && word.constant !== null);
  const command = writer.command(words ? list(words) : where(program, isPresent), 'program', ['false']);
  const query = argument(block, 'query', scope);
  const input = query ? `"$${environment.add(textsWithoutNulls(asData(query)), 'query')}"` : "'{}'";
  return {
    fields: new Map<string, unknown>([
      ['read', `printf '%s' ${input} | ${words ? `exec ${command}` : `{ ${command}; }`}`],
      ['interpreter', SH],
      ['working_directory', workingDirectory(argument(block, 'working_dir', scope), scope)],
      ['capture', 'stdout'],
    ]),
    outputs: 'result',
    attribute: (self, name) => (name === 'result' ? field(self, 'outputs', mapType(STRING)) : undefined),
  };
}

function textsWithoutNulls(query: Cel): Cel {
  const entries = query.entries && [...query.entries].filter(([, value]) => value.constant !== null);
  if (entries?.every(([, value]) => value.constant !== undefined || value.parts))
    return mapValues(object(new Map(entries)), asText);
  const map = query.entries ? query : call('merge', ANY, query);
  return overPresent(map, 'transformMap', 'key', (_key, value) => asText(value));
}
