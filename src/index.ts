// The library: a second front end over app/. Its documents come from the same display as those of `--json`, written
// to memory, so the two cannot differ in shape or in masking.
import { Writable } from 'node:stream';
import type * as Api from '../lib/index.cjs';
import { apply, applySaved } from './app/apply.ts';
import { type Context, explain, type ProjectOptions } from './app/context.ts';
import { Deadline } from './app/deadline.ts';
import {
  APPLY_OPTIONS,
  checkOptions,
  PLAN_OPTIONS,
  PROJECT_OPTIONS,
  SAVED_PLAN_OPTIONS,
} from './app/library-options.ts';
import { plan } from './app/plan.ts';
import { readOutputs } from './app/state/records.ts';
import { codeOf, diagnosticsOf, UserError } from './model/diagnostic.ts';
import { parseDuration } from './model/util/duration.ts';
import { parseJson } from './model/util/json.ts';
import { type Machine, machineIn } from './platform/machine.ts';
import { Display } from './render/display.ts';

export const openProject: typeof Api.openProject = async (options = {}) => {
  let machine: Machine;
  try {
    checkOptions(options, PROJECT_OPTIONS);
    machine = machineIn(options.dir, options.env);
  } catch (error) {
    throw failure(diagnosticsOf(error).map((each) => ({ code: codeOf(each), message: each.message, hint: each.hint })));
  }
  const call = <T>(command: string, work: (call: Call) => Promise<T>): Promise<T> =>
    new Call(command, options, machine).run(work);
  return {
    plan: (request = {}) => call('plan', (each) => planCall(each, request)),
    apply: (request = {}) => call('apply', (each) => applyCall(each, request, false)),
    destroy: (request = {}) => call('destroy', (each) => applyCall(each, request, true)),
    outputs: () => call('output', (each) => each.outputs()),
  };
};

async function planCall(call: Call, request: Api.PlanOptions): Promise<Api.Plan> {
  checkOptions(request, PLAN_OPTIONS);
  const { errors, unresolved } = await plan(call.context, request);
  if (errors.length === 0 && unresolved.length > 0) throw new UserError(unresolved);
  return call.plan as Api.Plan;
}

async function applyCall(
  call: Call,
  request: Api.ApplyOptions | Api.SavedPlanOptions,
  destroy: boolean,
): Promise<Api.Summary> {
  const isSaved = !destroy && (request as Api.SavedPlanOptions | null)?.plan !== undefined;
  checkOptions(request, isSaved ? SAVED_PLAN_OPTIONS : APPLY_OPTIONS);
  if ('plan' in request) await applySaved(call.context, request.plan, request);
  else await apply(call.context, { ...request, destroy, approve: () => call.approve(request.approve) });
  if (call.summary?.interrupted) throw new UserError({ code: 'interrupted', message: 'Interrupted.' });
  return call.summary as Api.Summary;
}

/** One call on a project, with its own secrets and documents. */
class Call {
  readonly context: Context;
  plan: Api.Plan | undefined;
  summary: Api.Summary | undefined;
  readonly #options: Api.ProjectOptions;
  readonly #display: Display;
  readonly #deadline: Deadline;
  readonly #errors: Api.ErrorReport[] = [];
  readonly #stop = new AbortController();
  /** What a function of the caller's threw. */
  #thrown: { error: unknown } | undefined;
  #receive = (text: string): void => {
    for (const line of text.split('\n')) if (line !== '') this.#onEvent(parseJson(line) as unknown as Api.Event);
  };

  constructor(command: string, options: Api.ProjectOptions, machine: Machine) {
    this.#options = options;
    this.#display = new Display({
      stdout: memoryStream((text) => this.#receive(text)),
      stderr: memoryStream(() => undefined),
      environment: {},
      format: 'events',
      color: false,
      verbose: false,
      showSensitive: options.showSensitive === true,
    });
    const [lockTimeout, timeout] = [options.lockTimeout, options.timeout].map((text) => parseDuration(text ?? ''));
    const context: Context = {
      command,
      options: { ...options, lockTimeout, timeout } satisfies ProjectOptions,
      machine,
      choseFolder: options.dir !== undefined,
      view: this.#display,
      stop: this.#stop.signal,
    };
    this.#deadline = new Deadline(context);
    this.context = { ...context, ...this.#deadline.signals };
  }

  /** Rejects if any error was reported, whether it was thrown or is part of the plan or the summary. */
  async run<T>(work: (call: Call) => Promise<T>): Promise<T> {
    const { signal } = this.#options;
    const stop = (): void => this.#stop.abort();
    signal?.addEventListener('abort', stop);
    let result: T | undefined;
    try {
      if (signal?.aborted) throw new UserError({ code: 'interrupted', message: 'Interrupted. Nothing was changed.' });
      result = await work(this);
    } catch (error) {
      this.#display.errors(explain(error, this.context.machine.variables));
    }
    signal?.removeEventListener('abort', stop);
    this.#deadline.clear();
    if (this.#deadline.error) this.#display.errors([this.#deadline.error]);
    await this.#display.close();
    if (this.#thrown) throw this.#thrown.error;
    if (this.#errors.length > 0) throw failure(this.#errors, this.plan, this.summary);
    return result as T;
  }

  async outputs(): Promise<Api.Values> {
    const outputs = await readOutputs(this.context);
    const receiveEvents = this.#receive;
    let json = '';
    this.#receive = (text) => {
      json += text;
    };
    this.#display.value(outputs, 'json');
    this.#receive = receiveEvents;
    return parseJson(json) as Api.Values;
  }

  /** An answer that never comes must not hold the lock once the call is stopped. */
  approve(ask: Api.ApplyOptions['approve']): Promise<boolean> {
    if (!ask) {
      const message = 'There are changes, but no "approve" to ask. Nothing was changed.';
      throw new UserError({ code: 'not_approved', message, hint: 'Pass approve: () => true, or apply a saved plan.' });
    }
    const signal = this.context.stop;
    return new Promise((settle) => {
      signal.addEventListener('abort', () => settle(false));
      if (signal.aborted) return settle(false);
      (async () => settle((await ask(this.plan as Api.Plan)) === true))().catch((error) => this.#giveUp(error));
    });
  }

  #onEvent(event: Api.Event): void {
    const { type: _type, time: _time, ...document } = event;
    if (event.type === 'plan') this.plan = document as Api.Plan;
    if (event.type === 'summary') this.summary = document as Api.Summary;
    if (event.type === 'summary') this.#errors.push(...event.failures);
    if (event.type === 'error') {
      const { format_version: _format, ...report } = document;
      this.#errors.push(report as Api.ErrorReport);
    }
    try {
      this.#options.onEvent?.(event);
    } catch (error) {
      this.#giveUp(error);
    }
  }

  #giveUp(error: unknown): void {
    this.#thrown ??= { error };
    this.#stop.abort();
  }
}

function memoryStream(receive: (text: string) => void): NodeJS.WriteStream {
  const write = (text: string, _encoding: string, done: () => void): void => {
    receive(text);
    done();
  };
  return new Writable({ decodeStrings: false, write }) as NodeJS.WriteStream;
}

function failure(errors: readonly Api.ErrorReport[], plan?: Api.Plan, summary?: Api.Summary): Api.ShellformError {
  const error = new Error(errors.map(({ message }) => message).join('\n'));
  return Object.assign(error, {
    name: 'ShellformError' as const,
    code: errors[0]?.code ?? 'failed',
    errors,
    plan,
    summary,
  });
}
