import { stringifyJson } from '../../model/util/json.ts';
import type { MaskedPlan, MaskedSummary } from '../../redaction/plan.ts';
import type { Excerpt, Problem } from '../../redaction/problem.ts';
import { printable } from '../printable.ts';

// These shapes are a contract: docs/output.md describes them. A property that is undefined is left out.

export const FORMAT_VERSION = 1;

/** JSON that neither a terminal nor a CI runner can take for a command. */
export function jsonText(data: unknown, indent = 0): string {
  return `${printable(stringifyJson(data, indent)).replaceAll('##[', '##\\u005b')}\n`;
}

export const NO_PLAN = { changes: [], deferred: [], may_delete: [], notices: [], outputs: {} };

export function planJson(plan: MaskedPlan): object {
  return {
    state: plan.state,
    stage: plan.stage,
    changes: plan.changes.map(({ address, action, conditional, reasons, instance, movedFrom, drift }) => {
      const { before = null, after = null } = instance.sides('view');
      return { address, action, conditional, reasons, before, after, moved_from: movedFrom, drift: drift?.sides() };
    }),
    deferred: plan.deferred.map((deferral) => deferral.address),
    may_delete: plan.deferred.flatMap((deferral) => deferral.recorded),
    notices: plan.notices.map(({ address, message }) => ({ address, message })),
    outputs: Object.fromEntries(
      plan.outputs.flatMap(({ name, value }) => {
        const { after } = value.sides();
        return after === undefined ? [] : [[name, after]];
      }),
    ),
  };
}

export function summaryJson(summary: MaskedSummary): object {
  return {
    done: summary.done.map(({ address, action }) => ({ address, action })),
    failures: summary.failures.map(problemJson),
    skipped: summary.skipped.map(({ address, reason }) => ({ address, reason })),
    unneeded: summary.unneeded,
    outputs: summary.outputs,
    interrupted: summary.interrupted,
    elapsed_ms: Math.round(summary.elapsedMs),
  };
}

export function problemJson({ code, message, hint, address, excerpt, related, log }: Problem): object {
  const places = related.map((place) => ({ message: place.message, location: locationJson(place.excerpt) }));
  const where = {
    address,
    location: excerpt && locationJson(excerpt),
    related: places.length > 0 ? places : undefined,
  };
  return { code, message, hint, ...where, log: log?.lines, log_file: log?.file };
}

function locationJson({ file, line, column }: Excerpt): object {
  return { file, line, column };
}
