import { chmodSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startSshd } from '../support/services/sshd.ts';
import { Terraform } from './support.ts';

test('file and remote-exec provisioners run on the host', async () => {
  const sshd = await startSshd();
  onTestFinished(sshd.stop);
  const project = new Terraform({
    'app.conf': 'price = $5\n',
    'setup.sh': '#!/bin/bash\n[[ -f app.conf ]] && echo ready >> app.conf\n',
    'main.tf': `variable "release" { default = "v 1" }
      variable "key" { default = "${sshd.path('id')}" }
      resource "null_resource" "a" {
        triggers = { host = "127.0.0.1", key = var.key }
        connection {
          host        = self.triggers.host
          port        = ${sshd.port}
          user        = "${sshd.user}"
          private_key = file(self.triggers.key)
        }
        provisioner "file" {
          source      = "\${path.module}/app.conf"
          destination = "app.conf"
        }
        provisioner "remote-exec" { script = "setup.sh" }
        provisioner "remote-exec" { inline = ["false", "echo '\${var.release}' >> app.conf"] }
        provisioner "remote-exec" {
          when   = destroy
          inline = ["rm app.conf"]
        }
      }`,
  });
  project.env = sshd.env;
  expect((await project.ok('convert', '.', '--out', 'out')).stderr).toContain('checks host keys');
  await project.apply('-C', 'out');
  expect(readFileSync(sshd.path('app.conf'), 'utf8')).toBe('price = $5\nready\nv 1\n');
  await project.settled('-C', 'out');
  await project.destroy('-C', 'out');
  expect([existsSync(sshd.path('app.conf')), project.exists('app.conf')]).toEqual([false, true]);
});

/** A host, and the connection block with which Terraform reaches it. */
async function startHost() {
  const sshd = await startSshd();
  onTestFinished(sshd.stop);
  const connection = (key = `file("${sshd.path('id')}")`) =>
    `connection {\nhost = "127.0.0.1"\nport = ${sshd.port}\nuser = "${sshd.user}"\nprivate_key = ${key}\n}\n`;
  return { sshd, connection };
}

test('provisioners on two machines become resources that run in the order that OpenTofu keeps', async () => {
  const { sshd, connection } = await startHost();
  const project = new Terraform({});
  project.env = sshd.env;
  const log = (word) =>
    `echo ${word} \${each.key} \${self.triggers_replace} $\${SSH_CONNECTION:+there} >> ${project.path('calls')}`;
  project.write(
    'main.tf',
    `variable "release" { default = "v1" }
    variable "lines" { default = ["#!/bin/bash", "[[ -n $BASH_VERSION ]]"] }
    resource "terraform_data" "a" {
      for_each         = toset(["x"])
      triggers_replace = var.release
      ${connection()}
      provisioner "local-exec" { command = "${log('first')}" }
      provisioner "remote-exec" { inline = concat(var.lines, ["[[ $? = 0 ]] && ${log('second')}"]) }
      provisioner "local-exec" { command = "${log('third')}" }
      provisioner "remote-exec" {
        when   = destroy
        inline = ["${log('drain')}"]
      }
      provisioner "local-exec" {
        when    = destroy
        command = "${log('forget')}"
      }
    }`,
  );
  await project.tofuApply();
  project.calls();
  await project.tofuApply('-var=release=v2');
  const expected = project.calls();
  expect(expected).toEqual(['drain x v1 there', 'forget x v1', 'first x v2', 'second x v2 there', 'third x v2']);
  await project.tofuApply();
  project.calls();

  expect((await project.converts()).stdout).toContain('Adopted 1 object.');
  await project.settled();
  await project.apply('--var', 'release=v2');
  expect(project.calls()).toEqual(expected);
});

