import { formatDuration } from '../../model/util/duration.ts';
import type { ScriptLog } from '../../redaction/script-log.ts';
import type { Output } from '../output.ts';
import { clip, oneLine, widthOf } from '../printable.ts';

export interface LiveStatus {
  readonly label: string;
  readonly startedAt: number;
  readonly done: number;
  readonly failed: number;
  readonly total: number;
  readonly running: readonly ScriptLog[];
}

const FRAME_MS = 100;
const MOST_ROWS = 12;
const MOST_COLUMNS = 120;
/** From the second column: erasing from the top left corner makes tmux copy the screen to its history. */
const ERASE_BELOW = '\r\x1b[K\x1b[C\x1b[J\r';
const [HIDE_CURSOR, SHOW_CURSOR] = ['\x1b[?25l', '\x1b[?25h'];
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];
/**
 * Runs over the right edge rather than feed a line. The frame is then one long line that starts at
 * the cursor, which is the one thing that terminals agree to keep in place when they are resized.
 */
const NEXT_ROW = '\x1b[9999G  \r';

/**
 * A progress bar and the running scripts, redrawn below the lines that scroll. Between frames the
 * cursor is visible and rests on a blank line above them. So erasing needs no count of rows, which a
 * resize would make wrong, and however the process ends, it leaves the terminal's modes as they were.
 */
export class LiveView {
  readonly output: Output;
  readonly #status: () => LiveStatus;
  readonly #timer: NodeJS.Timeout;
  #queued = '';
  #drawn = '';

  constructor(output: Output, status: () => LiveStatus) {
    this.output = output;
    this.#status = status;
    this.#timer = setInterval(() => this.#draw(), FRAME_MS).unref();
  }

  /** Whole lines, which appear above the view with the next frame. */
  print(text: string): void {
    this.#queued += text;
    if (this.#queued.length > 64 * 1024) this.clear();
  }

  /** Makes way for other output until the next frame. */
  clear(): void {
    this.output.write((this.#drawn ? ERASE_BELOW : '') + this.#queued);
    this.#queued = '';
    this.#drawn = '';
  }

  stop(): void {
    clearInterval(this.#timer);
    this.clear();
  }

  #draw(): void {
    const { columns, rows } = this.output.stream;
    const lines = this.#lines(Math.min(MOST_COLUMNS, columns || 80) - 1, Math.min(MOST_ROWS, (rows || 24) - 2));
    // Without wrapping, a line whose width we misjudge still takes one row.
    const body = lines.map((line) => NEXT_ROW + WRAP_OFF + line + WRAP_ON).join('');
    const frame = body && `${HIDE_CURSOR}${body}\x1b[${lines.length}A\r${SHOW_CURSOR}`;
    if (frame === this.#drawn && this.#queued === '') return;
    this.output.write(ERASE_BELOW + this.#queued + frame);
    this.#queued = '';
    this.#drawn = frame;
  }

  #lines(width: number, height: number): string[] {
    if (height < 1) return [];
    const status = this.#status();
    const { running } = status;
    const shown = running.length < height ? running : running.slice(0, Math.max(0, height - 2));
    const longest = Math.max(0, ...shown.map((job) => widthOf(oneLine(job.address))));
    const addressWidth = Math.min(longest, Math.max(8, Math.floor(width / 2), Math.min(width - 18, 40)));
    const lines = [this.#bar(status, width), ...shown.map((job) => this.#row(job, addressWidth, width))];
    if (shown.length < running.length) lines.push(clip(`  … ${running.length - shown.length} more running`, width));
    return lines.slice(0, height);
  }

  #bar({ label, startedAt, done, failed, total }: LiveStatus, width: number): string {
    const { chalk } = this.output;
    const counts = `${done}/${total}${failed > 0 ? `, ${failed} failed` : ''}  ${secondsSince(startedAt)}`;
    const size = Math.min(30, width - label.length - counts.length - 4);
    if (size < 5) return clip(`${label} ${counts}`, width);
    const filled = Math.floor((size * done) / Math.max(1, total));
    return `${chalk.bold(label)} [${chalk.green('='.repeat(filled))}${' '.repeat(size - filled)}] ${counts}`;
  }

  #row(job: ScriptLog, addressWidth: number, width: number): string {
    const address = clipStart(oneLine(job.address), addressWidth);
    const padding = ' '.repeat(addressWidth - widthOf(address));
    const time = secondsSince(job.startedAt).padStart(3);
    const head = clip(`  ${address}${padding}  ${job.script.padEnd(6)} ${time}`, width);
    const [last = ''] = job.tail(1);
    const room = width - widthOf(head) - 2;
    if (last === '' || room < 4) return head;
    return `${head}  ${this.output.chalk.dim(clip(oneLine(last.trim()).replaceAll('\t', ' '), room))}`;
  }
}

/** Addresses differ at their end. */
function clipStart(text: string, columns: number): string {
  const reversed = (part: string): string => [...part].reverse().join('');
  return reversed(clip(reversed(text), columns));
}

export function secondsSince(start: number): string {
  const seconds = Math.floor((Date.now() - start) / 1000);
  return seconds < 1 ? '0s' : formatDuration(seconds * 1000);
}
