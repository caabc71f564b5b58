import { basename } from 'node:path';
import type { RepetitionKind } from '../blocks/repetition.ts';
import { call, constant, field, named } from '../cel/build.ts';
import { asSensitive } from '../cel/coerce.ts';
import { ANY, type Cel } from '../cel/types.ts';
import { OUTPUTS_FOLDER, uniqueName } from '../output-names.ts';
import type { TerraformModule } from '../terraform/configuration.ts';
import type { AddedVar } from './added-vars.ts';

/** The name of the data source that reads Terraform's outputs. */
export const TERRAFORM_SOURCE = 'terraform';

/** The prefix keeps it apart from the outputs that the module has already. */
export function outputName(name: string): string {
  return `shellform_${name}`;
}

/** The `output` blocks through which Terraform hands values to the spec, by the path of their module. */
export class TerraformOutputs {
  readonly byModule = new Map<string, Map<string, string>>();

  add({ path }: TerraformModule, name: string, value: AddedVar): void {
    const lines = value.isSensitive()
      ? [`value     = ${value.expression?.()}`, 'sensitive = true']
      : [`value = ${value.expression?.()}`];
    const text = `output "${outputName(name)}" {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
    this.byModule.set(path, (this.byModule.get(path) ?? new Map()).set(name, text));
  }

  /** Each file to write, with the folder of the module that it belongs in. */
  files(): { path: string; text: string; modulePath: string }[] {
    const stems = new Set<string>();
    return [...this.byModule].map(([modulePath, blocks]) => {
      const stem = uniqueName(modulePath === '.' ? 'root' : basename(modulePath), (each) => stems.has(each));
      stems.add(stem);
      const text = ['# The values that the shellform spec reads from this configuration.\n', ...blocks.values()].join(
        '\n',
      );
      return { path: `${OUTPUTS_FOLDER}/${stem}.tf`, text, modulePath };
    });
  }
}

/** How a caller writes the output `name` of a call, shaped as the spec indexes it. */
export function calledOutput(call: string, kind: RepetitionKind, name: string): string {
  if (kind === 'single') return `module.${call}.${outputName(name)}`;
  if (kind === 'optional') return `one(module.${call}[*].${outputName(name)})`;
  return `{ for key, item in module.${call} : key => item.${outputName(name)} }`;
}

/** The definition of the local that reads one output. */
export function liveValue(name: string, value: AddedVar): Cel {
  const output = field(named(`data.${TERRAFORM_SOURCE}.outputs`), outputName(name));
  // Terraform lists no output whose value is null.
  const present = value.valueIn([]) === null ? call('try', ANY, output, constant(null)) : output;
  return value.isSensitive() ? asSensitive(present) : present;
}
