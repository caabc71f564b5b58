import { expect, test } from 'vitest';
import { resource, Terraform } from './support.ts';

const show = (name, words) =>
  resource(name, `"printf '[%s]' ${words} > ${name}.txt"`, undefined, 'triggers_replace = [var.notes, var.text]');

const COMMANDS = {
  loop: '${join(" ", local.words)}',
  bare: '${var.text}',
  computed: '\\"${join(" ", local.homes)}\\"',
  item: '${try(var.notes[0], "")}',
  choice: '\\"${var.text == "plain" ? "a" : "$HOME"}\\"',
};

test.each([
  ['have plain values', ['--var', 'text=plain']],
  ['are missing', []],
])('scripts do what OpenTofu does with later values, if the vars %s at conversion', async (_name, given) => {
  const files = {
    'main.tf': `variable "text" { type = string }
      variable "notes" {
        type    = list(string)
        default = []
      }
      variable "home" { default = "$HOME/x" }
      locals {
        words = [for n in var.notes : "'\${n}'"]
        homes = [for n in var.notes : "$HOME/\${n}"]
      }
      ${Object.entries(COMMANDS)
        .map(([name, words]) => show(name, words))
        .join('')}
      ${show('today', '\\"${var.home}\\"')}
      module "inner" {
        source = "./inner"
        words  = join(" ", local.words)
      }`,
    'inner/main.tf': `variable "words" {}\n${resource('a', `"printf '[%s]' \${var.words} > inner.txt"`)}`,
  };
  const [ours, theirs] = [new Terraform(files), new Terraform(files)];
  await ours.converts(...given);
  const later = ['notes=["a b", "~"]', `text='c d' ~ "$HOME"`];
  await theirs.tofuApply(...later.map((each) => `-var=${each}`));
  await ours.apply(...later.flatMap((each) => ['--var', each]));

  const results = (project) => [...Object.keys(COMMANDS), 'today', 'inner'].map((name) => project.read(`${name}.txt`));
  expect(results(ours)).toEqual(results(theirs));
  expect(ours.read('loop.txt')).toBe('[a b][~]');
});

test('two scripts keep their order when a block that stays in Terraform lies between them', async () => {
  const state = JSON.stringify({ version: 4, outputs: { word: { value: 'hi', type: 'string' } } });
  const project = new Terraform({
    'note.json': state,
    'main.tf': `${resource('make', '"cp note.json note.tfstate; echo make >> calls"', undefined, 'input = "note.tfstate"')}
      data "terraform_remote_state" "note" {
        backend = "local"
        config  = { path = terraform_data.make.output }
      }
      ${resource('use', '"echo use ${data.terraform_remote_state.note.outputs.word} >> calls"')}`,
  });
  await project.tofuApply();
  project.calls();
  expect((await project.converts()).stderr).toContain(
    'data.terraform_remote_state.note stays in Terraform, but depends on terraform_data.make',
  );
  expect(project.converted().resources.use.depends_on).toEqual(['make']);
  await project.apply('--replace', 'make', '--replace', 'use');
  expect(project.calls()).toEqual(['make', 'use hi']);
});
