import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../support/project.ts';

test('init writes a spec that applies, and the schema that its first line names', async () => {
  const project = new Project();
  expect((await project.ok('init')).stdout).toMatch(/Next: shellform plan$/);
  const spec = project.read('shellform.yaml');
  const [, schemaFile] = /^# yaml-language-server: \$schema=(.+)\n/.exec(spec);
  expect(project.read(schemaFile)).toBe(`${(await project.ok('schema')).stdout}\n`);
  const isValid = new Ajv({ strict: false }).compile(JSON.parse(project.read(schemaFile)));
  expect([isValid(parse(spec)), isValid(parse(spec.replace('create:', 'craete:')))]).toEqual([true, false]);
  await project.apply();
  await project.settled();
});

test('the test that init writes passes beside the real site, and fits the schema that it names', async () => {
  const project = new Project();
  await project.ok('init', '-f', 'my site.yml');
  await project.apply('-f', 'my site.yml');
  expect((await project.ok('test')).all).not.toMatch(/Warning|not checked/);
  await project.settled('-f', 'my site.yml');
  const text = project.read('my site.test.yaml');
  const [, schemaFile] = /^# yaml-language-server: \$schema=(.+)\n/.exec(text);
  expect(project.read(schemaFile)).toBe(`${(await project.ok('schema', '--test')).stdout}\n`);
  const isValid = new Ajv({ strict: false }).compile(JSON.parse(project.read(schemaFile)));
  expect([isValid(parse(text)), isValid(parse(text.replace('expect:', 'expcet:')))]).toEqual([true, false]);
});

test('init leaves an existing test alone', async () => {
  const project = new Project(undefined, { 'shellform.test.yaml': 'source: .\n' });
  await project.ok('init');
  expect(project.read('shellform.test.yaml')).toBe('source: .\n');
});

test('init adds to .gitignore only what it lacks', async () => {
  const project = new Project(undefined, { '.gitignore': '*.plan\r\nbuild' });
  await project.ok('init');
  await project.ok('init', '-f', 'other.yaml');
  expect(project.read('.gitignore')).toBe('*.plan\r\nbuild\n*.state.json\n*.state.json.*\n');
});

test.each(['shellform.yaml', 'shellform.yml'])('init leaves an existing %s alone', async (name) => {
  const project = new Project(undefined, { [name]: 'resources: {}\n' });
  expect((await project.fails('init')).stderr).toContain(`${name} already exists`);
  expect([project.read(name), project.exists('.gitignore')]).toEqual(['resources: {}\n', false]);
});

test('the next step that init names works from where it was typed', async () => {
  const project = new Project(undefined, { 'team/keep': '' });
  const { stdout } = await project.ok('-C', 'team', 'init', '-f', 'infra/site.yaml');
  await project.ok(.../Next: shellform (.*)/.exec(stdout)[1].split(' '));
  expect(project.exists('team/infra/.gitignore')).toBe(true);
});

test('beside Terraform files, init points to convert', async () => {
  expect((await new Project(undefined, { 'main.tf': '' }).ok('init')).stdout).toContain('shellform convert');
});
