import { stringifyJson } from '../model/json.ts';
import type { ApplySummary, Plan } from '../model/plan.ts';
import { printable } from './printable.ts';
import type { Problem } from './problem.ts';
import type { Redactor } from './redact.ts';
import type { Excerpt } from './source-line.ts';

// These shapes are a contract: docs/output.md describes them. A property that is undefined is left out.

export const FORMAT_VERSION = 1;

/** JSON that neither a terminal nor a CI runner can take for a command. */
export function jsonText(data: unknown, indent = 0): string {
  return `${printable(stringifyJson(data, indent)).replaceAll('##[', '##\\u005b')}\n`;
}

export const NO_PLAN = { changes: [], deferred: [], notices: [], outputs: {} };

export function planJson(plan: Plan, redactor: Redactor): object {
  return {
    changes: plan.changes.map(({ address, action, conditional, reasons, before, after, movedFrom, drift }) => ({
      address,
      action,
      conditional,
      reasons,
      before: before && redactor.view(before),
      after: after && redactor.view(after),
      moved_from: movedFrom,
      drift: drift && { before: redactor.value(drift.before), after: redactor.value(drift.after) },
    })),
    deferred: plan.deferred.map((deferral) => deferral.address),
    notices: plan.notices.map(({ address, message }) => ({ address, message: redactor.text(message) })),
    outputs: redactor.named(
      new Map(plan.outputs.flatMap(({ name, after }) => (after === undefined ? [] : [[name, after] as const]))),
    ),
  };
}

export function summaryJson(summary: ApplySummary, failures: readonly Problem[], redactor: Redactor): object {
  return {
    done: summary.done.map(({ address, action }) => ({ address, action })),
    failures: failures.map(problemJson),
    skipped: summary.skipped.map(({ address, reason }) => ({ address, reason })),
    unneeded: summary.unneeded,
    outputs: redactor.named(summary.outputs),
    interrupted: summary.interrupted,
    elapsed_ms: Math.round(summary.elapsedMs),
  };
}

export function problemJson({ code, message, hint, address, excerpt, related, log }: Problem): object {
  return {
    code,
    message,
    hint,
    address,
    location: excerpt && locationJson(excerpt),
    related:
      related.length > 0
        ? related.map((place) => ({ message: place.message, location: locationJson(place.excerpt) }))
        : undefined,
    log: log?.lines,
    log_file: log?.file,
  };
}

function locationJson({ file, line, column }: Excerpt): object {
  return { file, line, column };
}
