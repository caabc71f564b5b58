import { join } from 'node:path';
import { diagnosticsOf } from '../../model/diagnostic.ts';
import { readSourceFile } from '../../platform/files.ts';
import { type OrRefusal, refuse, unwrap } from '../diagnostics/refusal.ts';
import { parseTemplateFile } from '../hcl/parse.ts';
import type { Expr } from '../hcl/syntax.ts';
import { TEMPLATES_FOLDER, uniqueName } from '../output-names.ts';

/**
 * The files of `templatefile` calls. Parsing is asynchronous and converting is not, so a template that one pass asks
 * for is loaded afterwards, and the pass is repeated.
 */
export class Templates {
  /** Converted texts, by their path in the output folder. */
  readonly written = new Map<string, string>();
  private readonly wanted = new Set<string>();
  private readonly loaded = new Map<string, OrRefusal<Expr>>();
  private readonly outDir: string;

  constructor(outDir: string) {
    this.outDir = outDir;
  }

  /** Throws a refusal if the template is not loaded or not valid. */
  parsed(path: string): Expr {
    const result = this.loaded.get(path);
    if (!result) this.wanted.add(path);
    return unwrap(result ?? refuse('its template is not loaded'));
  }

  /** Gives the absolute path that the converted text will have. */
  add(name: string, text: string): string {
    // The extension keeps it from ever taking the place of one of Terraform's.
    const pathOf = (stem: string): string => `${TEMPLATES_FOLDER}/${stem}.shellform`;
    const path = pathOf(
      uniqueName(name.replace(/\..*/, ''), (stem) => (this.written.get(pathOf(stem)) ?? text) !== text),
    );
    this.written.set(path, text);
    return join(this.outDir, path);
  }

  /** Loads the templates that the last pass lacked. False if there were none. */
  async loadWanted(cwd: string): Promise<boolean> {
    const paths = [...this.wanted];
    this.wanted.clear();
    for (const path of paths) {
      try {
        this.loaded.set(path, { value: await parseTemplateFile(readSourceFile(path, cwd)) });
      } catch (error) {
        const [problem] = diagnosticsOf(error);
        const message = `its template cannot be read (${problem?.message.replace(/\.$/, '')})`;
        this.loaded.set(path, { refusal: { ...problem, message } });
      }
    }
    return paths.length > 0;
  }
}
