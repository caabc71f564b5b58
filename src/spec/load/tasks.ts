import type { YamlNode } from '../../yaml/parse.ts';
import { childOf, entriesOf, type SpecParser } from './parser.ts';
import { readScript } from './scripts.ts';

const TASK_NAME = /^\w[\w:.-]*$/;

/** Each script by its name. Undefined if the block has none. */
export function readTasks(parser: SpecParser, block: YamlNode): Map<string, string> | undefined {
  const written = childOf(block, 'tasks');
  if (!written) return undefined;
  const tasks = new Map<string, string>();
  for (const [name, { node, keyLocation }] of entriesOf(written)) {
    if (!TASK_NAME.test(name)) {
      const hint = 'Use letters, digits and any of "_-.:", and start with a letter, as in logs or db:dump.';
      parser.report(`${JSON.stringify(name)} is not a valid name for a task.`, hint, keyLocation);
    }
    tasks.set(name, readScript(parser, name, node));
  }
  return tasks;
}
