import { expect, test } from 'vitest';
import { forgetCommand, resource, Terraform } from './support.ts';

const remote = (connection) =>
  `connection {\nhost = "h.invalid"\n${connection}\n}\nprovisioner "remote-exec" { inline = ["true"] }`;

test.each([
  ['input = bcrypt("a")', 2, 'no function like bcrypt()'],
  ['\n\ninput = {\n  é = 1\n  b = regex("(", "a")\n}', 6, 'regular expression'],
  ['input = var.absent', 2, 'there is no var.absent'],
  ['input = base64sha256("a")', 2, 'no function like base64sha256()'],
  ['triggers_replace = "a"\ninput = filemd5("windows.txt")', 3, 'exact bytes of windows.txt'],
  ['input = templatefile("absent.tpl", {})', 2, 'There is no file absent.tpl'],
  ['input = terraform_data.good', 1, 'all of terraform_data.good as one value'],
  ['input = terraform_data.bad.id', 2, 'depends on itself'],
  ['unheard_of = 1', 2, 'nothing like "unheard_of"'],
  ['provisioner "chef" {}', 2, 'chef'],
  [remote('password = "x"'), 4, 'password'],
  [remote('type = "winrm"'), 2, 'not SSH'],
  [`${remote('')}\nprovisioner "local-exec" { command = self.id }`, 7, 'self.id on more than one machine'],
])('a resource with %j is listed, marked, and left with Terraform', async (body, line, reason) => {
  const project = new Terraform({
    'main.tf': resource('bad', undefined, undefined, body) + resource('good'),
    'windows.txt': 'a\r\n',
  });
  const printed = await project.state({ 'terraform_data.bad': {}, 'terraform_data.good': {} }).refuses();
  expect(printed).toContain('terraform_data.bad is not converted');
  expect(printed).toContain(reason);
  expect(printed).toContain(`main.tf:${line}:`);
  expect(printed).toMatch(/not adopted.*\n +terraform_data.bad\n/);
  expect(forgetCommand(printed)).toMatch(/state rm \\\n +terraform_data.good$/);
  expect(project.read('shellform.yaml')).toContain(`# NOT CONVERTED: terraform_data.bad (main.tf:${line})`);
  await project.settled();
});

test('references to other providers become vars that hold what is read, in modules too', async () => {
  const project = new Terraform({
    'main.tf': `resource "aws_instance" "web" {}
      resource "aws_subnet" "all" { count = 2 }
      data "terraform_remote_state" "net" {}
      module "zone" {
        source   = "./zone"
        for_each = toset(["a", "b"])
      }
      output "all" {
        value = [aws_instance.web.tags["Name"], aws_subnet.all[*].cidr, data.terraform_remote_state.net.outputs.vpc, module.zone]
      }`,
    'zone/main.tf': 'resource "aws_eip" "ip" {}\noutput "ip" { value = aws_eip.ip.address }',
  }).state({
    'aws_instance.web': { tags: { Name: 'web', Owner: 'unread' }, ami: 'unread' },
    'aws_subnet.all[1]': { cidr: 'second', arn: 'unread' },
    'aws_subnet.all[0]': { cidr: 'first' },
    'data.terraform_remote_state.net': { outputs: { value: { vpc: 'v-1', other: 'unread' }, type: ['object', {}] } },
    'module.zone["a"].aws_eip.ip': { address: '192.0.2.1' },
    'module.zone["b"].aws_eip.ip': { address: '192.0.2.2' },
  });
  const { all: printed } = await project.converts();
  expect(printed).toMatch(/These stay in Terraform:\n {2}aws_instance.web\n/);
  expect(printed).toMatch(/will not follow a change there: aws_instance_web_tags_Name[\s\S]*--live/);
  expect(forgetCommand(printed)).toBe('');
  expect(project.read('shellform.yaml')).not.toContain('unread');
  expect(project.converted().vars.aws_instance_web_tags_Name.default).toBe('web');
  expect((await project.outputs()).all).toEqual([
    'web',
    ['first', 'second'],
    'v-1',
    { a: { ip: '192.0.2.1' }, b: { ip: '192.0.2.2' } },
  ]);
  await project.settled();
});

test("another provider's resource that no var stands for is listed", async () => {
  const project = new Terraform('resource "aws_vpc" "net" {}').state({ 'aws_vpc.net': {} });
  const { all: printed } = await project.converts();
  expect(printed).toContain('These stay in Terraform:\n  aws_vpc.net\n');
  expect(forgetCommand(printed)).toBe('');
});

test("a remote module's output must be given", async () => {
  const project = new Terraform(
    `module "vpc" { source = "org/vpc/aws" }\n${resource('a', undefined, undefined, 'triggers_replace = module.vpc.id')}`,
  );
  project.state({
    'terraform_data.a': { triggers_replace: { value: 'v-1', type: 'string' } },
    'module.vpc.aws_vpc.this': {},
  });
  expect(await project.refuses()).toContain('--var module_vpc_id=VALUE');
  expect(project.exists('shellform.yaml')).toBe(false);
  expect((await project.converts('--var', 'module_vpc_id=v-1')).stdout).toContain(
    'These stay in Terraform:\n  module.vpc\n',
  );
  await project.settled();
});

