import type { ScriptLog } from '../../redaction/script-log.ts';
import { oneLine, printable } from '../printable.ts';
import { logLines, type Progress, type ProgressEvent, TextProgress } from './progress.ts';
import type { Screen } from './screen.ts';

/** For `run`. What a task prints is the answer, so all of it goes to standard output, and the rest to standard error. */
export class TaskProgress implements Progress {
  readonly #screen: Screen;
  readonly #named: string;
  readonly #others: TextProgress;

  /** The output of the instance that is `named` in full has no prefix, so that it can be piped. */
  constructor(screen: Screen, named: string, verbose: boolean) {
    this.#screen = screen;
    this.#named = named;
    this.#others = new TextProgress(screen, screen.err, verbose);
  }

  show(event: ProgressEvent): void {
    const isOfTask = 'job' in event && event.job.script === 'task';
    if (!isOfTask) this.#others.show(event);
    else if (event.type === 'script-log') this.#print(event.job, event.text);
  }

  stop(): void {
    this.#others.stop();
  }

  #print({ address }: ScriptLog, text: string): void {
    const { out } = this.#screen;
    if (address === this.#named && !out.stream.isTTY && !out.onGitHub) this.#screen.write(out, text);
    else {
      const prefix = address === this.#named ? '' : `${out.chalk.dim(`${oneLine(address)} |`)} `;
      const lines = logLines(text).map((line) => `${prefix}${printable(line)}\n`);
      this.#screen.print(out, lines.join(''));
    }
  }
}
