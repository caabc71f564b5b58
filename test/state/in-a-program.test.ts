// What the lock does to a program that uses the library.
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cleanEnvironment, Project } from '../support/project.ts';

function runProgram(project, body) {
  const library = join(process.env.SHELLFORM_TEST_BIN, '../../lib/index.cjs');
  project.write(
    'program.cjs',
    `const { openProject } = require(${JSON.stringify(library)});\n(async () => {${body}})();`,
  );
  return execa(process.execPath, ['program.cjs'], { cwd: project.dir, env: cleanEnvironment, extendEnv: false });
}

test('two projects that lock their states at once leave no listener or patch on the process', async () => {
  const project = new Project(undefined, { 'a/shellform.yaml': 'resources: {}', 'b/shellform.yaml': 'resources: {}' });
  const { stdout } = await runProgram(
    project,
    `const listeners = () => process.eventNames().map((name) => [String(name), process.listenerCount(name)]);
    const [before, { emit, reallyExit }] = [listeners(), process];
    const projects = await Promise.all(['a', 'b'].map((dir) => openProject({ dir })));
    for (let round = 0; round < 15; round++) await Promise.all(projects.map((each) => each.plan()));
    const patched = emit !== process.emit || reallyExit !== process.reallyExit;
    console.log(JSON.stringify({ before, after: listeners(), patched }));`,
  );
  const { before, after, patched } = JSON.parse(stdout);
  expect([after, patched]).toEqual([before, false]);
});

test('a program that exits in the middle of a run releases the lock', async () => {
  const project = new Project({
    resources: { a: { create: 'touch started; while [ -e started ]; do sleep 0.02; done' } },
  });
  await runProgram(
    project,
    `const { existsSync } = require('node:fs');
    setInterval(() => existsSync('started') && process.exit(existsSync('shellform.state.json.lock') ? 0 : 3), 20);
    await (await openProject()).apply({ approve: () => true });`,
  );
  expect(project.exists('shellform.state.json.lock')).toBe(false);
});
