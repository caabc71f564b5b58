import { asRecordedGuard, type GuardedChange, guardErrors, guardedChanges } from '../../decide/guards/guard.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Guard } from '../../model/guard.ts';
import { sameJson } from '../../model/util/json.ts';
import { holdsUnknown } from '../../model/value.ts';
import { modulesIn } from '../../spec/declarations.ts';
import { evaluateTerm } from '../../spec/evaluate/terms.ts';
import { FieldValue } from '../../spec/fields/field-value.ts';
import { interpretGuard } from '../../spec/fields/guard.ts';
import type { Configuration } from '../configuration/configuration.ts';
import type { Run } from '../run.ts';
import { scopeBeforeWalk } from '../walk/frame.ts';
import type { Planned, PlanOptions } from './planned.ts';

/** The guards of the spec and of the request, whether or not `--override-guard` lifts them. */
export function guardsOf({ configuration, state }: Run, { guard, overrideGuard }: PlanOptions): Guard[] {
  const recorded = configuration.isSpecless && state.current.header?.guard;
  const own = recorded
    ? [{ maxDeletes: recorded.max_deletes, allow: recorded.allow, isRecorded: true }]
    : declaredGuards(configuration, overrideGuard);
  return guard ? [...own, guard] : own;
}

/** Keeps the spec's guards in the state, so that a destroy from another folder does not get round them. */
export async function recordGuards({ configuration, state }: Run): Promise<void> {
  const { header } = state.current;
  const guard = asRecordedGuard(declaredGuards(configuration));
  if (!sameJson(guard, header?.guard)) await state.commit([{ header: { ...header, guard } }]);
}

function declaredGuards(configuration: Configuration, overrideGuard = false): Guard[] {
  const { spec, environment, isDisposable } = configuration;
  const terms = isDisposable ? [] : [spec.root.guard, spec.stages?.get(environment.stage ?? '')?.guard];
  return terms.flatMap((term) => {
    if (!term) return [];
    const value = evaluateTerm(term, scopeBeforeWalk(configuration));
    const field = new FieldValue('guard', value, term, { dir: '.', prefix: '' });
    if (!holdsUnknown(value)) return interpretGuard(field);
    // Only a destroy gets this far without all of its vars.
    return overrideGuard ? [] : field.fail('uses a var that has no value', 'Give the var, or pass --override-guard.');
  });
}

/** What the plan is sure to do. The apply checks the rest when it becomes certain. */
export function certainChanges({ plan, instances }: Pick<Planned, 'plan' | 'instances'>): GuardedChange[] {
  return plan.changes.flatMap(({ address, action, conditional }) =>
    conditional ? [] : guardedChanges(address, { action, adopts: instances.get(address)?.decision.adopts }),
  );
}

/** Holds the plan to these guards too: now for its certain changes, and during the apply for the others. */
export function withGuards(planned: Planned, guards: readonly Guard[], override = false): Planned {
  if (guards.length === 0) return planned;
  const { plan } = planned;
  const errors = guardErrors(guards, certainChanges(planned));
  if (override) return { ...planned, plan: { ...plan, warnings: [...plan.warnings, ...errors.map(asLifted)] } };
  return { ...planned, guards: [...planned.guards, ...guards], plan: { ...plan, errors: [...plan.errors, ...errors] } };
}

function asLifted({ message, location }: Diagnostic): Diagnostic {
  return { message, hint: '--override-guard lets this through.', location };
}

/** A spec may serve as a module too, but its guard would then have to count the changes of others. */
export function moduleGuardWarnings({ spec, isDisposable }: Configuration): Diagnostic[] {
  const called = isDisposable ? [] : modulesIn(spec.root).slice(1);
  const [message, hint] = ['"guard" has no effect in a module.', 'Put it in the root spec.'];
  return called.flatMap(({ guard }) => (guard ? { message, hint, location: guard.location } : []));
}