test('objects that the configuration no longer has, and deposed ones, are reported and not forgotten', async () => {
  const project = new Terraform(
    resource('a', undefined, undefined, 'for_each = toset(["kept", "new"])') + resource('b'),
  ).state({
    'terraform_data.a["kept"]': {},
    'terraform_data.a["dropped"]': {},
    'terraform_data.removed': {},
    'terraform_data.b': { $instance: { deposed: '00000001' } },
  });
  const printed = await project.refuses();
  for (const name of ['a["dropped"]', 'removed', 'b (deposed)'])
    expect(printed).toContain(`  terraform_data.${name}\n`);
  expect(printed).toMatch(/will create what is not on record: .*a\[new\]/);
  expect(forgetCommand(printed)).toMatch(/state rm \\\n +'terraform_data.a\["kept"\]'$/);
  expect(await project.addresses()).toEqual(['a[kept]']);
});

test('an object whose delete could not be given its old values is not adopted', async () => {
  const project = new Terraform(resource('a', undefined, '"rm ${lower(self.input)}"', 'input = "NEW"'));
  const printed = await project.state({ 'terraform_data.a': { input: { value: 'OLD', type: 'string' } } }).refuses();
  expect(printed).toContain('its delete could not be given the old values');
  expect(forgetCommand(printed)).toBe('');
});

test('checks that a spec cannot state are listed, and the rest converts', async () => {
  const project = new Terraform(`variable "n" {
      default = 1
      validation { condition = bcrypt(var.n) != "" }
    }
    check "health" {}
    ${resource('a', '"true ${var.n}"', undefined, 'lifecycle {\npostcondition { condition = true }\n}')}`);
  const printed = await project.refuses();
  for (const line of [3, 5, 8]) expect(printed).toContain(`main.tf:${line}:`);
  expect(await project.actions()).toEqual({ a: 'create' });
});

test('an order that the spec cannot keep is listed', async () => {
  const project = new Terraform(
    `resource "aws_vpc" "net" {}\n${resource('a', '"true"', undefined, 'depends_on = [aws_vpc.net]')}`,
  );
  expect((await project.converts()).stdout).toMatch(/Apply Terraform before the spec.*terraform_data.a/);
});

test('a state in a backend must be given with --tfstate', async () => {
  const project = new Terraform(`terraform {\nbackend "s3" {}\n}\n${resource('a')}`).state(
    { 'terraform_data.a': {} },
    'pulled.json',
  );
  expect(await project.refuses()).toContain('terraform state pull');
  await project.converts('--tfstate', 'pulled.json', '--force');
  await project.settled();
});

test('order through a block that stays holds across locals and modules', async () => {
  const project = new Terraform({
    'main.tf': `module "first" { source = "./first" }
      resource "aws_eip" "ip" { name = module.first.id }
      locals { ip = aws_eip.ip.address }
      module "second" {
        source = "./second"
        ip     = local.ip
      }
      ${resource('unrelated', '"true"')}`,
    'first/main.tf': `${resource('a', '"true"')}output "id" { value = terraform_data.a.id }`,
    'second/main.tf': `variable "ip" {}\n${resource('b', '"echo ${var.ip}"')}`,
  });
  expect((await project.converts()).stderr).toContain(
    'aws_eip.ip stays in Terraform, but depends on module.first.terraform_data.a',
  );
  const { modules, resources } = project.converted();
  expect([modules.second.depends_on, modules.first.depends_on, resources.unrelated.depends_on]).toEqual([
    ['module.first'],
    undefined,
    undefined,
  ]);
});

test('what a plan would fail on is a problem of the conversion', async () => {
  const project = new Terraform({
    'main.tf': `variable "from" { default = "site" }\nvariable "unset" {}
      ${resource('a', '"echo ${var.unset}"', undefined, 'triggers_replace = file(var.from)')}`,
    'site/a.txt': '',
  });
  expect(await project.refuses()).toContain('it is a folder');
});

test('problems come first, and what only serves the part that stays is left out of the spec', async () => {
  const project = new Terraform({
    'main.tf': `variable "cidr" {}
      variable "used" { default = "x" }
      locals {
        hashed = bcrypt(var.cidr)
        unused = var.cidr
        used   = var.used
      }
      resource "aws_vpc" "net" { cidr = local.hashed }
      module "cloud" { source = "./cloud" }
      module "mixed" {
        source = "./mixed"
        size   = var.cidr
      }
      output "vpc" { value = aws_vpc.net.id }
      ${resource('a', '"true"', undefined, 'triggers_replace = [local.used, aws_vpc.net.id]\ndepends_on = [module.cloud, module.mixed]')}
      ${resource('bad', 'local.hashed')}`,
    'cloud/main.tf': 'resource "aws_eip" "ip" {}\noutput "ip" { value = aws_eip.ip.address }',
    'mixed/main.tf': `variable "size" {}\nresource "aws_eip" "ip" {}\noutput "ip" { value = aws_eip.ip.address }\n${resource('b')}`,
  });
  const { stderr, stdout } = await project.fails('convert', '.', '--out', '.');
  expect(stderr).toMatch(/^\W*Error.*terraform_data.bad is not converted: shellform has no function like bcrypt/);
  expect(stdout).toContain(
    'These stay in Terraform:\n  aws_vpc.net\n  module.cloud\n  module.mixed.aws_eip.ip\n  output.vpc\n',
  );
  expect(stdout).toContain('not complete: 1 problem');
  const { vars, locals, modules, outputs, resources } = project.converted();
  expect([Object.keys(vars), Object.keys(locals), outputs]).toEqual([['used', 'aws_vpc_net_id'], ['used'], undefined]);
  expect([modules, resources.a.depends_on]).toEqual([{ mixed: { source: './modules/mixed.yaml' } }, ['module.mixed']]);
});
