import { expect, test } from 'vitest';
import { forgetCommand, resource, Terraform } from './support.ts';

/** The fixture as terraform-provider-shell leaves it. */
function applied(bucket = {}) {
  const project = Terraform.fixture('shell');
  const commands = { create: project.read('scripts/write.sh'), read: project.read('scripts/read.sh') };
  const account = (name) => {
    project.write(`${name}.json`, '{"bucket": "files"}');
    const scripts = {
      create: `echo create ${name} in $REGION >> calls; echo '{"bucket": "files"}' > ${name}.json`,
      read: `cat ${name}.json 2> /dev/null; true`,
      delete: `echo delete ${name} >> calls; rm ${name}.json`,
    };
    return {
      lifecycle_commands: [scripts],
      triggers: { bucket: 'files' },
      environment: null,
      output: { bucket: 'files' },
    };
  };
  project.write('bucket.json', '{"name": "files", "size": 2}');
  return project.state({
    'data.shell_script.release': { output: { version: '1.10' } },
    'shell_script.bucket': {
      lifecycle_commands: [
        { ...commands, update: commands.create, delete: 'echo "delete bucket $(cat)" >> calls; rm bucket.json' },
      ],
      environment: { SIZE: '2', VERSION: '1.10' },
      output: { name: 'files', size: '2' },
      ...bucket,
    },
    'module.user["ann"].shell_script.account': account('ann'),
    'module.user["bo"].shell_script.account': account('bo'),
  });
}

function script(commands, rest = '') {
  const lines = Object.entries(commands).map(([name, text]) => `${name} = ${JSON.stringify(text)}\n`);
  return `resource "shell_script" "a" {\nlifecycle_commands {\n${lines.join('')}}\n${rest}\n}\n`;
}

test('adopted scripts plan empty, update in place and are destroyed in order', async () => {
  const project = applied();
  const there = ['-C', 'elsewhere/deep'];
  const { stdout, stderr } = await project.ok('convert', '.', '--out', 'elsewhere/deep');
  expect(stderr).toBe('');
  expect(
    forgetCommand(stdout)
      .split(/ \\\n +/)
      .slice(1),
  ).toEqual([
    'shell_script.bucket',
    `'module.user["ann"].shell_script.account'`,
    `'module.user["bo"].shell_script.account'`,
  ]);
  await project.settled(...there);
  expect(project.calls()).toEqual([]);

  await project.apply(...there, '--var', 'size=3');
  expect(project.calls()).toEqual(['write bucket 3 1.10 eu']);
  expect(await project.outputs(...there)).toEqual({ size: '3' });

  await project.destroy(...there);
  const calls = project.calls();
  expect(calls.slice(0, 2).sort()).toEqual(['delete ann', 'delete bo']);
  expect(calls[2]).toBe('delete bucket {"name":"files","size":"3"}');
  expect(['bucket.json', 'ann.json', 'bo.json'].filter((name) => project.exists(name))).toEqual([]);
});

test('a read that prints no object means gone, and drift replaces where there is no update', async () => {
  const project = applied();
  await project.converts();
  project.remove('ann.json');
  project.write('bo.json', '{"bucket": "other"}');
  expect(await project.actions()).toEqual({
    'module.user[ann].account': 'create',
    'module.user[bo].account': 'replace',
  });
  await project.apply();
  expect(project.calls().sort()).toEqual(['create ann in eu', 'create bo in eu', 'delete bo']);
});

test('drift shows in the first plan, though the provider kept a number as text', async () => {
  const project = applied();
  expect((await project.converts()).stdout).not.toContain('shellform refresh');
  project.write('bucket.json', '{"name": "files", "size": 9}');
  expect((await project.actions()).bucket).toBe('update');
});

const ON_FILE = { create: 'cat a.json', read: 'cat a.json', delete: 'true' };

