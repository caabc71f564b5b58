import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';

const soak = (...args) => execaNode(join(import.meta.dirname, 'soak.js'), args, { reject: false, all: true });

test('kills at random moments leave no object off the record and no unreadable state', async () => {
  const { all, exitCode } = await soak('--kills', '9', '--races', '0');
  expect(all).toMatch(
    /^9 kills.*\n {2}0 objects off the record\n {2}0 unreadable states\n {2}0 crashes.*\n {2}0 scripts that ran twice/,
  );
  expect(exitCode).toBe(0);
});

test("of eight runs that race for a dead holder's lock, exactly one gets it", async () => {
  const { all, exitCode } = await soak('--kills', '0', '--races', '3');
  expect(all).toMatch(/^3 races of 8.*\n {2}0 races with two holders or more\n {2}0 races with no holder\n {2}0 runs/);
  expect(exitCode).toBe(0);
});
