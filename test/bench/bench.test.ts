import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../support/project.ts';
import { isDone } from './cases.js';
import { ratioRows } from './report.js';

const bench = (args, env = {}) => execaNode(join(import.meta.dirname, 'bench.js'), args.split(' '), { env });

test('the smallest case runs, and each command gets a time', async () => {
  const { stdout } = await bench('--cases 1 --tools shellform --runs 1');
  for (const phase of ['apply', 'plan', 'destroy']) expect(stdout).toMatch(new RegExp(`\\| ${phase} \\| [\\d.]+ m?s `));
});

test('a missing peer is reported', async () => {
  const { stdout } = await bench('--cases 1 --tools tofu', { PATH: temporaryFolder() });
  expect(stdout).toContain('| 1 resource | apply | not installed |');
});

test('a command past the limit is reported, with those that it kept from running', async () => {
  const { stdout } = await bench('--cases 1000 --tools shellform --limit 0.001');
  expect(stdout).toContain('| apply | over 0.001 s |\n|  | plan | not reached |');
});

test('work counts as done only if each script ran once, and a chain in order', () => {
  expect(isDone({ size: 2 }, 'apply', 'create r1\ncreate r0\n')).toBe(true);
  expect(isDone({ size: 2 }, 'apply', 'create r0\ncreate r0\n')).toBe(false);
  expect(isDone({ size: 2 }, 'plan', 'create r0\n')).toBe(false);
  expect(isDone({ size: 2, chained: true }, 'destroy', 'delete r0\ndelete r1\n')).toBe(false);
});

test('a ratio is given only if both of its sides were measured', () => {
  const seconds = { shellform: 1, tofu: 4 };
  expect(ratioRows((work, tool) => (work === '1000' ? { seconds: seconds[tool] } : undefined))).toEqual([
    ['apply of 1,000, against OpenTofu', '0.25×'],
    ['no-change plan of 1,000, against OpenTofu', '0.25×'],
  ]);
});

test('the growth of one shape is measured by itself', async () => {
  const { stdout } = await execaNode(join(import.meta.dirname, 'growth.js'), ['--shapes', 'sensitive']);
  expect(stdout).toMatch(/\| 1,000 → 10,000 keys( \| [\d.]+ → [\d.]+ (s|MiB) \([\d.]+×\)){5} \|$/);
});