test.each([
  ['2', '2', '3'],
  ['1.5', '1.50', '1.51'],
  ['1000000000000000000000', '1e21', '1e20'],
  ['12345678901234567890', '12345678901234567890', '12345678901234567891'],
  ['true', 'true', 'false'],
  ['', 'null', '"x"'],
  ['1.10', '"1.10"', '"1.1"'],
  ['{"b": [1], "a": 2}', '{"a":2,"b":[1]}', '{"a":2,"b":["1"]}'],
  ['word', '"word"', '[]'],
])('the recorded output %j is what %s gave, and %s is drift', async (recorded, same, other) => {
  const project = new Terraform({ 'main.tf': script(ON_FILE), 'a.json': `{"v": ${same}}` });
  await project.state({ 'shell_script.a': { output: { v: recorded } } }).converts();
  await project.settled();
  project.write('a.json', `{"v": ${other}}`);
  expect(await project.actions()).toEqual({ a: 'replace' });
});

test('an output in which the provider masked a secret is no baseline, so refresh takes one', async () => {
  const project = new Terraform({ 'main.tf': script(ON_FILE), 'a.json': '{"url": "db://ann:hunter2@host"}' });
  project.state({ 'shell_script.a': { output: { url: 'db://ann:******@host' } } });
  expect((await project.converts()).stdout).toContain('shellform refresh');
  expect(await project.actions()).toEqual({});
  await project.ok('refresh');
  project.write('a.json', '{"url": "other"}');
  expect(await project.actions()).toEqual({ a: 'replace' });
});

test('references give text after an update too, with null as empty text', async () => {
  const project = new Terraform({
    'main.tf': `variable "n" { default = 1 }
      ${script({ ...ON_FILE, update: 'true' }, 'environment = { N = var.n }')}
      output "whole" { value = shell_script.a.output }
      output "parts" { value = [shell_script.a.output.n, "<\${shell_script.a.output.none}>", shell_script.a.environment["N"]] }`,
    'a.json': '{"n": 0, "none": null, "ok": false}',
  });
  const output = { n: '0', none: '', ok: 'false' };
  await project.state({ 'shell_script.a': { environment: { N: '1' }, output } }).converts();
  await project.settled();
  await project.apply('--var', 'n=2');
  expect(await project.outputs()).toEqual({ whole: output, parts: ['0', '<>', '2'] });
});

test('update and delete get each previous output as text, and a read may echo them', async () => {
  const commands = { create: 'cat a.json', read: 'cat', update: 'cat >> calls; cat a.json', delete: 'cat >> calls' };
  const project = new Terraform({
    'main.tf': `variable "n" { default = 1 }\n${script(commands, 'environment = { N = var.n }')}`,
    'a.json': '{"id": 7, "none": null, "ok": true, "tags": {"a": 1}}',
  });
  await project.converts();
  await project.apply();
  await project.settled();
  await project.apply('--var', 'n=2');
  await project.destroy();
  const texts = { id: '7', none: '', ok: 'true', tags: '{"a":1}' };
  expect(project.calls().map((line) => JSON.parse(line))).toEqual([texts, texts]);
});

test('what a state does not mention is taken as applied, with a warning', async () => {
  const rest = 'environment = { A = "a" }\nsensitive_environment = { B = "b-secret" }\ntriggers = { t = 1 }';
  const project = new Terraform({
    'main.tf': script(ON_FILE, rest) + resource('b', '"true"', '"echo ${self.input} >> calls"', 'input = "in"'),
    'a.json': '{"v": 1}',
  }).state({ 'shell_script.a': { output: { v: '1' } }, 'terraform_data.b': {} });
  const { stderr } = await project.converts();
  expect(stderr).toContain('lacks the environment and sensitive_environment and triggers of shell_script.a');
  expect(stderr).not.toContain('has not applied');
  await project.settled('--var-file', 'shellform.sensitive.yaml');
  await project.destroy();
  expect(project.calls()).toEqual(['in']);
});

test("JSON in a data source's output is reported, since its text may change", async () => {
  const project = new Terraform(script({ read: 'true' }).replace('resource', 'data'));
  project.state({ 'data.shell_script.a': { output: { loose: '{"a": 1}', tight: '{"a":1}' } } });
  expect((await project.converts()).stderr).toContain('data.shell_script.a has JSON in its output "loose".');
});

test('an input that Terraform has not applied is planned', async () => {
  const project = applied({
    environment: { SIZE: '1', VERSION: '1.10' },
    sensitive_environment: { OLD: 'an-old-secret' },
  });
  const { stderr } = await project.converts();
  expect(stderr).toContain("shell_script.bucket differs from Terraform's state in environment.OLD, environment.SIZE");
  expect((await project.actions()).bucket).toBe('update');
  expect((await project.ok('plan')).all).not.toContain('an-old-secret');
});

