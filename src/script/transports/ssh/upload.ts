// Sends assets on the session's standard input, after the program. The host asks for each part with the mark `send`,
// and nothing follows a part until it asks again, so a `head` that reads ahead can swallow nothing.
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorMessage, UserError } from '../../../model/diagnostic.ts';
import { append } from '../../../model/util/maps.ts';
import { shellQuote } from '../../../model/util/text.ts';
import type { Invocation } from '../../invocation.ts';

interface FileToSend {
  readonly path: string;
  readonly size: number;
}

export interface Upload {
  /** Shell commands that receive the parts and make the copies, in the private folder. */
  readonly commands: readonly string[];
  /** The files whose bytes make up each part. */
  readonly parts: readonly (readonly FileToSend[])[];
}

/** Each part costs a round trip, so files under this size share one, which the host then cuts up. */
const SMALL_BYTES = 1024 * 1024;
const SHARED_PART_BYTES = 16 * SMALL_BYTES;
/** The host starts a process for each, and must ask for the next part before the session seems stalled. */
const SHARED_PART_FILES = 1000;
/** Keeps a command far below any system's limit on arguments. */
const PATHS_PER_COMMAND = 30;
const BUFFER_BYTES = 1024 * 1024;

/** Undefined if there is nothing to send. */
export function planUpload(assets: Invocation['assets']): Upload | undefined {
  if (assets.size === 0) return undefined;
  const [folders, commands]: [string[], string[]] = [[], []];
  const parts: FileToSend[][] = [];
  const byMode = new Map<string, string[]>();
  let shared = { files: [] as FileToSend[], cuts: [] as string[], size: 0 };
  const endSharedPart = (): void => {
    if (shared.size === 0) return;
    parts.push(shared.files);
    commands.push(`shellform_receive ${shared.size} >part`, `{\n${shared.cuts.join(' || return\n')}\n} <part`);
    shared = { files: [], cuts: [], size: 0 };
  };

  for (const [suffix, asset] of assets) {
    folders.push(shellQuote(`input-${dirname(suffix)}`));
    for (const entry of asset.list()) {
      const copy = shellQuote(join(`input-${suffix}`, entry.name));
      if (entry.kind === 'link') {
        commands.push(`ln -s -- ${shellQuote(entry.target)} ${copy}`);
        continue;
      }
      append(byMode, entry.mode.toString(8), copy);
      if (entry.kind === 'folder') {
        folders.push(copy);
        continue;
      }
      const file = { path: join(asset.path, entry.name), size: entry.size };
      if (file.size === 0) commands.push(`true >${copy}`);
      else if (file.size >= SMALL_BYTES) {
        parts.push([file]);
        commands.push(`shellform_receive ${file.size} >${copy}`);
      } else {
        shared.files.push(file);
        shared.cuts.push(`dd bs=${file.size} count=1 >${copy} 2>/dev/null`);
        shared.size += file.size;
        if (shared.size >= SHARED_PART_BYTES || shared.files.length >= SHARED_PART_FILES) endSharedPart();
      }
    }
  }
  endSharedPart();
  const modes = [...byMode].flatMap(([mode, copies]) => inBatches(`chmod ${mode}`, copies));
  return { commands: [...inBatches('mkdir', folders), ...commands, ...modes, 'shellform_await_go'], parts };
}

function inBatches(command: string, words: readonly string[]): string[] {
  return Array.from({ length: Math.ceil(words.length / PATHS_PER_COMMAND) }, (_, index) =>
    [command, ...words.slice(index * PATHS_PER_COMMAND, (index + 1) * PATHS_PER_COMMAND)].join(' '),
  );
}

/** The bytes of a part. Every piece lies in the same buffer, so use each before asking for the next. */
export async function* readPart(files: readonly FileToSend[]): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  for (const { path, size } of files) {
    const unreadable = (error: unknown): never => {
      throw new UserError({ message: `${path} could not be sent: ${errorMessage(error)}` });
    };
    const file = await open(path).catch(unreadable);
    try {
      for (let left = size; left > 0; ) {
        const { bytesRead } = await file.read(buffer, 0, Math.min(left, buffer.length)).catch(unreadable);
        if (bytesRead === 0) unreadable('it has become shorter');
        left -= bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
    } finally {
      await file.close();
    }
  }
}
