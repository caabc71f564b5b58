import { expect, test } from 'vitest';
import { applied, idOf, logged, plain } from '../support/scripted.ts';

const chain = (length, link) => Object.fromEntries(Array.from({ length }, (_, n) => [`r${n}`, link(n)]));
const after = (n) => (n === 0 ? {} : { depends_on: `r${n - 1}` });

test('a chain of 10,000 dependencies is applied, replaced from its far end, and destroyed', async () => {
  const ends = { r0: plain(), r9999: plain({ ...after(9999), triggers: idOf('r0') }) };
  // With no create, the links are applied without a script.
  const p = await applied({ ...chain(10_000, (n) => ({ delete: 'true', ...after(n) })), ...ends });
  expect(await p.applyCalls('--target', 'r9999', '--replace', 'r0')).toEqual([
    'delete r9999',
    'delete r0',
    'create r0',
    'create r9999',
  ]);
  // With no delete, they are destroyed without one.
  p.declare({ ...chain(10_000, (n) => ({ create: 'true', ignore_changes: 'scripts', ...after(n) })), ...ends });
  expect(await p.destroyCalls()).toEqual(['delete r9999', 'delete r0']);
  expect(await p.addresses()).toEqual([]);
});

test('more deletes than can be under way all wait for a dependent that is listed after them', async () => {
  const many = { for_each: '${{ range(1050).map(n, string(n)) }}', delete: logged('delete') };
  const p = await applied({ many, other: plain({ depends_on: 'many' }) });
  const calls = await p.destroyCalls();
  expect([calls[0], new Set(calls).size, calls.length]).toEqual(['delete other', 1051, 1051]);
  expect(await p.addresses()).toEqual([]);
});

test('a chain of 10,000 locals is evaluated', async () => {
  const locals = chain(10_000, (n) => (n === 0 ? 1 : `\${{ locals.r${n - 1} + 1 }}`));
  const p = await applied({}, { locals, outputs: { last: '${{ locals.r9999 }}' } });
  expect(await p.outputs()).toEqual({ last: 10_000 });
});

test('a graph with billions of paths is walked once', async () => {
  const lastTwo = (n) => [n - 1, n - 2].filter((each) => each >= 0).map((each) => `r${each}`);
  const p = await applied(chain(60, (n) => ({ delete: logged('delete'), depends_on: lastTwo(n) })));
  expect(await p.applyCalls('--replace', 'r0')).toEqual(['delete r0']);
  expect(await p.destroyCalls('--target', 'r0')).toEqual(Array.from({ length: 60 }, (_, n) => `delete r${59 - n}`));
});
