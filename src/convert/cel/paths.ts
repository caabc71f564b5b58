import { isAbsolute, join, relative, resolve } from 'node:path';
import { decodeText } from '../../model/util/text.ts';
import { kindOfPath, readBytesIfPresent } from '../../platform/files.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { call, choose, constant, fixedText, method, named, resolved, valueToday } from './build.ts';
import { concatenate, partsOf } from './coerce.ts';
import type { Templates } from './templates.ts';
import { BOOL, type Cel, STRING } from './types.ts';

export const OTHER_HASH_HINT = 'Use sha256 or filesha256. Only in a trigger does any hash of any file convert.';

const HOME = named('env.HOME', STRING);

export function startsWith(text: Cel, prefix: string): Cel {
  return method(text, 'startsWith', BOOL, constant(prefix));
}

/** For a path that starts with `~`. */
export function expandHome(path: Cel): Cel {
  const fixed = fixedText(path);
  return concatenate([HOME, fixed ? constant(fixed.slice(1)) : method(path, 'substring', STRING, constant(1))]);
}

/** Terraform's paths start at its root folder, and a spec's at its own. Both folders are absolute. */
export class PathTranslator {
  private readonly terraformDir: string;
  private readonly specDir: string;
  readonly templates: Templates;

  constructor(terraformDir: string, specDir: string, templates: Templates) {
    this.terraformDir = terraformDir;
    this.specDir = specDir;
    this.templates = templates;
  }

  absolute(path: string): string {
    return resolve(this.terraformDir, path);
  }

  /** The same path as the spec must write it. `home` gives what stands for a path under `~`. */
  locate(path: Cel, home = expandHome): Cel {
    const fixed = fixedText(path);
    const [first = path, ...rest] = resolved(path).parts ?? [];
    const start = fixed ?? fixedText(first);
    if (start?.startsWith('~')) return home(path);
    if (fixed !== undefined) return constant(isAbsolute(fixed) ? fixed : this.fromSpec(this.absolute(fixed)));
    if (start?.startsWith('/') || first === HOME) return path;
    const root = this.fromSpec(this.terraformDir);
    if (start) return root === '.' ? path : concatenate([constant(`${root}/${start.replace(/^\.\//, '')}`), ...rest]);
    const rebased =
      root === '.' ? path : choose(startsWith(path, '/'), path, concatenate([constant(`${root}/`), path]));
    return home(path).code === rebased.code ? path : choose(startsWith(path, '~'), home(path), rebased);
  }

  /** With `exact`, refuses a file that shellform would not read byte for byte. */
  content(path: Cel, exact: boolean): Cel {
    const fixed = fixedText(path);
    // A missing file may be written later. If it is not, the plan says so.
    const bytes = fixed === undefined ? undefined : readBytesIfPresent(this.absolute(fixed));
    const text = bytes && decodeText(bytes);
    if (bytes && (text === undefined || (exact && !bytes.equals(Buffer.from(text))))) {
      const reason = `it needs the exact bytes of ${fixed}, which is binary or has a BOM or CRLF line endings`;
      refuse(reason, undefined, OTHER_HASH_HINT);
    }
    const located = this.locate(path);
    const file =
      bytes && typeof located.constant === 'string' ? { path: located.constant, text: text ?? '' } : undefined;
    return { ...call('file', STRING, located), file, source: path };
  }

  /** What lies at a path, given the values that the vars have now. */
  kindToday(path: Cel): ReturnType<typeof kindOfPath> {
    const parts = partsOf(resolved(path)).map(valueToday);
    return parts.every((part) => typeof part === 'string') ? kindOfPath(this.absolute(parts.join(''))) : undefined;
  }

  fromSpec(absolute: string): string {
    return join(relative(this.specDir, absolute));
  }
}
