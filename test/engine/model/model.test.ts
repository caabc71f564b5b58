import { expect, test } from 'vitest';
import { playStory } from './story.ts';

const FIRST_SEED = Number(process.env.MODEL_SEED ?? 1);
const STORIES = Number(process.env.MODEL_STORIES ?? 400);

test(`the engine keeps every rule through ${STORIES} random histories`, { timeout: 0 }, async () => {
  const seen = new Set();
  for (let seed = FIRST_SEED; seed < FIRST_SEED + STORIES; seed++) {
    for (const line of await playStory(seed)) {
      const kind =
        /crash|start \w+|replace\?|awaits|someone else|prevent_destroy|state rm|move |wait t|to be ready|to be gone|down at once|already admitted|--allow lacks/.exec(
          line,
        )?.[0];
      if (kind) seen.add(kind);
    }
  }
  // Histories in which nothing happens would keep every rule too.
  const expected = [
    'crash',
    'start create',
    'start update',
    'start delete',
    'replace?',
    'someone else',
    'prevent_destroy',
    'state rm',
    'move ',
    'start ready',
    'wait t',
    'to be ready',
    'to be gone',
    'down at once',
    'already admitted',
    '--allow lacks',
  ];
  if (STORIES >= 400) expect([...seen]).toEqual(expect.arrayContaining(expected));
});
