// Compares a plan with what a test expects of it.
import { covers, formatAddress, parseAddress } from '../../model/address.ts';
import type { Location } from '../../model/diagnostic.ts';
import type { Action, ApplySummary, Change } from '../../model/plan.ts';
import type { Expectation } from '../../spec/test-file/load.ts';
import type { Planned } from '../plan/planned.ts';
import { type Finding, notSettled, unstableRead } from './findings.ts';

export interface Expected {
  readonly expect: readonly Expectation[];
  /** Of the step. */
  readonly location: Location;
  /** The addresses that change only because of `always`. They need not be listed. */
  readonly excused: ReadonlySet<string>;
}

const check = 'the plan is as expected';

/**
 * Without `done`, gives what is already certain to differ. A conditional or deferred change is judged after the
 * apply, by what was done; for a conditional one the action that the plan showed is right too.
 */
export function mismatches(
  { plan }: Planned,
  { expect, location, excused }: Expected,
  done?: ApplySummary['done'],
): Finding[] {
  const planned = new Map(plan.changes.map((change) => [change.address, change]));
  const taken = new Map(done?.map(({ address, action }) => [address, action]));
  const longestFirst = expect.toSorted(
    (left, right) => formatAddress(right.address).length - formatAddress(left.address).length,
  );
  const unmet = new Set(expect);
  const findings: Finding[] = [];
  for (const address of new Set([...planned.keys(), ...taken.keys()])) {
    const change = planned.get(address);
    const wanted = longestFirst.find((each) => covers(each.address, parseAddress(address)));
    const action = change && !change.conditional ? change.action : taken.get(address);
    if (wanted && (!done || action || wanted.action === change?.action)) unmet.delete(wanted);
    if (!action || action === wanted?.action) continue;
    if (wanted ? wanted.action === change?.action : action === 'record' || excused.has(address)) continue;
    findings.push(unexpected(address, action, change, wanted, location));
  }
  if (!done && plan.deferred.length > 0) return findings;
  return [...findings, ...Array.from(unmet, missing)];
}

function unexpected(
  address: string,
  action: Action,
  change: Change | undefined,
  wanted: Expectation | undefined,
  step: Location,
): Finding {
  const why = change?.reasons.length ? ` (${change.reasons.join('; ')})` : '';
  const isNeedless = action === 'replace' && wanted?.action === 'update';
  return {
    check,
    message: `Expected ${wanted?.action ?? 'no change'} for ${address}, but the action is ${action}${why}.`,
    hint: isNeedless
      ? 'To change it in place, give it "update" or "idempotent: true", and keep the value out of "triggers".'
      : `If that is right, write "${address}: ${action}" under "expect".`,
    location: wanted?.location ?? step,
  };
}

function missing({ address, action, location }: Expectation): Finding {
  return {
    check,
    message: `Expected ${action} for ${formatAddress(address)}, but it does not change.`,
    hint: 'Check that the value is one of its inputs. For drift, check that read writes it to descriptor 3, and that the resource has "update" or "idempotent: true".',
    location,
  };
}

/** What is wrong with the plan that follows an apply. Only the causes are given, and not the changes that follow from them. */
export function unsettled({ plan, instances }: Planned): Finding[] {
  const drifted = [...instances].flatMap(([address, { decision }]) =>
    decision.drift ? unstableRead(address, decision.drift) : [],
  );
  if (drifted.length > 0) return drifted;
  const certain = plan.changes.filter(({ conditional }) => !conditional);
  const changes = certain.length > 0 ? certain : plan.changes;
  if (changes.length > 0) {
    return changes.map(({ address, action, reasons }) =>
      notSettled(address, `${action} for ${address} (${reasons.join('; ')})`),
    );
  }
  return [
    ...plan.deferred.map(({ address, reason }) => notSettled(address, `${address} as deferred (${reason})`)),
    ...plan.outputs.flatMap(({ name, changed }) =>
      changed ? notSettled(undefined, `a change to the output "${name}"`) : [],
    ),
  ];
}
