import { join, relative } from 'node:path';
import { errorCode, UserError } from '../../model/diagnostic.ts';
import type { Observer } from '../../model/events.ts';
import type { State } from '../../model/record.ts';
import type { Dict } from '../../model/util/dict.ts';
import { kindOfPath, realPath, writeFreshFile } from '../../platform/files.ts';
import { parseLocation } from '../../state/location.ts';
import { openState } from '../../state/open.ts';
import type { StateSession } from '../../state/session.ts';
import { SENSITIVE_VARS_FILE, STATE_FILE } from '../output-names.ts';

export interface DestinationOptions {
  readonly cwd: string;
  readonly force: boolean;
  readonly environment: Dict<string | undefined>;
  readonly observer: Observer;
}

/** The output folder. It is made only when something is written. */
export class Destination {
  /** Without symbolic links, so that paths which climb out of it lead where they should. */
  readonly dir: string;
  private readonly options: DestinationOptions;

  constructor(dir: string, options: DestinationOptions) {
    this.dir = realPath(dir);
    this.options = options;
  }

  shown(path: string): string {
    return relative(this.options.cwd, join(this.dir, path)) || '.';
  }

  /** Writes all the files or, if one would be overwritten without --force, none. */
  write(files: ReadonlyMap<string, string>): void {
    const inTheWay = [...files.keys()].filter((path) => kindOfPath(join(this.dir, path)));
    if (inTheWay.length > 0 && !this.options.force) throw this.wouldOverwrite(inTheWay);
    try {
      for (const [path, text] of files)
        writeFreshFile(join(this.dir, path), text, path === SENSITIVE_VARS_FILE ? 0o600 : 0o666);
    } catch (error) {
      throw new UserError({ message: `Cannot write to ${this.shown('.')} (${errorCode(error)}).` });
    }
  }

  /** Throws unless a state may be written here. */
  async checkState(): Promise<void> {
    if (kindOfPath(this.dir) === 'folder') await this.withState('peek', async () => undefined);
  }

  writeState({ resources, outputs }: State): Promise<void> {
    const records = [...resources].map(([address, record]) => ({ put: address, record }));
    return this.withState('write', (session) => session.commit([...records, { outputs }]));
  }

  private async withState(access: 'peek' | 'write', use: (session: StateSession) => Promise<void>): Promise<void> {
    const { environment, observer, force, cwd } = this.options;
    const session = await openState(parseLocation(join(this.dir, STATE_FILE), cwd, environment), {
      access,
      environment,
      passphrase: environment.SHELLFORM_PASSPHRASE || undefined,
      rescueDir: this.dir,
      operation: 'convert',
      lockTimeoutMs: 0,
      signal: new AbortController().signal,
      emit: (event) => observer.emit(event),
    });
    try {
      if (session.current.resources.size > 0) {
        throw new UserError({
          message: `${this.shown(STATE_FILE)} already holds records, and even --force does not overwrite those.`,
          hint: 'Convert into another folder. If Terraform still manages those objects, you can delete that state first.',
        });
      }
      if (session.exists && !force) throw this.wouldOverwrite([STATE_FILE]);
      await use(session);
    } finally {
      await session.close();
    }
  }

  private wouldOverwrite(paths: readonly string[]): UserError {
    const names = paths.map((path) => this.shown(path)).join(', ');
    const hint = 'Name another folder with --out, or pass --force.';
    return new UserError({ message: `This would overwrite ${names}.`, hint });
  }
}
