import type { Templates } from '../cel/templates.ts';
import type { ConversionFindings } from '../diagnostics/findings.ts';
import type { GivenValue } from '../terraform/given-values.ts';
import type { SensitiveSources } from '../terraform/sensitive-sources.ts';
import type { TerraformState } from '../terraform/state.ts';

/** What one pass over a configuration works from. Folders are absolute. */
export interface ConversionContext {
  readonly cwd: string;
  readonly terraformDir: string;
  readonly outDir: string;
  readonly workspace: string;
  /** Values from what stays in Terraform come from its outputs, and not from vars. */
  readonly live: boolean;
  readonly given: ReadonlyMap<string, GivenValue>;
  readonly state: TerraformState | undefined;
  readonly secrets: SensitiveSources;
  readonly templates: Templates;
  readonly findings: ConversionFindings;
}
