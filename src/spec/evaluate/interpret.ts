// Reads the evaluated fields of one instance, each as the field table says, into a `Desired`.

import type { Desired, DesiredInputs } from '../../model/desired.ts';
import { type Diagnostic, UserError } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import type { Settings } from '../../model/record.ts';
import { append, keysWhere } from '../../model/util/maps.ts';
import {
  holdsSensitive,
  holdsUnknown,
  isMap,
  sensitiveTexts,
  sortedMap,
  UNKNOWN,
  type Unknown,
} from '../../model/value.ts';
import type { BlockDeclaration } from '../declarations.ts';
import { assetSources } from '../fields/assets.ts';
import { readHost } from '../fields/connection.ts';
import { afterLastNull, type FieldValue, given, type Layers } from '../fields/field-value.ts';
import { checkDistinct, inputText, type NamedFields, readVariables } from '../fields/inputs.ts';
import type { EvaluatedField, InputField, ReadContext, SettingField } from '../fields/kinds.ts';
import { asBoolean } from '../fields/scalars.ts';
import { EVALUATED_FIELDS, type Options, VARIABLE_FIELDS } from '../fields/table.ts';
import { unknownIfWrong } from '../problems.ts';

export interface InterpretContext {
  readonly address: string;
  readonly dir: string;
  /** Absent when a spec is only being checked. */
  readonly files?: FileAccess;
  /** Set when unknown only means "not evaluated". It is then no error, even where `knownWhenPlanning`. */
  readonly allowsUnknown: boolean;
  /** Collects what is wrong. A field that is wrong counts as unknown. */
  readonly problems: Diagnostic[];
}

/** Of several values for one field, the later has precedence. */
export function interpret(block: BlockDeclaration, values: readonly FieldValue[], context: InterpretContext): Desired {
  return new Interpreter(block, values, context).desired();
}

const FIELD_LIST = Array.from(EVALUATED_FIELDS, ([name, field]) => ({ name, field, key: field.key ?? name }));
const DEFAULT_OPTIONS = Object.fromEntries(
  FIELD_LIST.flatMap(({ field, key }) => (field.kind === 'option' ? [[key, field.default]] : [])),
);
const ADD_UPDATE = 'Add "update", or "idempotent: true" if "create" is safe to repeat.';
const NO_VARIABLES: ReadonlyMap<string, FieldValue> = new Map();

class Interpreter {
  readonly #block: BlockDeclaration;
  readonly #context: InterpretContext;
  readonly #layers = new Map<string, FieldValue[]>();
  readonly #variables = new Map<string, NamedFields>();
  readonly #connection: ReadContext['connection'];
  readonly #inputs: Record<string, unknown> = {};
  readonly #settings: Record<string, unknown> = {};
  readonly #options: Record<string, unknown> = { ...DEFAULT_OPTIONS };
  readonly #unknownSettings: (keyof Settings)[] = [];
  readonly #sensitivePaths: string[] = [];
  readonly #sensitiveTexts: string[] = [];

