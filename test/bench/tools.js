// How each tool is given a case. `command` is undefined for a phase in which the tool has nothing to do.
import { join } from 'node:path';
import { actionsOf, namesInOrder, namesOf, PARALLELISM, scriptFor } from './cases.js';

/** shellform's default interpreter, to which it gives a file. The peers give it the text, which costs less. */
const BASH = ['bash', '-euo', 'pipefail', '-c'];
const SHELLFORM = process.env.SHELLFORM_TEST_BIN ?? join(import.meta.dirname, '..', '..', 'bin', 'shellform.js');

function specOf(work) {
  const names = namesOf(work);
  const actions = work.reads ? ['create', 'read', 'delete'] : ['create', 'delete'];
  const resource = (name, value, fields) => [
    `  ${name}:`,
    ...fields.map((field) => `    ${field}`),
    '    environment:',
    `      NAME: ${value}`,
    ...actions.map((action) => `    ${action}: ${scriptFor(action)}`),
  ];
  const resources = work.repeated
    ? resource('all', '${{ each.key }}', [`for_each: [${names.join(', ')}]`])
    : names.flatMap((name, at) => resource(name, name, work.chained && at ? [`depends_on: [${names[at - 1]}]`] : []));
  const defaults = work.interpreter ? ['defaults:', `  interpreter: [${work.interpreter.join(', ')}]`] : [];
  return [...defaults, 'resources:', ...resources, ''].join('\n');
}

/** Avoids `self` and a set written in place: either makes a `for_each` of 1,000 several times slower. */
function configurationOf(work) {
  const names = namesOf(work);
  const provisioner = (action, when, value) => `  provisioner "local-exec" {
    when        = ${when}
    interpreter = ${JSON.stringify(work.interpreter ?? BASH)}
    command     = ${JSON.stringify(scriptFor(action))}
    environment = { NAME = ${value} }
  }`;
  const resource = (name, value, field) => `resource "terraform_data" "${name}" {
  ${field}
  input = ${value}
${provisioner('create', 'create', value)}
${provisioner('delete', 'destroy', value)}
}
`;
  if (work.repeated) {
    const keys = JSON.stringify(Object.fromEntries(names.map((name) => [name, true])));
    return `locals {\n  names = ${keys}\n}\n${resource('all', 'each.key', 'for_each = local.names')}`;
  }
  const order = (at) => (work.chained && at ? `depends_on = [terraform_data.${names[at - 1]}]` : '');
  return names.map((name, at) => resource(name, `"${name}"`, order(at))).join('');
}

const shellform = {
  name: 'shellform',
  title: 'shellform',
  version: [process.execPath, SHELLFORM, '--version'],
  files: (work) => ({ 'shellform.yaml': specOf(work) }),
  command: (_, phase) => [
    process.execPath,
    SHELLFORM,
    phase,
    phase === 'plan' ? '--detailed-exitcode' : '--auto-approve',
    `--parallelism=${PARALLELISM}`,
  ],
};

const terraformLike = (name, title) => ({
  name,
  title,
  version: [name, 'version'],
  files: (work) => ({ 'main.tf': configurationOf(work) }),
  // `terraform_data` cannot run a script to read.
  command: (work, phase) =>
    work.reads || work.alone
      ? undefined
      : [name, phase, phase === 'plan' ? '-detailed-exitcode' : '-auto-approve', `-parallelism=${PARALLELISM}`],
});

const xargs = {
  name: 'xargs',
  title: '`xargs`',
  files: (work) => ({
    'in-order': namesOf(work).join('\n'),
    'destroy-order': namesInOrder(work, 'destroy').join('\n'),
  }),
  command(work, phase) {
    const start = `xargs -n1 -P${work.chained ? 1 : PARALLELISM} ${(work.interpreter ?? BASH).join(' ')}`;
    const names = phase === 'destroy' ? 'destroy-order' : 'in-order';
    const passes = actionsOf(work, phase).map((action) => `${start} 'NAME=$0; ${scriptFor(action)}' <${names}`);
    return passes.length > 0 && !work.alone ? ['/bin/sh', '-c', passes.join(' && ')] : undefined;
  },
};

/** The floor under any Node program, timed in turn with the smallest plan. */
const node = {
  name: 'node',
  title: '`node -e 0`',
  version: [process.execPath, '--version'],
  files: () => ({}),
  command: (work, phase) => (work.size === 1 && phase === 'plan' ? [process.execPath, '-e', '0'] : undefined),
};

export const TOOLS = [
  shellform,
  terraformLike('tofu', 'OpenTofu'),
  terraformLike('terraform', 'Terraform'),
  xargs,
  node,
];
