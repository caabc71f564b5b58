import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Site } from './site.js';

const SPEC = readFileSync(join(import.meta.dirname, 'kills.yaml'), 'utf8');
const INSTANCES = 12;
const LIFE = [
  { name: 'applies', command: 'apply', version: 1, objects: INSTANCES },
  { name: 'updates', command: 'apply', version: 2, objects: INSTANCES },
  { name: 'destroys', command: 'destroy', version: 2, objects: 0 },
];
/** Folders that are worked on at once. */
const LANES = 3;

/** Takes a spec through its life again and again, and kills each step. Gives counts, and a text for each fault. */
export async function soakKills(wanted, randomFor) {
  const tally = { kills: 0, applies: 0, updates: 0, destroys: 0, midScript: 0, objects: 0, strict: 0 };
  const faults = { offRecord: [], unreadable: [], unrepaired: [], repeated: [] };
  const lengths = await measureSteps();
  const work = async (_, lane) => {
    const random = randomFor(lane);
    // In a strict life only shellform is killed. A plain run must then finish the step, and repeat no script.
    for (let left = Math.floor((wanted + lane) / LANES), strict = lane % 2 === 0; left > 0; strict = !strict) {
      const site = newSite();
      for (const plain of LIFE) {
        const step = { ...plain, strict };
        site.write('calls');
        if (left > 0 && (await kill(site, step, lengths.get(plain), random))) {
          left--;
          tally.kills++;
          tally[step.name]++;
          if (strict) tally.strict++;
          await audit(site, step, tally, faults);
        }
        // In other lives, half of the time the next step starts from the wreck.
        if (strict || step.objects === 0 || random() < 0.5) await repair(site, step, faults);
        if (strict) faults.repeated.push(...repeatedCalls(site));
      }
      site.remove();
    }
  };
  await Promise.all(Array.from({ length: LANES }, work));
  return { ...tally, ...faults };
}

function newSite() {
  const site = new Site(SPEC);
  mkdirSync(site.path('world'));
  const noteOnce = '[ -n "${noted-}" ] || echo "$SHELLFORM_ACTION $SHELLFORM_ADDRESS" >>calls; noted=1';
  site.write('step.sh', `${noteOnce}\n[ ! -e off ] || kill -9 $$\n`);
  return site;
}

function flagsFor({ version, strict }) {
  return [...(strict ? [] : ['--delete-failed']), '--var', `version=${version}`];
}

function start(site, step) {
  return site.start([step.command, '-y', '--json', ...flagsFor(step)]);
}

/** How long each step is when left alone, in events and in time. */
async function measureSteps() {
  const site = newSite();
  const lengths = new Map();
  for (const step of LIFE) {
    const { stdout, durationMs, failed, all } = await start(site, step);
    if (failed) throw new Error(`An undisturbed ${step.command} failed:\n${all}`);
    lengths.set(step, { events: stdout.split('\n').length, ms: durationMs });
  }
  site.remove();
  return lengths;
}

/**
 * Most kills come just after a random event, which spreads them over the work however loaded the
 * machine is. The rest go by the clock, to reach start-up too. False if the run ended first.
 */
async function kill(site, step, length, random) {
  const [byClock, scriptsToo, moment, delayMs] = [random() < 0.2, random() < 0.5, random(), random() * 5];
  const run = start(site, step);
  const strike = () => {
    if (scriptsToo && !step.strict) site.write('off');
    run.kill('SIGKILL');
  };
  let timer = byClock ? setTimeout(strike, moment * length.ms) : undefined;
  let eventsLeft = Math.floor(moment * length.events);
  createInterface({ input: run.stdout }).on('line', () => {
    if (eventsLeft-- === 0) timer ??= setTimeout(strike, delayMs);
  });
  const { signal } = await run;
  clearTimeout(timer);
  if (signal !== 'SIGKILL') site.remove('off');
  return signal === 'SIGKILL';
}

async function audit(site, step, tally, faults) {
  const where = `kill ${tally.kills}, in ${step.name}`;
  // It also waits for the scripts that outlived the run, so that the world stands still.
  const plan = await site.start(['plan', ...flagsFor(step)]);
  site.remove('off');
  const pulled = await site.start(['state', 'pull']);
  if (plan.failed || (pulled.failed && !pulled.stderr.includes('There is no state'))) {
    faults.unreadable.push(`${where}: ${plan.failed ? plan.all : pulled.all}`);
    return;
  }
  const records = pulled.failed ? [] : Object.values(JSON.parse(pulled.stdout).resources);
  if (records.some(({ running }) => running)) tally.midScript++;
  for (const { id, content } of objectsIn(site)) {
    tally.objects++;
    if (!records.some((record) => record.id === id)) faults.offRecord.push(`${where}: ${content}`);
  }
}

/** One run must leave exactly what the spec asks for. */
async function repair(site, step, faults) {
  const { failed, all } = await start(site, step);
  const found = objectsIn(site).map(({ content }) => content);
  const right = new Set(found.filter((content) => content.endsWith(` ${step.version}`)));
  if (failed || found.length !== step.objects || right.size !== step.objects)
    faults.unrepaired.push(`${step.name}: ${failed ? all : `left ${found.sort().join(', ')}`}`);
}

function repeatedCalls(site) {
  const calls = readFileSync(site.path('calls'), 'utf8').split('\n');
  return calls.filter((call, index) => calls.indexOf(call) < index);
}

function objectsIn(site) {
  return readdirSync(site.path('world')).map((name) => ({
    id: name.split('.')[0],
    content: readFileSync(site.path('world', name), 'utf8').trim(),
  }));
}
