// How large the state is for the shapes of test/bench/shapes.js. Their time and memory are the benchmark's.
import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SHAPES } from '../bench/shapes.js';
import { Project } from '../support/project.ts';

const MIB = 2 ** 20;

async function applied(name, size) {
  const project = new Project(undefined, SHAPES.find((shape) => shape.name === name).files(size));
  await project.apply();
  return { project, bytes: statSync(project.path('shellform.state.json')).size };
}

test.each([
  ['modules', 10],
  ['sensitive', 100],
])('the state of the %s shape is at most 12 times as large at ten times the size', async (name, size) => {
  const [small, large] = [await applied(name, size), await applied(name, size * 10)];
  expect(large.bytes / small.bytes).toBeLessThan(12);
});

test('1,000 instances of a script of 100 KiB take at most 2 MiB', async () => {
  expect((await applied('script', 1000)).bytes).toBeLessThan(2 * MIB);
});

test('100 instances that watch 20,000 files take at most 5 MiB, and each still knows every file', async () => {
  const { project, bytes } = await applied('watch', 20_000);
  expect(bytes).toBeLessThan(5 * MIB);
  const { watch } = JSON.parse((await project.ok('state', 'show', 'all[k99]', '--json')).stdout);
  expect(Object.keys(watch)).toHaveLength(20_000);
  project.write('site/7/k7.html', 'edited');
  expect((await project.ok('plan')).stdout).toMatch(/watched files changed: site\/7\/k7.html.*100 to replace/s);
});
