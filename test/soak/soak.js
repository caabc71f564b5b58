// npm run soak -- [--kills 200] [--races 200] [--seed 1]. docs/safety.md gives the method.
import { createHash } from 'node:crypto';
import { parseArgs } from 'node:util';
import { soakKills } from './kills.js';
import { RUNNERS, soakRaces } from './races.js';

const { kills, races, seed } = readOptions({ kills: 200, races: 200, seed: 1 });

if (kills > 0) {
  const result = await soakKills(kills, (lane) => seeded(`${seed} ${lane}`));
  console.log(
    `${result.kills} kills with seed ${seed}: ${result.applies} in applies, ${result.updates} in updates, ` +
      `${result.destroys} in destroys; ${result.strict} of shellform alone, repaired by a plain run; ` +
      `${result.midScript} left a script unfinished; ${result.objects} objects checked`,
  );
  report('objects off the record', result.offRecord);
  report('unreadable states', result.unreadable);
  report('crashes that one run did not repair', result.unrepaired);
  report('scripts that ran twice, although only shellform was killed', result.repeated);
}
if (races > 0) {
  const result = await soakRaces(races);
  console.log(`${result.races} races of ${RUNNERS} runs for a dead holder's lock`);
  report('races with two holders or more', result.shared);
  report('races with no holder', result.unclaimed);
  report('runs that lost with another error than the lock', result.unexplained);
}

function report(what, faults) {
  console.log(`  ${faults.length} ${what}`);
  for (const fault of faults.slice(0, 5)) console.log(fault.replace(/^/gm, '      '));
  if (faults.length > 0) process.exitCode = 1;
}

/** The seed fixes the choices. Where each kill lands still depends on the machine's timing. */
function seeded(start) {
  let count = 0;
  return () => createHash('sha256').update(`${start} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

function readOptions(defaults) {
  const options = Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: String(value) }]),
  );
  try {
    const entries = Object.entries(parseArgs({ options }).values).map(([name, text]) => {
      if (!/^\d+$/.test(text)) throw new Error(`--${name} takes a whole number.`);
      return [name, Number(text)];
    });
    return Object.fromEntries(entries);
  } catch (error) {
    console.error(error.message);
    return process.exit(1);
  }
}
