import { statSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { resource, Terraform } from './support.ts';

test('no sensitive value stands in a spec or in what is printed, and scripts still get each', async () => {
  const environment = {
    LITERAL: '"hidden-1"',
    DECLARED: 'var.declared',
    UNDECLARED: 'var.undeclared',
    LOCAL: 'local.nested.key',
    URL: '"db://${var.host}:${var.password}"',
    FOREIGN: 'random_string.key.result',
    CALLED: 'sensitive("hidden-7")',
  };
  const project = new Terraform({
    'main.tf': `variable "declared" {
        sensitive = true
        default   = "hidden-2"
      }
      variable "undeclared" {}
      variable "password" {}
      variable "host" { default = "public-host" }
      locals { nested = { key = "hidden-4", other = "public-local" } }
      resource "random_string" "key" { keepers = { shown = "hidden-1" } }
      resource "shell_script" "a" {
        lifecycle_commands {
          create = "env | grep hidden >> calls"
          delete = "true"
        }
        sensitive_environment = { ${Object.entries(environment).map(([name, value]) => `${name} = ${value}`)} }
      }
      module "inner" {
        source = "./inner"
        given  = "hidden-8"
      }`,
    'inner/main.tf': `variable "given" { sensitive = true }
      variable "fallback" {
        sensitive = true
        default   = "hidden-9"
      }
      ${resource('b', '"echo ${var.given} ${var.fallback} >> calls"')}`,
    'terraform.tfvars': 'undeclared = "hidden-3"\npassword = "hidden-5"',
  }).state({
    'random_string.key': {
      result: 'hidden-6',
      $instance: { sensitive_attributes: [[{ type: 'get_attr', value: 'result' }]] },
    },
  });
  const { all: printed } = await project.converts();
  const specs = project.read('shellform.yaml') + project.read('modules/inner.yaml');
  expect(printed + specs).not.toContain('hidden-');
  expect(specs).toMatch(/public-host[\s\S]*public-local/);
  expect(statSync(project.path('shellform.sensitive.yaml')).mode & 0o777).toBe(0o600);
  expect(printed).toContain('shellform plan --var-file shellform.sensitive.yaml');

  expect((await project.apply('--var-file', 'shellform.sensitive.yaml')).all).not.toContain('hidden-');
  expect(
    project
      .calls()
      .join()
      .match(/(?<=hidden-)\d/g)
      .sort()
      .join(''),
  ).toBe('123456789');
});

test('a sensitive value from the environment is written to no file but the state, which a passphrase encrypts', async () => {
  const project = new Terraform(
    `variable "key" { sensitive = true }\n${resource('a', undefined, undefined, 'triggers_replace = var.key')}`,
  );
  project.state({ 'terraform_data.a': { triggers_replace: { value: 'hidden-key', type: 'string' } } });
  project.env = { TF_VAR_key: 'hidden-key', SHELLFORM_PASSPHRASE: 'a long passphrase' };
  expect((await project.converts()).stdout).toContain('plan --var key=VALUE');
  expect(project.exists('shellform.sensitive.yaml')).toBe(false);
  expect(project.read('shellform.state.json') + project.read('shellform.yaml')).not.toContain('hidden-key');
  await project.settled('--var', 'key=hidden-key');
});

test('a broken variable file is not quoted', async () => {
  const printed = await new Terraform({
    'main.tf': resource('a'),
    'terraform.tfvars': 'a = 1\nkey = "hidden',
  }).refuses();
  expect(printed).toContain('terraform.tfvars:2');
  expect(printed).not.toContain('hidden');
});

test.each(['api_token', 'pat'])(
  'the value of TF_VAR_%s reaches scripts, but neither the spec nor the state',
  async (name) => {
    const project = new Terraform({
      'main.tf': `variable "${name}" { type = string }
      locals { header = "Bearer \${var.${name}}" }
      resource "terraform_data" "a" {
        for_each = toset(["x y"])
        provisioner "local-exec" {
          command     = "echo $PLAIN $HEADER \${upper(var.${name})} >> calls"
          environment = { PLAIN = var.${name}, HEADER = local.header }
        }
      }
      module "inner" {
        source     = "./inner"
        value      = var.${name}
        depends_on = [terraform_data.a]
      }`,
      'inner/main.tf': `variable "value" {}\n${resource('b', '"echo ${var.value} >> calls"')}`,
    }).state({ 'terraform_data.a["x y"]': {}, 'module.inner.terraform_data.b': {} });
    project.env = { [`TF_VAR_${name}`]: 'hidden-1' };
    await project.converts();
    const written = () =>
      globSync('**', { cwd: project.dir, dot: true })
        .map((file) => project.read(file))
        .join();
    expect(written()).not.toMatch(/hidden-/i);

    project.env = { [`SHELLFORM_VAR_${name}`]: 'hidden-2' };
    await project.settled();
    await project.apply('--replace', 'a', '--replace', 'module.inner.b');
    expect(project.calls()).toEqual(['hidden-2 Bearer hidden-2 HIDDEN-2', 'hidden-2']);
    expect(written()).not.toMatch(/hidden-/i);
  },
);

test('a variable that is named like a credential is sensitive', async () => {
  const project = new Terraform({
    'main.tf': `variable "db_password" {}\n${resource('a', '"echo ${var.db_password} >> calls"')}`,
    'terraform.tfvars': 'db_password = "hidden"',
  });
  await project.converts();
  expect(project.converted().vars.db_password).toEqual({ sensitive: true });
  expect(project.read('shellform.sensitive.yaml')).toContain('hidden');
});

test('a kubeconfig from a block that stays is sensitive, though the state does not mark it', async () => {
  const project = new Terraform(`resource "azurerm_kubernetes_cluster" "main" {}
    ${resource('a', '"true ${azurerm_kubernetes_cluster.main.kube_config_raw}"')}`);
  await project.state({ 'azurerm_kubernetes_cluster.main': { kube_config_raw: 'hidden-1' } }).converts();
  expect(project.read('shellform.yaml')).not.toContain('hidden-1');
  expect(project.read('shellform.sensitive.yaml')).toContain('hidden-1');
});
