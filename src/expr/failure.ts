import { type Diagnostic, type Location, UserError } from '../model/diagnostic.ts';

/** Offsets in the source of one expression. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export type Locate = (start: number, end: number) => Location;

/**
 * A fault in an expression, which becomes a UserError once its place in a file is known.
 * It is no Error, since `try` may catch a million of them and a stack trace is slow to make.
 */
export class Failure {
  readonly message: string;
  readonly hint: string | undefined;
  /** The rest of a message that is costly to write, so is written only if it is shown. */
  elaborate: (() => { more: string; hint: string }) | undefined;
  span: Span | undefined;
  /** Set if the fault lies in a text that the expression read, such as a template. */
  inner: Location | undefined;
  /** A limit or an unreadable file, which `try` must not hide. */
  fatal = false;
  /** That it happened tells something of a sensitive value. */
  sensitive = false;

  constructor(message: string, hint?: string, span?: Span) {
    this.message = message;
    this.hint = hint;
    this.span = span;
  }

  diagnostic(location: Location): Diagnostic {
    const { inner } = this;
    const { more, hint } = this.elaborate?.() ?? { more: undefined, hint: this.hint };
    const message = more ? `${this.message} ${more}` : this.message;
    if (!inner) return { message, hint, location };
    return { message, hint, location: inner, related: [{ message: 'It is used here.', location }] };
  }
}

export function fatal(message: string, hint?: string): Failure {
  return Object.assign(new Failure(message, hint), { fatal: true });
}

export function failureAt(inner: Location | undefined, message: string, hint?: string): Failure {
  return Object.assign(new Failure(message, hint), { inner });
}

/** Gives the failure rather than throw it, unless it is fatal. */
export function attempt<T>(work: () => T): T | Failure {
  try {
    return work();
  } catch (error) {
    if (error instanceof Failure && !error.fatal) return error;
    throw error;
  }
}

/** Runs `work` on the expression that lies at `span`, and locates its failure. */
export function located<T>(span: Span, locate: Locate, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new UserError(error.diagnostic(locateWithin(span, error.span, locate)));
  }
}

export function locateWithin(outer: Span, inner: Span | undefined, locate: Locate): Location {
  return inner ? locate(outer.start + inner.start, outer.start + inner.end) : locate(outer.start, outer.end);
}
