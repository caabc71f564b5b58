import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { World } from '../engine/safety/world.ts';

const instances = (count) => ({
  resources: { web: { for_each: `\${{ range(${count}) }}`, create: 'echo "id=$SHELLFORM_KEY" >&3; sleep 0.3' } },
});

async function expectAllReady(world, count) {
  const records = Object.values(await world.records());
  expect(records.filter(({ status }) => status === 'ready')).toHaveLength(count);
  expect(new Set(records.map(({ outputs }) => outputs.id)).size).toBe(count);
}

test('a low limit on open files lowers the parallelism, and no id is lost', async () => {
  const world = new World(instances(40));
  const { exitCode, all } = await world.shell('ulimit -n 128; shellform apply -y --parallelism 30');
  expect(exitCode, all).toBe(0);
  expect(all).toMatch(/128 open files.*parallelism is 14 instead of 30/);
  await expectAllReady(world, 40);
});

/** Lets only so many launchers start. A real limit on processes does not bind root, and counts other tests' too. */
function allowLaunchers(world, count) {
  const slots = Array.from({ length: count }, (_, n) => `mkdir "${world.dir}/slot-${n}" 2>/dev/null`);
  const giveBack = `(while kill -0 $PPID; do sleep 0.02; done; rmdir "${world.dir}"/slot-*) >/dev/null 2>&1 9>&- &`;
  world.write(
    'bin/mkfifo',
    `#!/bin/sh
    ${[...slots, '{ echo "fork: Resource temporarily unavailable"; exit 1; }'].join(' || ')}
    ${giveBack}
    PATH=/usr/bin:/bin exec mkfifo "$@"`,
  );
  chmodSync(world.path('bin/mkfifo'), 0o755);
  world.env.PATH = `${world.path('bin')}:${process.env.PATH}`;
}

test('a shortage of processes slows the run', async () => {
  const world = new World(instances(6));
  allowLaunchers(world, 2);
  expect((await world.apply()).all).toMatch(/fewer scripts run at once/);
  await expectAllReady(world, 6);
});

test('a run that can start no script at all says why, and leaves nothing on record', async () => {
  const world = new World(instances(3));
  allowLaunchers(world, 0);
  expect((await world.fails('apply', '-y')).all).toMatch(/could not start.*temporarily unavailable[\s\S]*ulimit -u/);
  expect(await world.addresses()).toEqual([]);
});
