import { expect, test } from 'vitest';
import { resource, Terraform } from './support.ts';

const variable = (name, value) => `variable "${name}" { default = ${JSON.stringify(value)} }\n`;

test('a null_resource is adopted with its triggers and id, and replaced when a trigger changes', async () => {
  const project = new Terraform(`${variable('name', 'one')}
    resource "null_resource" "a" {
      triggers = { name = var.name, "odd-key" = 5 }
      provisioner "local-exec" { command = "echo create \${self.triggers.name} >> calls" }
      provisioner "local-exec" {
        when        = destroy
        command     = "echo delete \${self.triggers.name} \${self.triggers["odd-key"]} $ID >> calls"
        environment = { ID = self.id }
      }
    }
    ${resource('a', '"echo follow >> calls"', undefined, 'triggers_replace = [null_resource.a.id, null_resource.a.triggers["odd-key"]]')}`);
  project.state({
    'null_resource.a': { id: '123', triggers: { name: 'one', 'odd-key': '5' } },
    'terraform_data.a': { triggers_replace: { value: ['123', '5'], type: ['tuple', ['string', 'string']] } },
  });
  await project.converts();
  expect(await project.addresses()).toEqual(['a', 'terraform_data_a']);
  await project.settled();
  await project.apply('--var', 'name=two');
  expect(project.calls()).toEqual(['delete one 5 123', 'create two', 'follow']);
});

test('a value is data in each kind of quoting, whatever it later holds', async () => {
  const command = `<<-EOT
    printf '%s\\n' "\${var.text}" '\${var.text}' "$(printf %s "\${var.text}")" >> calls
    cat >> calls <<'END'
    \${var.text} $HOME
    END
  EOT`;
  const project = new Terraform(variable('text', 'plain') + resource('a', command));
  expect((await project.converts()).stdout).toContain('is now plain text');
  const text = `a "b" 'c' $(touch broken) \`d\` \\`;
  await project.apply('--var', `text=${text}`);
  expect(project.calls()).toEqual([text, text, text, `${text} $HOME`]);
});

test.each([
  ['is the whole command', '"${var.text}"', 'echo one >> calls'],
  ['holds shell syntax today', '"echo ${var.text}"', '"one" >> calls'],
  ['chooses between commands', '"true %{ if var.text == "x" }; echo one >> calls%{ endif }"', 'x'],
])('a value that %s still runs as it did', async (_name, command, text) => {
  const project = new Terraform(variable('text', text) + resource('a', command));
  expect((await project.converts()).stdout).toContain('runs through eval');
  await project.apply();
  expect(project.calls()).toEqual(['one']);
});

test('a script in a local or a template is taken apart like any other', async () => {
  const project = new Terraform({
    'main.tf': `${variable('who', 'you')}locals { script = "echo 'local \${var.who}' >> calls" }
      ${resource('a', 'local.script')}
      ${resource('b', 'templatefile("run.tftpl", { name = var.who })', undefined, 'depends_on = [terraform_data.a]')}`,
    'run.tftpl': 'echo "template ${name} $${UNSET:-x}" >> calls\n',
  });
  await project.converts();
  expect(project.exists('templates')).toBe(false);
  await project.apply('--var', "who=o'clock");
  expect(project.calls()).toEqual(["local o'clock", "template o'clock x"]);
});

test('provisioners run in order, each in its own shell, and stop at a failure', async () => {
  const step = (command, rest = '') => `provisioner "local-exec" {\ncommand = ${JSON.stringify(command)}\n${rest}\n}\n`;
  const steps = [
    step('cd /; A=leaked; exit 0'),
    step('set -e; false; echo skipped >> calls', 'on_failure = continue'),
    step('echo "second $A $B" >> ../calls', 'environment = { B = "b" }\nworking_dir = "sub"'),
    step('echo "third$B" >> calls; set -e; false; true'),
    step('echo never >> calls'),
  ];
  const project = new Terraform({ 'main.tf': resource('a', undefined, undefined, steps.join('')), 'sub/.keep': '' });
  await project.converts();
  await project.fails('apply', '-y');
  expect(project.calls()).toEqual(['second  b', 'third']);
});

test('a new input runs nothing, reaches the delete and fires replace_triggered_by', async () => {
  const project = new Terraform(
    variable('name', 'one') +
      resource('a', '"echo create >> calls"', '"echo delete ${upper(self.input)} >> calls"', 'input = var.name') +
      resource('b', '"echo again >> calls"', undefined, 'lifecycle { replace_triggered_by = [terraform_data.a] }'),
  );
  await project.converts();
  await project.apply();
  project.calls();
  await project.apply('--var', 'name=two');
  await project.destroy();
  expect(project.calls()).toEqual(['again', 'delete TWO']);
});

test('replace_triggered_by may name one instance', async () => {
  const project = new Terraform(
    resource('a', undefined, undefined, 'for_each = toset(["x", "y"])') +
      resource(
        'b',
        '"echo ${each.key} >> calls"',
        undefined,
        'for_each = terraform_data.a\nlifecycle { replace_triggered_by = [terraform_data.a[each.key]] }',
      ),
  );
  await project.converts();
  await project.apply();
  project.calls();
  await project.apply('--replace', 'a[y]');
  expect(project.calls()).toEqual(['y']);
});

