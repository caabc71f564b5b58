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

/** Applies a configuration with OpenTofu, converts one copy, and then applies both once for each list of vars. */
async function expectSameCalls(files, ...changes) {
  const [ours, theirs] = [new Terraform(files), new Terraform(files)];
  for (const project of [ours, theirs]) await project.tofuApply();
  const { stderr } = await ours.converts();
  expect(stderr).toBe('');
  for (const project of [ours, theirs]) project.calls();
  const all = [];
  for (const vars of changes) {
    await theirs.tofu('apply', '-auto-approve', ...vars.map((each) => `-var=${each}`));
    await ours.apply(...vars.flatMap((each) => ['--var', each]));
    all.push(ours.calls());
    expect(all.at(-1)).toEqual(theirs.calls());
  }
  return all;
}

test('a timestamp trigger deletes and creates in every run, and takes its dependents along', async () => {
  const calls = await expectSameCalls(
    `variable "force" { default = false }
    ${resource('a', '"touch mark-${self.triggers_replace}; echo create >> calls"', '"rm mark-${self.triggers_replace} && echo delete >> calls"', 'triggers_replace = timestamp()')}
    ${resource('b', '"echo follow >> calls"', undefined, 'triggers_replace = terraform_data.a.id')}
    ${resource('c', '"echo forced >> calls"', undefined, 'triggers_replace = { at = var.force ? timestamp() : "never" }\ndepends_on = [terraform_data.b]')}`,
    [],
    ['force=true'],
  );
  expect(calls).toEqual([
    ['delete', 'create', 'follow'],
    ['delete', 'create', 'follow', 'forced'],
  ]);
});

test('computed interpreters and environments run as in OpenTofu', async () => {
  const step = (settings) =>
    `provisioner "local-exec" {\ncommand = "echo \\"\${var.n} $\${BASH_VERSION:+bash} $A\\" >> calls"\n${settings}\n}\n`;
  const calls = await expectSameCalls(
    `variable "n" { default = 0 }
    variable "shell" { default = "sh" }
    variable "words" {
      type    = list(string)
      default = null
    }
    variable "env" {
      type    = map(string)
      default = {}
    }
    ${resource('a', undefined, undefined, `triggers_replace = tostring(var.n)\n${['interpreter = [var.shell, "-c"]', 'interpreter = var.words', 'environment = var.env'].map(step).join('')}`)}`,
    ['n=1'],
    ['n=2', 'shell=bash', `words=["env", "A=it's a", "bash", "-c"]`, `env={"A": "x 'y' $z"}`],
  );
  expect(calls[1]).toEqual(['2 bash ', "2 bash it's a", expect.stringContaining("x 'y' $z")]);
});

test('a configuration in JSON syntax converts as it does in HCL', async () => {
  const configuration = {
    '//': 'A comment.',
    variable: { names: { type: 'set(string)', default: ['${kept}'] }, n: { default: 1 } },
    locals: { connection: { port: 22 } },
    resource: {
      terraform_data: {
        first: { provisioner: { 'local-exec': { command: 'true' } } },
        a: {
          for_each: '${var.names}',
          depends_on: ['terraform_data.first'],
          triggers_replace: { n: '${tostring(var.n)}', quiet: '${var.n}' },
          lifecycle: { ignore_changes: ['triggers_replace.quiet'] },
          provisioner: [
            { 'local-exec': { command: "echo '${each.key}' ${local.connection.port} ${local.word} >> calls" } },
            { 'local-exec': { when: 'destroy', command: 'echo "gone\t${self.triggers_replace.n}" >> calls' } },
          ],
        },
      },
    },
  };
  const files = { 'main.tf.json': JSON.stringify(configuration, null, '\t'), 'more.tf': 'locals { word = "hcl" }' };
  expect(await expectSameCalls(files, [], ['n=2'])).toEqual([[], ['gone\t1', '${kept} 22 hcl']]);
});
