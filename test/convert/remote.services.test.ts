import { existsSync, readFileSync } from 'node:fs';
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
