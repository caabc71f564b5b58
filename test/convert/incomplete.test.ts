import { expect, test } from 'vitest';
import { forgetCommand, resource, Terraform } from './support.ts';

const remote = (connection) =>
  `connection {\nhost = "h.invalid"\n${connection}\n}\nprovisioner "remote-exec" { inline = ["true"] }`;

test.each([
  ['input = cidrhost("10.0.0.0/8", 1)', 2, 'no function like cidrhost()'],
  ['\n\ninput = {\n  é = 1\n  b = replace("a", "/a+/", "b")\n}', 6, 'regular expression'],
  ['input = var.absent', 2, 'there is no var.absent'],
  ['input = base64sha256("a")', 2, 'no function like base64sha256()'],
  ['triggers_replace = filesha256("windows.txt")', 2, 'exact bytes of windows.txt'],
  ['input = templatefile("absent.tpl", {})', 2, 'There is no file absent.tpl'],
  ['input = terraform_data.good', 1, 'all of terraform_data.good as one value'],
  ['input = terraform_data.bad.id', 2, 'depends on itself'],
  ['unheard_of = 1', 2, 'nothing like "unheard_of"'],
  ['provisioner "chef" {}', 2, 'chef'],
  [remote('password = "x"'), 4, 'password'],
  [remote('type = "winrm"'), 2, 'not SSH'],
  [`${remote('')}\nprovisioner "local-exec" { command = "true" }`, 7, 'more than one machine'],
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
  expect(printed).toMatch(/aws_instance.web belongs to another provider and stays with Terraform.*\s+main.tf:1:/);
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
  const printed = await project.refuses();
  expect(printed).toMatch(/aws_vpc.net is not converted: it belongs to another provider.*\s+main.tf:1:/);
  expect(printed).toContain('not complete: 1 problem');
  expect(forgetCommand(printed)).toBe('');
});

test("a remote module's output must be given", async () => {
  const project = new Terraform(
    `module "vpc" { source = "org/vpc/aws" }\n${resource('a', undefined, undefined, 'triggers_replace = module.vpc.id')}`,
  );
  project.state({ 'terraform_data.a': { triggers_replace: { value: 'v-1', type: 'string' } } });
  expect(await project.refuses()).toContain('--var module_vpc_id=VALUE');
  expect(project.exists('shellform.yaml')).toBe(false);
  expect(await project.refuses('--var', 'module_vpc_id=v-1')).toContain(
    'module.vpc is not converted: its source is not a local folder',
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
      validation { condition = var.n > 0 }
    }
    check "health" {}
    ${resource('a', '"true"', undefined, 'lifecycle {\nprecondition { condition = true }\n}')}`);
  const printed = await project.refuses();
  for (const line of [3, 5, 8]) expect(printed).toContain(`main.tf:${line}:`);
  expect(await project.actions()).toEqual({ a: 'create' });
});

test('an order that the spec cannot keep is listed', async () => {
  const project = new Terraform(
    `resource "aws_vpc" "net" {}\n${resource('a', '"true"', undefined, 'depends_on = [aws_vpc.net]')}`,
  );
  expect(await project.refuses()).toMatch(/depends_on is not converted: the spec has no aws_vpc.net.\s+main.tf:3:/);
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
