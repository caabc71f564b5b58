import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';
import { REPOSITORY } from '../support/build.ts';
import { cleanEnvironment, Project } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';

/** A folder of Terraform files. Unless a test says otherwise, it is converted in place. */
export class Terraform extends Project {
  /** The text of main.tf, or several files by name. */
  constructor(files) {
    super(undefined, typeof files === 'string' ? { 'main.tf': files } : files);
  }

  static fixture(name) {
    const project = new Terraform({});
    cpSync(join(REPOSITORY, 'fixtures', 'terraform', name), project.dir, { recursive: true });
    return project;
  }

  /** Writes a version 4 state from `{address: attributes}`. `$instance` holds other fields of an instance. */
  state(objects, file = 'terraform.tfstate') {
    const resources = Object.entries(objects).map(([address, { $instance, ...attributes }]) => {
      const [, module, data, type, name, key] =
        /^(?:(module\..+?)\.)??(data\.)?(?!module)(\w+)\.([\w-]+)(?:\[([^\]]+)\])?$/.exec(address);
      const instance = {
        index_key: key && JSON.parse(key),
        attributes: { id: `id-${name}`, ...attributes },
        ...$instance,
      };
      return { module, mode: data ? 'data' : 'managed', type, name, instances: [instance] };
    });
    this.write(file, JSON.stringify({ version: 4, serial: 1, lineage: 'test', outputs: {}, resources }));
    return this;
  }

  converts(...args) {
    return this.ok('convert', '.', '--out', '.', ...args);
  }

  /** Asserts exit code 1, and gives all that was printed. */
  async refuses(...args) {
    return (await this.fails('convert', '.', '--out', '.', ...args)).all;
  }

  converted(file = 'shellform.yaml') {
    return parse(this.read(file));
  }

  async tofu(...args) {
    return (await this.shell(`tofu "$@"`, ...args)).stdout;
  }

  /** Runs commands for a user whose `terraform` is OpenTofu. */
  shell(commands, ...args) {
    requireProgram('tofu', 'OpenTofu');
    return execa('bash', ['-ec', `terraform() { tofu "$@"; }\n${commands}`, 'bash', ...args], {
      cwd: this.dir,
      env: { ...cleanEnvironment, TF_CLI_ARGS: undefined, TF_IN_AUTOMATION: '1' },
      extendEnv: false,
      stdin: 'ignore',
    });
  }

  async tofuApply(...args) {
    await this.tofu('init', '-no-color');
    await this.tofu('apply', '-auto-approve', '-no-color', ...args);
  }

  async tofuOutputs() {
    const outputs = Object.entries(JSON.parse(await this.tofu('output', '-json')));
    return Object.fromEntries(outputs.map(([name, { value }]) => [name, value]));
  }
}

/** The command that `convert` printed to make Terraform forget. */
export function forgetCommand(printed) {
  return /^ {2}terraform .*state rm.*(\n {4}.*)*/m.exec(printed)?.[0] ?? '';
}

/** A `terraform_data` with these commands, and any other arguments. */
export function resource(name, create, destroy?, rest = '') {
  const provisioner = (command, when) =>
    command ? `provisioner "local-exec" {\n${when}command = ${command}\n}\n` : '';
  return `resource "terraform_data" "${name}" {\n${rest}\n${provisioner(create, '')}${provisioner(destroy, 'when = destroy\n')}}\n`;
}
