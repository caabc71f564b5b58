import type { Inputs } from '../../model/record.ts';
import type { JsonObject } from '../../model/util/json.ts';
import type { TerraformScope } from '../cel/scope.ts';
import type { Cel } from '../cel/types.ts';
import type { ConversionFindings } from '../diagnostics/findings.ts';
import type { HclBlock } from '../hcl/syntax.ts';
import type { Fields } from '../output/spec-text.ts';
import type { ScriptInputs } from '../scripts/inputs.ts';
import type { ScriptWriter } from '../scripts/script.ts';
import type { TerraformObject } from '../terraform/state.ts';
import type { LifecycleBlock } from './lifecycle.ts';
import type { ShellProvider } from './shell-provider.ts';

export interface BlockContext {
  /** Its address in Terraform, for messages. */
  readonly title: string;
  readonly block: HclBlock;
  /** What Terraform's state has for it. */
  readonly instances: readonly TerraformObject[];
  readonly scope: TerraformScope;
  readonly lifecycle: LifecycleBlock;
  readonly environment: ScriptInputs;
  readonly writer: ScriptWriter;
  /** Dropped if the block turns out not to convert. */
  readonly findings: ConversionFindings;
  /** `always` runs no delete and keeps the id, so it suits only a block where neither matters. */
  readonly mayUseAlways: boolean;
  shellProvider(): ShellProvider;
  /** Whether the value is sensitive or comes from a `TF_VAR_` variable, and is never null. */
  isPrivate(value: Cel): boolean;
}

/** What one kind of Terraform block becomes. */
export interface BlockConversion {
  /** All but `environment`, which may still grow while other blocks are converted. */
  readonly fields: Fields;
  /** Values that its scripts get as `secrets`, so that no state holds them. */
  readonly privateValues?: ReadonlyMap<string, Cel>;
  /** The text of the key that its connection logs in with. */
  readonly privateKey?: Cel;
  attribute(self: Cel, name: string): Cel | undefined;
  /** The attribute in Terraform's state that holds its outputs. */
  readonly outputs?: string;
  /** The inputs that Terraform last applied, given its state and those that the spec asks for. */
  applied?(attributes: JsonObject, wanted: Inputs): Inputs;
  /**
   * Its `delete` uses values that are computed from its inputs, so it is adopted only if those match Terraform's state.
   * With `connection`, only its host is computed, and a trigger that holds the time may differ.
   */
  readonly needsCurrentState?: 'inputs' | 'connection';
  review?(attributes: JsonObject, wanted: Inputs): InstanceCheck;
}

export interface InstanceCheck {
  /** What the user should know about the instance. Each follows its address. */
  readonly remarks: readonly string[];
  /** The outputs in the state are just what `read` gives while nothing drifts. */
  readonly outputsAreBaseline?: boolean;
}
