import { expect, test } from 'vitest';
import { resource, Terraform } from './support.ts';

const check = (type, condition, message) => `${type} {\ncondition = ${condition}\nerror_message = "${message}"\n}`;
const lifecycle = (body) => `lifecycle {\n${body}\n}`;

test('validations and preconditions become assertions, in modules too', async () => {
  const project = new Terraform({
    'main.tf': `variable "most" { default = 5 }
      variable "n" {
        default = 1
        ${check('validation', 'var.n <= var.most', '${var.n} is too many.')}
      }
      variable "names" { default = ["a"] }
      variable "word" { default = "ok" }
      ${resource('a', '"true ${var.n}"', undefined, `for_each = toset(var.names)\n${lifecycle(check('precondition', 'each.key != "root"', 'Not ${each.key}.'))}`)}
      output "n" {
        value = var.n
        ${check('precondition', 'var.n != 2', 'Not two.')}
      }
      module "inner" {
        source = "./inner"
        word   = var.word
      }`,
    'inner/main.tf': `variable "word" {\n${check('validation', 'can(regex("^[a-z]+$", var.word))', 'Small letters only.')}\n}
      ${resource('c', '"true ${var.word}"')}`,
  });
  await project.converts();
  await project.apply();
  const refusals = {
    'n=6': '6 is too many.',
    'n=2': 'Not two.',
    'names=["root"]': 'Not root.',
    'word=A': 'Small letters only.',
  };
  for (const [value, message] of Object.entries(refusals))
    expect((await project.fails('plan', '--var', value)).stderr).toContain(message);
});

test('replace_triggered_by may name what stays in Terraform', async () => {
  const follows = (name, target) =>
    resource(name, '"true"', undefined, lifecycle(`replace_triggered_by = [${target}]`));
  const project = new Terraform(`resource "aws_instance" "web" {}
    resource "aws_instance" "pool" { count = 1 }
    ${follows('whole', 'aws_instance.web')}${follows('part', 'aws_instance.web.ami')}${follows('all', 'aws_instance.pool')}`).state(
    {
      'aws_instance.web': { ami: 'one' },
      'aws_instance.pool[0]': {},
      'terraform_data.whole': {},
      'terraform_data.part': {},
      'terraform_data.all': {},
    },
  );
  expect((await project.converts()).stderr).toContain('follows only the id of aws_instance.web');
  await project.settled();
  expect(await project.actions('--var', 'aws_instance_web_id=new')).toEqual({ whole: 'replace' });
  expect(
    await project.actions('--var', 'aws_instance_web_ami=two', '--var', 'aws_instance_pool=[{"id": "new"}]'),
  ).toEqual({ part: 'replace', all: 'replace' });
});
