import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

test('an output that holds a secret in another spelling is hidden in later runs, which do not know the secret', async () => {
  const project = new Project({
    resources: {
      login: {
        secrets: { PASSWORD: { file: 'password' } },
        create: [
          'echo "basic=$(printf user:%s "$PASSWORD" | base64)" >&3',
          'echo "url=db://u:${PASSWORD/!/%21}@host" >&3',
          'printf "quoted=%q\\n" "$PASSWORD" >&3',
          'echo user=deploy >&3',
        ].join('\n'),
      },
    },
    outputs: Object.fromEntries(
      ['basic', 'url', 'quoted', 'user'].map((name) => [name, `\${{ resources.login.outputs.${name} }}`]),
    ),
  });
  project.write('password', 'Tr0ub4dor!x');
  await project.apply();
  project.remove('password');
  const hidden = { basic: '(sensitive)', url: '(sensitive)', quoted: '(sensitive)', user: 'deploy' };
  expect(await project.outputs()).toEqual(hidden);
  expect(JSON.parse((await project.ok('state', 'show', 'login', '--json')).stdout).outputs).toEqual(hidden);
  expect((await project.ok('output', 'url')).stdout).toBe('db://u:Tr0ub4dor%21x@host');
});

test('a later run masks an output that the spec built from a recorded secret’s variable', async () => {
  const project = new Project({
    resources: { login: { secrets: { PASSWORD: { env: 'DB_PASSWORD' } }, create: 'true' } },
    outputs: { basic: '${{ base64("me:" + env.DB_PASSWORD) }}' },
  });
  project.env.DB_PASSWORD = 'Tr0ub4dor!xy';
  await project.apply();
  expect(await project.outputs()).toEqual({ basic: 'bWU6(sensitive)' });
});
