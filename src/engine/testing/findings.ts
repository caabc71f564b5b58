// What `shellform test` can find wrong with a resource. Each finding names the usual fix.
import type { Drift } from '../../decide/drift.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { ScriptName } from '../../model/record.ts';
import { listSome } from '../../model/util/text.ts';

export type Check =
  | 'the name is free'
  | 'the apply succeeds'
  | 'the next plan is empty'
  | 'create can run again'
  | 'update shows in read'
  | 'the destroy succeeds'
  | 'read says gone'
  | 'delete can run again'
  | 'everything can be made again'
  | 'imported objects stay as they are'
  | 'the plan is as expected'
  | 'the step fails as expected';

export interface Finding extends Diagnostic {
  readonly check: Check;
  /** The script to point at. */
  readonly script?: ScriptName;
}

export function isFinding(diagnostic: Diagnostic): diagnostic is Finding {
  return 'check' in diagnostic;
}

const OWN_NAME = 'Give the test a name of its own, as in vars: { name: "t-${{ test.id }}" }.';
const SAY_GONE = 'For an object that is missing, read must exit "$SHELLFORM_GONE", or answer as "gone_on" says.';
const REPEATABLE = 'Make create look for the object before it makes one, or remove "idempotent: true".';

export function nameTaken(address: string, when: 'create' | 'update'): Finding {
  const message =
    when === 'create'
      ? `${address} already exists: read finds it before the test has made it. It was left as it is.`
      : `The new inputs of ${address} name an object that already exists, and that the test did not make. It was left as it is.`;
  const hint = `${OWN_NAME} If there is no such object, fix read. ${SAY_GONE}`;
  return { check: 'the name is free', script: 'read', address, message, hint };
}

export function readFailsBeforeCreate(address: string, { message, job }: Diagnostic): Finding {
  return {
    check: 'read says gone',
    script: 'read',
    address,
    job,
    message: `${message} It ran before the create, and should have said gone. Nothing was made, since the name may be in use.`,
    hint: `${SAY_GONE} If it needs an output of create, begin it with: [ -n "\${SHELLFORM_OUT_id:-}" ] || exit "$SHELLFORM_GONE"`,
  };
}

export function readFailsAfterDelete(address: string, { message, job }: Diagnostic): Finding {
  const full = `${message} It ran after the delete, and should have said gone.`;
  return { check: 'read says gone', script: 'read', address, job, message: full, hint: SAY_GONE };
}

export function stillThere(address: string): Finding {
  return {
    check: 'read says gone',
    script: 'delete',
    address,
    message: `The delete script of ${address} exited with 0, but read says that the object is still there.`,
    hint:
      'Make delete remove what create made, and remove this one by hand. ' +
      `If it only takes a while to go, add "verify_delete: true". If it is gone, fix read. ${SAY_GONE}`,
  };
}

export function secondDeleteFails(address: string, failure: string, job: number): Finding {
  return {
    check: 'delete can run again',
    script: 'delete',
    address,
    job,
    message: `The delete script of ${address} ${failure} when it ran a second time, as it does after a crash.`,
    hint: 'Make it succeed when the object is already gone, as "rm -f" and "DROP … IF EXISTS" do.',
  };
}

export function secondCreateFails(address: string, { message, job }: Diagnostic): Finding {
  const full = `${address} is idempotent, but a second create failed. ${message}`;
  return { check: 'create can run again', script: 'create', address, job, message: full, hint: REPEATABLE };
}

export function secondCreateDrifts(address: string, drift: Drift): Finding {
  const message = `${address} is idempotent, but a second create changed or doubled the object: ${whatDiffers(drift)}.`;
  return { check: 'create can run again', script: 'create', address, message, hint: REPEATABLE };
}

export function doubled(address: string): Finding {
  const message = `${address} is idempotent, but a second create doubled the object: the first was still there after the delete.`;
  return { check: 'create can run again', script: 'create', address, message, hint: REPEATABLE };
}

export function unstableRead(address: string, drift: Drift): Finding {
  const ignored = drift.keys.map((key) => `outputs.${key}`).join(', ') || 'outputs';
  return {
    check: 'the next plan is empty',
    script: 'read',
    address,
    message: `The result of the read script of ${address} changes by itself, so every plan would show drift: ${whatDiffers(drift)}.`,
    hint:
      'Leave times, counters and random values out of what read writes, and whatever another resource changes. ' +
      `Or add "ignore_changes: [${ignored}]".`,
  };
}

export function notSettled(address: string | undefined, what: string): Finding {
  return {
    check: 'the next plan is empty',
    script: 'read',
    address,
    message: `Just after an apply, the plan still shows ${what}.`,
    hint: 'Check that read accepts what create and update make, and that no input or data source changes on every run.',
  };
}

export function updateUnseen(address: string, script: ScriptName): Finding {
  return {
    check: 'update shows in read',
    script,
    address,
    message: `After the update of ${address}, read gives the same result as before.`,
    hint: `Either ${script} does not apply the change, or read does not write it to descriptor 3 and so would miss drift in it.`,
  };
}

export function changesImported(address: string): Finding {
  return {
    check: 'imported objects stay as they are',
    address,
    message: `${address} was imported, and the plan would change it. It was left as it is.`,
    hint: `A test changes only what it made. ${OWN_NAME}`,
  };
}

export function notDeleted(address: string, why: string): Diagnostic {
  const message = `The delete script of ${address} was not run: ${why}.`;
  return { address, message, hint: 'If its create left something behind, remove that by hand.' };
}

/** Names keys and never values, which may be sensitive. */
function whatDiffers({ keys }: Drift): string {
  return keys.length === 0
    ? 'read gives another text'
    : `read gives another ${listSome(keys.map((key) => `"${key}"`))}`;
}
