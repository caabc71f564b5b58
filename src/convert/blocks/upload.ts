import { posix } from 'node:path';
import { constant, fixedText, resolved, typed } from '../cel/build.ts';
import { partsOf } from '../cel/coerce.ts';
import { type Cel, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import type { HclBlock } from '../hcl/syntax.ts';
import type { ScriptInputs } from '../scripts/inputs.ts';
import type { ScriptWriter } from '../scripts/script.ts';
import { argument, required } from './arguments.ts';
import type { BlockContext } from './block.ts';
import { isDestroy } from './machines.ts';

export interface UploadContext extends BlockContext {
  /** Takes the text that is uploaded. */
  readonly files: ScriptInputs;
  /** Takes the paths of the files and folders that are uploaded. */
  readonly assets: ScriptInputs;
}

const FOLDER_REMARK = 'An uploaded folder now lacks .git, and a symbolic link in it must lead to a place inside it.';

/** The commands that do on the host what a `file` provisioner does. */
export function uploadScript(block: HclBlock, context: UploadContext): string {
  const { scope, writer, files, assets, isPrivate, findings } = context;
  const [destination] = required(block, 'destination', scope);
  const source = argument(block, 'source', scope);
  const hint = posix.basename(fixedText(destination) ?? '') || 'content';
  const fileTarget = targetWord(asFileName(destination), writer);

  // A delete gets no assets, because it must work after the files are gone.
  if (!source || isDestroy(block)) {
    if (source && scope.files.kindToday(source) === 'folder') refuse('it uploads a folder when it is destroyed');
    const content = source ? scope.files.content(source, true) : required(block, 'content', scope)[0];
    return isPrivate(content)
      ? `printf %s ${writer.word(typed(content, STRING), 'content')} >${fileTarget}`
      : `cat "$${files.add(content, `file_${hint}`)}" >${fileTarget}`;
  }

  const copy = assets.add(scope.files.locate(source), `upload_${hint}`);
  const asFile = `cat "$${copy}" >${fileTarget}`;
  const kind = scope.files.kindToday(source);
  const isFixed = fixedText(source) !== undefined;
  if (isFixed && kind === 'file') return asFile;
  if (kind === 'folder') findings.remark(FOLDER_REMARK);
  const asFolder = folderCommands(copy, source, targetWord(destination, writer), writer);
  if (isFixed && kind === 'folder') return asFolder.join('\n');
  return [`if [ -d "$${copy}" ]; then`, ...asFolder.map((line) => `  ${line}`), 'else', `  ${asFile}`, 'fi'].join('\n');
}

/**
 * A source that ends in a slash stands for what the folder holds. Any other goes into the destination if that is
 * a folder, and else becomes it. Terraform sends every file as 644 and every folder as 755.
 */
function folderCommands(copy: string, source: Cel, target: string, writer: ScriptWriter): string[] {
  const ending = fixedText(partsOf(resolved(source)).at(-1) ?? source);
  const nest = `if [ -d "$to" ]; then to="$to/\${${copy}##*/}"; fi`;
  const placing = ending
    ? ending.endsWith('/')
      ? []
      : [nest]
    : [`case ${writer.word(source)} in */) ;; *) ${nest} ;; esac`];
  return [
    `to=${target}`,
    ...placing,
    `find "$${copy}" -type f -exec chmod 644 {} + -o -type d -exec chmod 755 {} + &&`,
    `{ [ -d "$to" ] || mkdir -- "$to"; } && cp -RL -- "$${copy}/." "$to"`,
  ];
}

/** Terraform names a file after the last part of its destination, so `/srv/app/` gives `/srv/app/app`. */
function asFileName(destination: Cel): Cel {
  const path = fixedText(destination);
  return path?.endsWith('/') ? constant(path + posix.basename(path)) : destination;
}

/** The shell expands `~` only outside quotes. Older configurations write `$HOME`, which Terraform once left to it. */
function targetWord(destination: Cel, writer: ScriptWriter): string {
  return writer.word(destination).replace(/^(['"]?)(?:~|\\?\$HOME)(?:\/|(?=\1$))/, '~/$1');
}