test('an edited script and a failed read are reported', async () => {
  const project = applied({ read_error: 'exit status 1' });
  project.write('scripts/read.sh', 'cat bucket.json');
  const { stderr } = await project.converts();
  expect(stderr).toContain('shell_script.bucket has scripts that Terraform has not applied: read.');
  expect(stderr).toContain('could not be read when Terraform last tried');
});

test('scripts run under sh without -e, and may answer on descriptor 3', async () => {
  const project = new Terraform(
    `${script({ create: 'false; echo "$UNSET{\\"n\\": 1}" >&3', delete: 'true' })}output "n" { value = shell_script.a.output.n == "1" }`,
  );
  await project.converts();
  await project.apply();
  expect(await project.outputs()).toEqual({ n: true });
});

test('scripts share a mutex unless the provider enables parallelism', async () => {
  const commands = { create: 'true', delete: 'true' };
  const project = new Terraform(
    `provider "shell" {\nalias = "fast"\nenable_parallelism = true\ninterpreter = ["bash", "-ec"]\n}\n${script(commands)}${script(commands, 'provider = shell.fast').replace('"a"', '"b"')}`,
  );
  await project.converts();
  const { a, b } = project.converted().resources;
  expect([a.mutex, a.interpreter]).toEqual(['shell', ['/bin/sh', '-c']]);
  expect([b.mutex, b.interpreter]).toEqual([undefined, ['bash', '-e', '-c']]);
});

test('another interpreter and a working directory are kept', async () => {
  const write = (name) => `require('fs').writeFileSync('${name}', process.env.WHO)`;
  const rest = `interpreter = ["${process.execPath}", "-e"]\nworking_directory = "\${path.module}/sub"\nenvironment = { WHO = "it's me" }`;
  const project = new Terraform({
    'main.tf': script({ create: write('made'), delete: write('gone') }, rest),
    'sub/.keep': '',
  });
  await project.ok('convert', '.', '--out', 'out');
  await project.apply('-C', 'out');
  await project.destroy('-C', 'out');
  expect([project.read('sub/made'), project.read('sub/gone')]).toEqual(["it's me", "it's me"]);
});

test("the provider's credentials become secrets, so a new one changes nothing", async () => {
  const provider =
    'variable "token" { sensitive = true }\nprovider "shell" {\nsensitive_environment = { TOKEN = var.token }\n}\n';
  const project = new Terraform(provider + script({ create: 'echo $TOKEN >> calls', delete: 'echo $TOKEN >> calls' }));
  expect((await project.converts()).stderr).toContain('Set TOKEN in the environment');
  project.env.TOKEN = 'first-token';
  await project.apply();
  project.env.TOKEN = 'second-token';
  await project.settled();
  await project.destroy();
  expect(project.calls()).toEqual(['first-token', 'second-token']);
});

test('an external program gets its query as a JSON object of texts', async () => {
  const project = new Terraform({
    'main.tf': `variable "flag" { default = "a b" }
      data "external" "echo" {
        program = ["sh", "\${path.module}/echo.sh", var.flag]
        query   = { count = 3, none = var.flag == "" ? 1 : null, text = "it's \\"$HOME\\"" }
      }
      output "result" { value = data.external.echo.result }`,
    'echo.sh': 'test "$1" = "a b" && cat',
  });
  await project.ok('convert', '.', '--out', 'out');
  await project.apply('-C', 'out');
  expect(await project.outputs('-C', 'out')).toEqual({ result: { count: '3', text: `it's "$HOME"` } });
});

test('dirty = false changes nothing, and a timestamp trigger replaces in every run', async () => {
  const project = new Terraform(
    script(
      { create: 'echo create >> calls', delete: 'echo delete >> calls' },
      'dirty = false\ntriggers = { at = timestamp() }',
    ),
  );
  await project.state({ 'shell_script.a': { triggers: { at: '2020-01-01T00:00:00Z' } } }).converts();
  await project.apply();
  await project.apply();
  expect(project.calls()).toEqual(['delete', 'create', 'delete', 'create']);
});
