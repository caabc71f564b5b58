import { resolve } from 'node:path';
import type { MarkedResult } from '../../decide/facts.ts';
import { keyOf } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Inputs, Result, ScriptName, Settings } from '../../model/record.ts';
import { jsonToText } from '../../model/value.ts';
import { folderExists } from '../../script/missing-folders.ts';
import type { Job } from '../../script/runner.ts';
import { localPath } from './local-path.ts';

/** A script to run, in the terms of the record. */
export interface Call {
  readonly address: string;
  readonly action: ScriptName;
  readonly script: string;
  readonly id: string;
  readonly inputs: Inputs;
  readonly settings: Settings;
  /** Undefined for a first create. */
  readonly outputs: JsonObject | undefined;
  /** For an update. */
  readonly previous?: Inputs;
  /** The instance in the spec, if it is there. */
  readonly desired: Desired | undefined;
  /** The script comes from the state, so editing the spec does not change it. */
  readonly isRecorded?: boolean;
  /** Sensitive texts that it is given. An output that repeats one is sensitive too. */
  readonly hidden: readonly string[];
}

type Placement = Omit<Job, 'token' | 'secrets' | 'concealResult' | 'log'>;

export function placeCall(call: Call, root: string): Placement {
  const { address, action, id, script, inputs, settings, previous } = call;
  const { connection, timeout_ms: timeouts } = settings;
  const specDir = firstExisting(root, [settings.dir, call.desired?.settings.dir]);
  const servesAsUpdate = action === 'update' && call.desired?.scripts.update === undefined;
  return {
    action,
    address,
    id,
    key: keyOf(address),
    script,
    interpreter: settings.interpreter,
    specDir,
    workingDirectory: connection ? settings.working_directory : workingDirectory(call, root, specDir),
    environment: inputs.environment ?? {},
    files: inputs.files ?? {},
    // Where both kinds use a name, an update gets the one that can have changed.
    triggers:
      action === 'update'
        ? { ...inputs.triggers, ...inputs.update_triggers }
        : { ...inputs.update_triggers, ...inputs.triggers },
    previous: previous && { environment: previous.environment ?? {}, files: previous.files ?? {} },
    outputs: call.outputs,
    capture: settings.capture,
    timeoutMs: timeouts?.[action] ?? (servesAsUpdate ? timeouts?.create : undefined),
    connection: connection?.identity_file
      ? { ...connection, identity_file: localPath(root, connection.identity_file) }
      : connection,
  };
}

/** A folder that the user named is never swapped for a default: a delete in the wrong place could do harm. */
function workingDirectory({ settings, desired }: Call, root: string, specDir: string): string {
  if (settings.working_directory === undefined) return specDir;
  const renamed = desired?.settings.connection ? undefined : desired?.settings.working_directory;
  return firstExisting(root, [settings.working_directory, renamed ?? settings.working_directory]);
}

/** The last one if none exists. */
function firstExisting(root: string, paths: readonly (string | undefined)[]): string {
  if (paths[0] === undefined) return root;
  const candidates = paths.flatMap((path) => (path === undefined ? [] : localPath(root, path)));
  return candidates.find((path) => folderExists(path)) ?? resolve(root, candidates.at(-1) ?? '.');
}

/** Shorter texts turn up in results by chance. */
const SHORTEST_TELLING = 4;

export function markResult(result: Result, hidden: readonly string[]): MarkedResult {
  const telling = hidden.filter((text) => text.length >= SHORTEST_TELLING);
  if (telling.length === 0) return { ...result, marks: [] };
  const forms = telling.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]);
  const repeats = (text: string): boolean => forms.some((form) => text.includes(form));
  const outputs = Object.entries(result.outputs).flatMap(([key, value]) =>
    repeats(jsonToText(value)) ? `outputs.${key}` : [],
  );
  return { ...result, marks: outputs.length > 0 || repeats(result.text) ? [...outputs, 'text'] : [] };
}
