import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resource, Terraform } from './support.ts';

const ONE = resource('a', '<<-END\n  echo é >> calls\n  END');

test.each([
  ['an empty folder', {}, 'There is no .tf file'],
  ['broken HCL', { 'main.tf': '\nresource "a" "b" {\n  x = = 1\n}\n' }, /not valid HCL[\s\S]*main.tf:3:7/],
  ['a block that never ends', { 'main.tf': 'locals {\n  a = "b"\n' }, 'not valid HCL'],
  ['a binary file', { 'main.tf': Buffer.from([0xc3, 0x28, 0xff]) }, 'main.tf is not text'],
  ['a missing label', { 'main.tf': 'resource "a" {}' }, 'two labels'],
  ['a name used twice', { 'a.tf': ONE, 'b.tf': ONE }, /declared twice[\s\S]*b.tf:1/],
  ['an override file', { 'main.tf': ONE, 'x_override.tf': ONE }, 'override file'],
  ['broken JSON', { 'main.tf.json': '{"a": ' }, 'main.tf.json is not a JSON object'],
  ['a JSON block that is a number', { 'main.tf.json': '{\n"resource": 1}' }, /JSON object here[\s\S]*main.tf.json:2/],
  ['a broken template in JSON', { 'main.tf.json': '{"locals":\n{"a": "${"}}' }, /not valid HCL[\s\S]*main.tf.json:2/],
  ['a missing module', { 'main.tf': 'module "m" { source = "./m" }' }, 'There is no folder m'],
  ['a module that calls itself', { 'main.tf': 'module "m" { source = "./" }' }, 'calls itself'],
  ['an empty state', { 'main.tf': ONE, 'terraform.tfstate': '' }, 'terraform.tfstate is empty'],
  ['a state cut short', { 'main.tf': ONE, 'terraform.tfstate': '{"version": 4, "res' }, 'not valid JSON'],
  ['an older state', { 'main.tf': ONE, 'terraform.tfstate': '{"version": 3}' }, 'version 3'],
  ['a newer state', { 'main.tf': ONE, 'terraform.tfstate': '{"version": 5}' }, 'version 5'],
  ['an encrypted state', { 'main.tf': ONE, 'terraform.tfstate': '{"encrypted_data": "x"}' }, 'is encrypted'],
  ['a damaged state', { 'main.tf': ONE, 'terraform.tfstate': '{"version": 4, "resources": [{}]}' }, 'is damaged'],
])('%s is refused, and nothing is written', async (_name, files, message) => {
  const project = new Terraform(files);
  expect((await project.fails('convert', '.', '--out', 'out')).stderr).toMatch(message);
  expect(project.exists('out')).toBe(false);
});

test.each([
  [['absent', '--out', 'out'], 'There is no folder absent'],
  [['.', '--out', 'out', '--tfstate', 'absent'], 'There is no file absent'],
  [['.', '--out', 'out', '--var', 'typo=1'], 'there is no variable "typo"'],
  [['.', '--out', 'main.tf'], 'Cannot write to main.tf'],
])('convert %j is refused', async (args, message) => {
  expect((await new Terraform(ONE).fails('convert', ...args)).stderr).toContain(message);
});

test('a BOM, CRLF or UTF-16 gives the same spec', async () => {
  const windows = `\uFEFF${ONE.trimEnd().replaceAll('\n', '\r\n')}`;
  const specs = [];
  for (const content of [ONE, windows, Buffer.from(windows, 'utf16le')]) {
    const project = new Terraform({ 'main.tf': content });
    await project.converts();
    specs.push(project.read('shellform.yaml'));
  }
  expect(specs[0]).toContain('echo é >> calls\n');
  expect(new Set(specs).size).toBe(1);
});

test('a configuration that declares nothing gives a valid spec', async () => {
  const project = new Terraform('# Nothing yet.');
  await project.converts();
  await project.ok('validate');
});

test('a long chain that is written last to first converts', async () => {
  const link = (at) =>
    resource(`r${at}`, undefined, undefined, at < 1500 ? `triggers_replace = terraform_data.r${at + 1}.id` : '');
  const project = new Terraform(Array.from({ length: 1501 }, (_, at) => link(at)).join(''));
  await project.converts();
  expect(project.converted().resources.r0.triggers).toBe('${{ resources.r1.id }}');
});

test('text that ends in blank lines is kept at the end of a section', async () => {
  const project = new Terraform('locals { a = "x\\n\\n" }\noutput "a" { value = local.a }');
  await project.converts();
  expect(project.converted().locals.a).toBe('x\n\n');
});

test("values follow Terraform's precedence and become defaults, unless they come from the environment", async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const assign = (from, value) =>
    names
      .slice(from)
      .map((name) => `${name} = "${value}"\n`)
      .join('');
  const project = new Terraform({
    'main.tf': `${names.map((name) => `variable "${name}" { default = "default" }\n`).join('')}variable "list" { type = list(number) }
      output "all" { value = [${[...names, 'list'].map((name) => `var.${name}`)}] }`,
    'terraform.tfvars': assign(2, 'tfvars'),
    'x.auto.tfvars.json': JSON.stringify({ d: 'auto', e: 'auto', f: 'auto' }),
    'given.tfvars': assign(4, 'file'),
  });
  project.env = { TF_VAR_b: 'environment', TF_VAR_c: 'environment' };
  await project.converts('--var-file', 'given.tfvars', '--var', 'f=flag', '--var', 'list=[1, "2"]');
  expect(project.converted().vars).toEqual({
    a: 'default',
    b: {},
    c: 'tfvars',
    d: 'auto',
    e: 'file',
    f: 'flag',
    list: [1, 2],
  });
});

test('files are overwritten only with --force, and a state with records never', async () => {
  const project = new Terraform({ 'main.tf': ONE, 'shellform.yaml': 'mine' }).state({ 'terraform_data.a': {} });
  expect(await project.refuses()).toContain('would overwrite shellform.yaml');
  expect([project.read('shellform.yaml'), project.exists('shellform.state.json')]).toEqual(['mine', false]);

  await project.converts('--force');
  project.write('shellform.yaml', 'edited');
  const state = project.read('shellform.state.json');
  expect(await project.refuses('--force')).toContain('already holds records');
  expect([project.read('shellform.yaml'), project.read('shellform.state.json')]).toEqual(['edited', state]);
});

test('scripts run in the Terraform folder when the output folder is behind a link', async () => {
  const project = new Terraform({ 'infra é/main.tf': ONE, 'far/away/.keep': '' });
  symlinkSync('far/away', project.path('link'));
  await project.ok('convert', 'infra é', '--out', 'link/out');
  await project.apply('-C', 'link/out');
  expect(project.read('infra é/calls')).toBe('é\n');
});
