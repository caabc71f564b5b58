import { type Diagnostic, diagnosticsOf, type Location, lineAndColumn } from '../model/diagnostic.ts';
import { compareText } from '../model/util/dict.ts';
import { UNKNOWN, type Unknown } from '../model/value.ts';

/** Adds what `action` throws to `problems`, at `location` unless it has a place of its own. */
export function collectProblems<T>(
  problems: Diagnostic[],
  location: Location | undefined,
  action: () => T,
): T | undefined {
  try {
    return action();
  } catch (error) {
    for (const problem of diagnosticsOf(error)) problems.push({ ...problem, location: problem.location ?? location });
    return undefined;
  }
}

/** Undefined after an expected failure. A bug is thrown on. */
export function unlessFailed<T>(action: () => T): T | undefined {
  return collectProblems([], undefined, action);
}

/** Adds what `read` throws to `problems`. Its value then counts as unknown, so that nothing reports it again. */
export function unknownIfWrong<T>(problems: Diagnostic[], read: () => T): T | Unknown {
  try {
    return read();
  } catch (error) {
    problems.push(...diagnosticsOf(error));
    return UNKNOWN;
  }
}

/** Moves the file and line into the message. A location would print the line, which may hold a secret. */
export function withoutSource({ message, hint, location }: Diagnostic): Diagnostic {
  return { message: location ? `${location.file.name}:${lineAndColumn(location).line}: ${message}` : message, hint };
}

/** Sorts by file and position, and drops the repeats that anchors and `defaults` cause. */
export function sortProblems(problems: readonly Diagnostic[]): Diagnostic[] {
  const idOf = ({ location, message }: Diagnostic): string => `${location?.file.name}:${location?.start}:${message}`;
  return [...new Map(problems.map((problem) => [idOf(problem), problem])).values()].sort(
    ({ location: left }, { location: right }) =>
      compareText(left?.file.name ?? '', right?.file.name ?? '') || (left?.start ?? 0) - (right?.start ?? 0),
  );
}