test('prevent_destroy and ignore_changes hold, and an ignored trigger keeps its recorded value', async () => {
  const lifecycle = (text) => `triggers_replace = { name = "new" }\nlifecycle {\n${text}\n}`;
  const project = new Terraform(
    resource('kept', undefined, undefined, lifecycle('prevent_destroy = true')) +
      resource(
        'stale',
        undefined,
        '"echo ${self.triggers_replace.name} >> calls"',
        lifecycle('ignore_changes = [triggers_replace]'),
      ),
  ).state({
    'terraform_data.kept': { triggers_replace: { name: 'new' } },
    'terraform_data.stale': { triggers_replace: { name: 'old' } },
  });
  expect((await project.converts()).stderr).toBe('');
  await project.settled();
  expect((await project.fails('destroy', '-y')).all).toContain('prevent_destroy');
  await project.destroy('--target', 'stale');
  expect(project.calls()).toEqual(['old']);
});

test('a timestamp trigger runs on every apply', async () => {
  const project = new Terraform(
    resource('a', '"echo run >> calls"', undefined, 'triggers_replace = { at = timestamp() }'),
  );
  await project.state({ 'terraform_data.a': { triggers_replace: { at: '2020-01-01T00:00:00Z' } } }).converts();
  await project.apply();
  await project.apply();
  expect(project.calls()).toEqual(['run', 'run']);
});

test('a trigger may use a hash that shellform lacks, and that is said', async () => {
  const project = new Terraform({
    'main.tf': resource('a', '"true"', undefined, 'triggers_replace = { code = filebase64sha256("code") }'),
    code: 'one',
  });
  project.state({ 'terraform_data.a': { triggers_replace: { code: 'fe05bcdcdc4928012781a5f1a2a77cbb5398e106' } } });
  expect((await project.converts()).stderr).toContain("cannot be compared with Terraform's state");
  await project.settled();
  project.write('code', 'two');
  expect(await project.actions()).toEqual({ a: 'replace' });
});

test('such a hash may come from a local, which is itself left out', async () => {
  const project = new Terraform({
    'main.tf': `locals { all = base64sha256(join("", [for name in fileset("src", "**") : filebase64sha256("src/\${name}")])) }
      ${resource('a', '"true"', undefined, 'triggers_replace = local.all')}`,
    'src/code': 'one',
  }).state({ 'terraform_data.a': { triggers_replace: { value: 'a-hash', type: 'string' } } });
  await project.converts();
  expect(project.converted().locals).toBeUndefined();
  await project.settled();
  project.write('src/code', 'two');
  expect(await project.actions()).toEqual({ a: 'replace' });
});

test('remote provisioners become a connection, assets and one script', async () => {
  const project = new Terraform({
    'app.conf': 'port = 1\n',
    'main.tf': `${variable('host', 'web.invalid')}${variable('release', 'v1')}
      resource "null_resource" "a" {
        connection {
          host         = var.host
          port         = 2222
          private_key  = file("keys/id")
          bastion_host = "gate.invalid"
          bastion_user = "guest"
        }
        provisioner "file" {
          source      = "app.conf"
          destination = "/etc/app conf"
        }
        provisioner "remote-exec" { inline = ["cd /srv", "deploy \${var.release}"] }
      }`,
  });
  await project.ok('convert', '.', '--out', 'out');
  expect(project.converted('out/shellform.yaml').resources.a).toEqual({
    connection: {
      host: '${{ vars.host }}',
      user: 'root',
      port: 2222,
      identity_file: '../keys/id',
      jump: 'guest@gate.invalid:2222',
    },
    environment: { VAR_RELEASE: '${{ vars.release }}' },
    assets: { VAR_UPLOAD_APP_CONF: '../app.conf' },
    ignore_changes: ['environment.VAR_RELEASE', 'assets.VAR_UPLOAD_APP_CONF'],
    interpreter: ['/bin/sh', '-c'],
    create: `(\ncat "$VAR_UPLOAD_APP_CONF" >'/etc/app conf'\n)\n[ $? -eq 0 ] || exit 1\n(\neval "cd /srv\ndeploy \${VAR_RELEASE}\n"\n)\n`,
  });
});

test('a trigger may hash binary files', async () => {
  const project = new Terraform({
    'main.tf': resource(
      'a',
      '"true"',
      undefined,
      'triggers_replace = [filemd5("src/code"), [for name in fileset("src", "*") : filesha1("src/${name}")]]',
    ),
    'src/code': Buffer.from([0xff, 1]),
  }).state({ 'terraform_data.a': { triggers_replace: ['a-hash', ['another']] } });
  await project.converts();
  await project.settled();
  project.write('src/code', Buffer.from([0xff, 2]));
  expect(await project.actions()).toEqual({ a: 'replace' });
});

test('a wrapper whose settings are all null runs in the Terraform folder, and a triggers block counts', async () => {
  const names = ['working_dir', 'interpreter', 'environment'];
  const project = new Terraform(`${names.map((name) => variable(name, null)).join('')}${variable('n', 1)}
    resource "null_resource" "a" {
      triggers { n = var.n }
      provisioner "local-exec" {
        command = "echo ran >> calls"
        ${names.map((name) => `${name} = var.${name}`).join('\n')}
      }
    }`);
  await project.ok('convert', '.', '--out', 'out');
  await project.apply('-C', 'out');
  await project.apply('-C', 'out', '--var', 'n=2');
  expect(project.calls()).toEqual(['ran', 'ran']);
});
