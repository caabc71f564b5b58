import type { ScriptLog } from '../../redaction/script-log.ts';
import { BACKED_UP, logLines, type Progress, type ProgressEvent } from '../live/progress.ts';
import type { Output } from '../output.ts';
import { FORMAT_VERSION, jsonText, problemJson } from './documents.ts';

/** Progress for programs: one JSON event a line. */
export class EventStream implements Progress {
  readonly #output: Output;
  readonly #skipping = new WeakSet<ScriptLog>();

  constructor(output: Output) {
    this.#output = output;
  }

  send(type: string, fields: object): void {
    this.#output.write(eventLine(type, fields));
  }

  show(event: ProgressEvent): void {
    if (event.type === 'script-log') this.#log(event.job, event.text);
    else this.send(event.type, this.#fieldsOf(event));
  }

  #log(job: ScriptLog, text: string): void {
    if (this.#output.backedUp) {
      if (!this.#skipping.has(job)) this.send('note', { message: `${job.address}: ${BACKED_UP}` });
      this.#skipping.add(job);
      return;
    }
    this.#skipping.delete(job);
    const events = logLines(text).map((line) => eventLine('script-log', { ...identify(job), line }));
    this.#output.write(events.join(''));
  }

  /** Spelled out, so that a field added to an event does not become part of the format by accident. */
  #fieldsOf(event: Exclude<ProgressEvent, { type: 'script-log' }>): object {
    switch (event.type) {
      case 'phase-started':
        return { phase: event.phase, total: event.total };
      case 'phase-finished':
        return { phase: event.phase };
      case 'change-started':
        return { address: event.address, action: event.action };
      case 'change-finished':
        return { address: event.address, action: event.action, elapsed_ms: Math.round(event.elapsedMs) };
      case 'change-failed':
        return { address: event.address, error: problemJson(event.problem) };
      case 'change-skipped':
        return { address: event.address, reason: event.reason };
      case 'change-unneeded':
        return { address: event.address };
      case 'script-started':
        return identify(event.job);
      case 'script-finished':
        return { ...identify(event.job), ok: event.ok };
      case 'script-retrying': {
        const { address, script, cause, nextAttempt, attempts, delayMs } = event;
        return { address, script, cause, next_attempt: nextAttempt, attempts, delay_ms: Math.round(delayMs) };
      }
    }
  }
}

function identify({ id, address, script }: ScriptLog): object {
  return { job: id, address, script };
}

function eventLine(type: string, fields: object): string {
  return jsonText({ format_version: FORMAT_VERSION, type, time: new Date().toISOString(), ...fields });
}
