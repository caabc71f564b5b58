import { expect, test } from 'vitest';
import { forgetCommand, resource, Terraform } from './support.ts';

/** The one block of another kind that needs no provider, and so stands for whatever stays in Terraform. */
const upstream = (name, path, rest = '') =>
  `data "terraform_remote_state" "${name}" {\n${rest}\nbackend = "local"\nconfig = { path = "${path}" }\n}\n`;

const stateWith = (values) =>
  JSON.stringify({
    version: 4,
    outputs: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value, type: 'string' }])),
  });

const follows = (name, value) =>
  resource(name, `"echo ${name} \${self.triggers_replace} >> calls"`, undefined, `triggers_replace = ${value}`);

test('after a split with --live, a change in Terraform shows in the next plan', async () => {
  const scripts = {
    'scripts.tf':
      follows('host', 'data.terraform_remote_state.net.outputs.host') +
      follows('login', 'data.terraform_remote_state.net.outputs.password') +
      follows('zones', 'join(",", data.terraform_remote_state.zone[*].outputs.zone)'),
    'site/scripts.tf': follows('inner', '"${var.name}-${data.terraform_remote_state.own.outputs.host}"'),
  };
  const project = new Terraform({
    ...scripts,
    'net.json': stateWith({ host: 'one', password: 'hidden-1', zone: 'a' }),
    'main.tf': `${upstream('net', 'net.json')}${upstream('zone', 'net.json', 'count = 2')}
      module "site" {
        source   = "./site"
        for_each = toset(["x"])
        name     = each.key
      }`,
    'site/main.tf': `variable "name" {}\n${upstream('own', 'net.json')}`,
  });
  await project.tofuApply();
  project.calls();
  expect((await project.ok('convert', '.', '--out', 'frozen')).stderr).toContain('--live');

  const { stdout, stderr } = await project.ok('convert', '.', '--out', 'out', '--live');
  expect(stderr).not.toContain('--live');
  expect(stdout + project.read('out/shellform.yaml')).not.toContain('hidden-1');
  expect((await project.fails('-C', 'out', 'plan')).all).toContain('shellform_');
  const [addOutputs] = /^ {2}cp .*(\n {2}.*)*/m.exec(stdout);
  await project.shell(`${addOutputs} -auto-approve`);
  await project.settled('-C', 'out');
  await project.shell(forgetCommand(stdout));
  for (const file of Object.keys(scripts)) project.remove(file);

  project.write('net.json', stateWith({ host: 'two', password: 'hidden-2', zone: 'a' }));
  await project.tofu('apply', '-auto-approve');
  expect(await project.actions('-C', 'out')).toEqual({
    host: 'replace',
    login: 'replace',
    'module.site[x].inner': 'replace',
  });
  expect((await project.apply('-C', 'out')).all).not.toContain('hidden-2');
  expect(project.calls().sort()).toEqual(['host two', 'inner x-two', 'login hidden-2']);
});
