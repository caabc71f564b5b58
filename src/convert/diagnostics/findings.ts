import type { Diagnostic } from '../../model/diagnostic.ts';

/** The problems and warnings of a conversion. Each is kept once, even if its module is called twice. */
export class ConversionFindings {
  /** Each makes the conversion incomplete. */
  readonly problems: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  /** Facts about the spec that need no action. */
  readonly remarks = new Set<string>();
  /** The addresses of what was never meant to move, such as other providers' resources. */
  readonly remaining = new Set<string>();
  private readonly seen = new Set<string>();

  problem(diagnostic: Diagnostic): void {
    if (this.isNew(diagnostic)) this.problems.push(diagnostic);
  }

  warn(diagnostic: Diagnostic): void {
    if (this.isNew(diagnostic)) this.warnings.push(diagnostic);
  }

  remark(text: string): void {
    this.remarks.add(text);
  }

  include({ problems, warnings, remarks }: ConversionFindings): void {
    for (const remark of remarks) this.remark(remark);
    for (const problem of problems) this.problem(problem);
    for (const warning of warnings) this.warn(warning);
  }

  private isNew({ message, location }: Diagnostic): boolean {
    const key = `${location?.file.name}:${location?.start}:${message}`;
    return this.seen.size < this.seen.add(key).size;
  }
}