test('uploads of folders and binary files leave on the host what OpenTofu leaves', async () => {
  const { sshd, connection } = await startHost();
  const uploads = [
    ['"site"', 'new'],
    ['"site"', 'a'],
    ['"site/"', 'b'],
    ['var.folder', 'c'],
    ['var.contents', 'd'],
    ['"${var.folder}/"', 'e'],
    ['"data.bin"', 'copy.bin'],
    ['var.file', 'a/other name'],
    ['"data.bin"', 'b/'],
  ];
  const project = new Terraform({
    'site/.hidden': 'a\r\n',
    'site/deep/run': '#!/bin/sh\n',
    'main.tf': `variable "folder" { default = "site" }
      variable "contents" { default = "site/" }
      variable "file" { default = "data.bin" }
      resource "terraform_data" "a" {
        ${connection()}
        provisioner "remote-exec" { inline = ["mkdir up && cd up && mkdir a b c d e"] }
        ${uploads.map(([from, to]) => `provisioner "file" {\nsource = ${from}\ndestination = "up/${to}"\n}\n`).join('')}
      }`,
  });
  writeFileSync(project.path('data.bin'), Buffer.from([0xff, 0, 13, 10]));
  chmodSync(project.path('site/deep/run'), 0o700);
  symlinkSync('deep', project.path('site/link'));
  project.env = sshd.env;
  const takeUploaded = async () => {
    const listing = `cd "$1"; find up -exec ls -ld {} + | cut -c1-10 | sort; find up -type f -exec cksum {} + | sort; rm -r up`;
    return (await project.shell(listing, sshd.dir)).stdout;
  };
  await project.tofuApply();
  const expected = await takeUploaded();
  expect(expected).toContain('up/a/site/.hidden');

  await project.ok('convert', '.', '--out', 'out');
  // Terraform uploads nothing again when a source changes.
  project.write('site/later', '');
  await project.settled('-C', 'out');
  project.remove('site/later');
  await project.apply('-C', 'out', '--replace', 'a');
  expect(await takeUploaded()).toBe(expected);
});

test('a private key that is given as text logs in, and stands in neither the spec nor the state', async () => {
  const { sshd, connection } = await startHost();
  const key = readFileSync(sshd.path('id'), 'utf8');
  const project = new Terraform({
    'terraform.tfvars.json': JSON.stringify({ login: key }),
    'main.tf': `variable "login" {}
      resource "terraform_data" "a" {
        for_each = toset(["x"])
        ${connection('var.login')}
        provisioner "remote-exec" { inline = ["echo in >> seen"] }
      }`,
  });
  project.env = sshd.env;
  await project.tofuApply();
  await project.converts();
  const values = ['--var-file', 'shellform.sensitive.yaml'];
  await project.settled(...values);
  await project.apply(...values, '--replace', 'a');
  expect(readFileSync(sshd.path('seen'), 'utf8')).toBe('in\nin\n');
  expect(project.read('shellform.yaml') + project.read('shellform.state.json')).not.toContain(key.split('\n')[2]);
});

test('an instance that leaves for_each still has the key for its delete', async () => {
  const { sshd, connection } = await startHost();
  const key = readFileSync(sshd.path('id'), 'utf8');
  const project = new Terraform({
    'terraform.tfvars.json': JSON.stringify({ login: key }),
    'main.tf': `variable "login" {}
      variable "names" { default = ["x"] }
      resource "terraform_data" "a" {
        for_each         = toset(var.names)
        triggers_replace = { key = var.login }
        ${connection('self.triggers_replace.key')}
        provisioner "remote-exec" {
          when   = destroy
          inline = ["echo gone \${each.key} >> seen"]
        }
      }`,
  });
  project.env = sshd.env;
  await project.tofuApply();
  await project.converts();
  expect(project.read('shellform.yaml')).not.toContain(key.split('\n')[2]);
  await project.apply('--var-file', 'shellform.sensitive.yaml', '--var', 'names=[]');
  expect(readFileSync(sshd.path('seen'), 'utf8')).toBe('gone x\n');
});
