// A user's program. install.services.test.ts compiles it against the installed package, and runs it.
import assert from 'node:assert/strict';
import { type Event, openProject, type Plan, type ShellformError } from 'shellform';

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const processState = () => [process.cwd(), { ...process.env }, signals.map((name) => process.listenerCount(name))];
const before = processState();
const dirs = process.argv.slice(2);
const seen: unknown[] = [];
const onEvent = (event: Event) => event.type === 'script-finished' && seen.push(processState());

const projects = await Promise.all(
  dirs.map((dir, n) => openProject({ dir, vars: { n }, env: { OTHER: dirs[1 - n] }, onEvent })),
);
const approve = (plan: Plan) => plan.changes.every(({ action }) => action === 'create');
await Promise.all(projects.map((project) => project.apply({ approve })));
console.log(JSON.stringify(await Promise.all(projects.map((project) => project.outputs()))));

for (const project of projects) {
  await assert.rejects(project.destroy({ approve }), (error: ShellformError) => error.code === 'not_approved');
  // @ts-expect-error: the option is `target`
  await assert.rejects(project.plan({ targets: ['r'] }), { code: 'usage' });
  await project.destroy({ approve: () => true });
}
assert.deepEqual(seen, [before, before, before, before]);