  constructor(block: BlockDeclaration, values: readonly FieldValue[], context: InterpretContext) {
    this.#block = block;
    this.#context = context;
    for (const value of values) {
      append(this.#layers, value.name, value);
      for (const text of sensitiveTexts(value.value)) this.#sensitiveTexts.push(text);
    }
    for (const name of VARIABLE_FIELDS) {
      const layers = this.#layers.get(name);
      const variables = layers && this.#attempt(() => readVariables(name, layers));
      if (variables) this.#variables.set(name, variables);
    }
    this.#attempt(() => checkDistinct([...this.#variables.values()]));
    const value = this.#top('connection');
    const layers = afterLastNull(this.#layers.get('connection') ?? []);
    this.#connection = value && { value, host: this.#attempt(() => readHost(layers, value)) };
  }

  desired(): Desired {
    if (this.#context.dir !== '.') this.#settings.dir = this.#context.dir;
    for (const { name, field, key } of FIELD_LIST.filter(({ name }) => this.#layers.has(name))) {
      // Some of `defaults` are for resources alone.
      if (!field.in.includes(this.#block.kind)) continue;
      const layers = this.#layersInEffect(name, field);
      const result = this.#attempt(() => this.#read(name, field, layers));
      if (result === undefined) continue;
      if (field.kind === 'input' && result instanceof Map) this.#putValues(key, field, result);
      else if (field.kind === 'input') this.#inputs[key] = result;
      else if (field.kind === 'setting') this.#putSetting(key, field, layers, result);
      else if (result !== UNKNOWN || !field.knownWhenPlanning) this.#options[key] = result;
    }
    this.#hideImported();
    if (!this.#settings.idempotent && !this.#unknownSettings.includes('idempotent')) {
      this.#attempt(() => checkUpdatable(this.#block, this.#top('update_triggers')));
      if (this.#options.updateAfterImport && this.#block.scripts.update === undefined) {
        this.#attempt(() => this.#top('update_after_import')?.fail('needs a script that updates', ADD_UPDATE));
      }
    }
    const environment = this.#variables.get('environment') ?? NO_VARIABLES;
    return {
      address: this.#context.address,
      location: this.#block.location,
      scripts: this.#block.scripts,
      inputs: this.#inputs,
      assets: assetSources(this.#variables.get('assets'), this.#inputs as DesiredInputs, this.#block.generates),
      environment:
        environment === UNKNOWN ? UNKNOWN : sortedMap(Array.from(environment, ([name, { value }]) => [name, value])),
      sensitivePaths: this.#sensitivePaths.sort(),
      sensitiveTexts: [...new Set(this.#sensitiveTexts)],
      settings: this.#settings,
      unknownSettings: this.#unknownSettings,
      host: this.#connection?.host,
      liftsProtection: asBoolean(this.#top('prevent_destroy')?.plain ?? null) === false,
      ...(this.#options as Options),
    };
  }

  /** The value that has precedence, unless it is null. */
  #top(name: string): FieldValue | undefined {
    return given(this.#layers.get(name)?.at(-1));
  }

  /** What is left of a field after overrides. For one that names variables, that is its merged entries. */
  #layersInEffect(name: string, field: EvaluatedField): Layers {
    const variables = this.#variables.get(name);
    if (variables) return variables === UNKNOWN ? [] : [...variables.values()];
    const layers = afterLastNull(this.#layers.get(name) ?? []);
    return field.merges ? layers : layers.slice(-1);
  }

  #read(name: string, field: EvaluatedField, layers: Layers): unknown {
    const variables = this.#variables.get(name) ?? NO_VARIABLES;
    if (variables === UNKNOWN) return UNKNOWN;
    const top = layers.at(-1);
    if (!top) return undefined;
    const { files, allowsUnknown } = this.#context;
    if ((field.kind === 'setting' || field.knownWhenPlanning) && layers.some(({ value }) => holdsUnknown(value))) {
      if (!field.knownWhenPlanning || allowsUnknown) return UNKNOWN;
      top.fail('must be known when planning', 'Base it on vars, or on something with no pending change.');
    }
    const attempt: ReadContext['attempt'] = (read) => this.#attempt(read);
    return field.read(top, { layers, variables, files, block: this.#block, connection: this.#connection, attempt });
  }

  #putValues(kind: string, field: InputField, parts: ReadonlyMap<string, FieldValue>): void {
    const entries = Array.from(parts, ([name, part]) => {
      const text = this.#attempt(() => inputText(part, !field.mayHoldNul));
      if (holdsSensitive(part.value)) {
        this.#sensitivePaths.push(`${kind}.${name}`);
        if (typeof text === 'string') this.#sensitiveTexts.push(text);
      }
      return [name, text];
    });
    if (entries.length > 0) this.#inputs[kind] = Object.fromEntries(entries);
  }

  #putSetting(key: string, field: SettingField, layers: Layers, setting: unknown): void {
    if (setting === UNKNOWN) this.#unknownSettings.push(key as keyof Settings);
    else this.#settings[key] = setting;
    // A setting that decides what the plan does shows in the plan anyway.
    if (field.knownWhenPlanning || !layers.some(({ value }) => holdsSensitive(value))) return;
    this.#sensitivePaths.push(`settings.${key}`);
  }

  /** A sensitive value given under `import` stays hidden once it is an output. */
  #hideImported(): void {
    const imported = this.#top('import');
    const { sensitive = [] }: Settings = this.#settings;
    if (!imported || !isMap(imported.plain) || sensitive === true || this.#unknownSettings.includes('sensitive'))
      return;
    const keys = keysWhere(imported.entries(), ({ value }) => holdsSensitive(value));
    if (keys.length > 0) this.#settings.sensitive = [...new Set([...sensitive, ...keys])].sort();
  }

  #attempt<T>(read: () => T): T | Unknown {
    return unknownIfWrong(this.#context.problems, read);
  }
}

function checkUpdatable({ scripts, updateTriggeredBy, location }: BlockDeclaration, triggers?: FieldValue): void {
  if (scripts.update !== undefined || (!triggers && updateTriggeredBy.length === 0)) return;
  const [name, other] = triggers ? ['update_triggers', 'triggers'] : ['update_triggered_by', 'replace_triggered_by'];
  throw new UserError({
    message: `"${name}" needs a script that updates.`,
    hint: `${ADD_UPDATE} To replace instead, use "${other}".`,
    location: triggers?.location ?? location,
  });
}
