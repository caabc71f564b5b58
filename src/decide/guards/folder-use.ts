// Whether a recorded script looks for its object in the project's folder. In any other folder such a `delete` would
// succeed without deleting, and such a `read` would say "gone". Only the text can tell, so this errs towards yes.

import type { InstanceRecord } from '../../model/record.ts';
import { own } from '../../model/util/dict.ts';
import { jsonToText } from '../../model/value.ts';

const NAMES_THE_FOLDER = /(?:^|[\s"'=(<>])\.\.?\/|\$\{?(?:SHELLFORM_DIR|PWD)\b|\$\(pwd\)/;
/** File calls of Python, Node, Ruby and Perl, unless the first argument is plainly absolute. */
const FILE_CALL = /\b(?:unlink|rmtree|rm|rm_r?f|rmdir|os\.remove|exists|isfile|isdir|Path)(?:Sync)?\((?!\s*["'][/~])/;
const FILE_COMMANDS = /^(?:rm|rmdir|unlink|shred|truncate|mv|find|cd|cat|ls|stat|cmp|diff|(?:sha\d+|md5)sum)$/;
const FILE_TEST = /^-[edfsLhrwx]$/;
/** These act on whatever project they find in their folder. */
const FOLDER_TOOLS = /^(?:make|git|terraform|tofu|vagrant|docker[ -]compose)\b/;
const PREFIXES = /^(?:(?:sudo|command|exec|if|elif|while|until|then|else|do|!|\{|\w+=\S*|-\S+)\s+)+/;

export function usesProjectFolder(record: InstanceRecord): boolean {
  const { connection, working_directory: folder = '.' } = record.settings;
  if (connection || isAnchored(folder)) return false;
  return [record.scripts.delete, record.scripts.read].some(
    (script) => script !== undefined && hasRelativePath(withRecordedValues(script.replace(/^\s*#.*/gm, ''), record)),
  );
}

function withRecordedValues(script: string, { inputs, outputs }: InstanceRecord): string {
  return script.replace(/\$\{(\w+)[^}]*\}|\$(\w+)/g, (whole, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? '';
    const output = name.startsWith('SHELLFORM_OUT_') ? own(outputs, name.slice('SHELLFORM_OUT_'.length)) : undefined;
    if (name === 'SHELLFORM_KEY' || name === 'SHELLFORM_ID') return 'name';
    const value = output === undefined ? own(inputs.environment ?? {}, name) : jsonToText(output);
    return value?.replace(/[\s;&|()<>]/g, '_') ?? whole;
  });
}

function hasRelativePath(script: string): boolean {
  if (NAMES_THE_FOLDER.test(script) || FILE_CALL.test(script)) return true;
  const commands = script.replaceAll('\\\n', ' ').replace(/\d?[<>]+&?\s*\S+/g, '');
  return commands.split(/[\n;&|()`]/).some((each) => {
    const command = each.trim().replace(PREFIXES, '');
    const [program = '', ...words] = command.replace(/["']/g, '').split(/\s+/);
    const paths = /^(?:test|\[\[?)$/.test(program)
      ? words.filter((_, at) => FILE_TEST.test(words[at - 1] ?? ''))
      : words.filter((word) => FILE_COMMANDS.test(program) && !word.startsWith('-'));
    return FOLDER_TOOLS.test(command) || paths.some((path) => !isAnchored(path));
  });
}

/** A variable that is not on record, such as `$HOME`, is taken to hold an absolute path. */
function isAnchored(path: string): boolean {
  return /^[/~$]/.test(path);
}
