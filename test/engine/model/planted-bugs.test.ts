// A model test that passes proves little unless it can fail. Each case breaks a copy of the engine.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { banner, plugins } from '../../../esbuild.plugins.js';
import { REPOSITORY } from '../../support/build.ts';
import { temporaryFolder } from '../../support/project.ts';

// `seed` is where the search starts: the first history that showed the bug, to keep this test quick.
const BUGS = [
  {
    bug: 'a script starts before its intent is durable',
    file: 'engine/apply/operations.ts',
    swap: ['await this.#store.put(address, intent);', 'this.#store.put(address, intent);'],
    caught: /without its intent on record/,
    seed: 1,
  },
  {
    bug: 'a failed create counts as ours',
    file: 'decide/conclude.ts',
    swap: ["? 'tainted' : 'failed'", "? 'tainted' : 'tainted'"],
    caught: /something foreign was deleted/,
    seed: 5,
  },
  {
    bug: 'a failed instance is forgotten once removed',
    file: 'decide/graph/removal.ts',
    swap: ["? 'keep' :", "? 'forget' :"],
    caught: /is off the record/,
    seed: 32,
  },
  {
    bug: 'deletes do not wait for dependents',
    file: 'engine/apply/delete-scheduler.ts',
    swap: ['await this.#deleteDependents(address);', 'undefined;'],
    caught: /was deleted before its dependent/,
    seed: 1,
  },
  {
    bug: 'the order of deletes stops at an instance that stays',
    file: 'engine/apply/delete-scheduler.ts',
    swap: ['?? this.#deleteDependents(address)', ''],
    caught: /was deleted before its dependent/,
    seed: 56,
  },
  {
    bug: 'creates go ahead after a removed instance failed to go',
    file: 'engine/apply/applier.ts',
    swap: ['this.#createBlocker = createBlocker;', ''],
    caught: /awaited its delete/,
    seed: 292,
  },
  {
    bug: 'the plan hides conditional changes',
    file: 'engine/plan/planner.ts',
    swap: ["if (action !== 'none')", "if (action !== 'none' && !decision.conditional)"],
    caught: /beyond its plan/,
    seed: 14,
  },
  {
    bug: 'nothing is read again after its dependency is made anew',
    file: 'decide/reads.ts',
    swap: ['if (remade) return', 'if (false) return'],
    caught: /did not converge/,
    seed: 1268,
  },
  {
    bug: 'a trigger does not outlive a crash',
    file: 'engine/plan/planner.ts',
    swap: ['current: revisionsOf(records)', 'current: new Map()'],
    caught: /a trigger was lost|more than the plan showed/,
    seed: 2124,
  },
  {
    bug: 'a removed instance keeps edges that close a cycle',
    file: 'engine/apply/recorded-dependencies.ts',
    swap: ['if (cut.size > 0)', 'if (false)'],
    caught: /the record has a cycle/,
    seed: 167,
  },
  {
    bug: "a removed module's delete falls back to the root folder",
    file: 'engine/execution/job.ts',
    swap: ['inSpec?.dir)', "inSpec?.dir ?? '.')"],
    caught: /ran in the wrong folder/,
    seed: 1,
  },
  {
    bug: 'a torn result loses what was complete in it',
    file: 'script/result/parse.ts',
    swap: ['flawed(text, flaw, Object.fromEntries(merged))', 'flawed(text, flaw)'],
    caught: /lacks what was written/,
    seed: 1,
  },
  {
    bug: 'the exit code of a script that outlives its run is ignored',
    file: 'engine/execution/crash-recovery.ts',
    swap: ['exitCode === undefined ? INTERRUPTED :', 'true ? INTERRUPTED :'],
    caught: /succeeded, but counts as unfinished/,
    seed: 1,
  },
  {
    bug: 'a rollout changes one instance too many',
    file: 'engine/rollout/queue.ts',
    swap: ['this.#holders.size >= this.#limit', 'this.#holders.size > this.#limit'],
    caught: /too many were down/,
    seed: 3,
  },
  {
    bug: 'a rollout goes on after a failure',
    file: 'engine/rollout/queue.ts',
    swap: ['this.stopped ??= blocker;', ''],
    caught: /after a failure in its rollout/,
    seed: 3,
  },
  {
    bug: 'the next run forgets where a rollout failed',
    file: 'decide/graph/rollout.ts',
    swap: ['...unfinishedIn(records, removed), ', ''],
    caught: /was unfinished/,
    seed: 7,
  },
  {
    bug: 'a dependency takes a whole rollout along',
    file: 'decide/graph/rollout.ts',
    swap: ['all.length > limit &&', 'false &&'],
    caught: /too many were down/,
    seed: 123,
  },
  {
    bug: 'a turn is never given back',
    file: 'engine/rollout/queue.ts',
    swap: ['this.#holders.delete(unit);', ''],
    caught: /the run hangs/,
    seed: 3,
  },
  {
    bug: 'a change is recorded as ready before ready has run',
    file: 'decide/conclude.ts',
    swap: ['...asChanged(withResult(', '...asReady(withResult('],
    caught: /its ready has not succeeded/,
    seed: 3,
  },
  {
    bug: 'a record goes before its delete is verified',
    file: 'decide/conclude.ts',
    swap: ['return verifies ?', 'return false ?'],
    caught: /is off the record/,
    seed: 3,
  },
  {
    bug: 'a guard does not count the dependents that a replacement takes along',
    file: 'engine/apply/admissions.ts',
    swap: ['.takenAlong(deleted)', '.takenAlong([])'],
    caught: /more was deleted than the guard allows/,
    seed: 38,
  },
  {
    bug: 'a guard does not count what a deferred block loses',
    file: 'engine/apply/orphan-remover.ts',
    swap: ['admissions.admit(', '(() => [])('],
    caught: /more was deleted than the guard allows/,
    seed: 54,
  },
];

const PLAY = `import { playStory } from './story.ts';
for (let seed = Number(process.argv[3]); seed <= 5000; seed++) await playStory(seed).catch((error) => {
  if (new RegExp(process.argv[2]).test(error.message.split('\\n')[0])) throw error;
});`;

test.for(BUGS)('the model notices if $bug', async ({ file, swap: [right, wrong], caught, seed }) => {
  const path = join(REPOSITORY, 'src', file);
  const source = readFileSync(path, 'utf8');
  expect(source, 'the code has changed: plant this bug anew').toContain(right);
  const plant = {
    name: 'plant',
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, (args) =>
        args.path === path ? { contents: source.replace(right, wrong), loader: 'ts' } : undefined,
      ),
  };
  const outfile = join(temporaryFolder(), 'play.mjs');
  const stdin = { contents: PLAY, resolveDir: import.meta.dirname };
  await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', banner, plugins: [plant, ...plugins] });

  const { stderr } = await execaNode(outfile, [caught.source, `${seed}`], { reject: false });
  expect(/^Error: Seed \d+: .*/m.exec(stderr)?.[0]).toMatch(caught);
});
