// The stored history: one small part with the latest runs, and numbered pages with the older ones.
import { UserError } from '../../model/diagnostic.ts';
import type { PastRun } from '../../model/history.ts';
import { count, fields, listOf, parseIfShaped } from '../../model/util/shape.ts';
import { DamagedError } from '../errors.ts';
import { type Key, sealBytes, unsealBytes } from '../format/encryption.ts';
import { runShape } from '../format/history-shapes.ts';
import { damagedPart, type HistoryPart, type Store } from '../stores/store.ts';

/** The latest part and a page have the same form: a page is what the latest part held when it was full. */
interface Page {
  /** Oldest first. */
  readonly runs: readonly PastRun[];
  /** How many runs there have been, up to the last one here. */
  readonly total: number;
  /** The number of the oldest page that is kept, and the one that the next page gets. */
  readonly first_page: number;
  readonly next_page: number;
}

interface StoredPage extends Page {
  /** What the copy that was read is encrypted with. */
  readonly key: Key | undefined;
  readonly copies: number;
}

const PAGE = fields({ runs: listOf(runShape), total: count, first_page: count, next_page: count });
const EMPTY: Page = { runs: [], total: 0, first_page: 1, next_page: 1 };
const FULL_PAGE_BYTES = 64 * 1024;
const KEPT_RUNS = 200;
const KEPT_MS = 90 * 24 * 3_600_000;
/** More than the one page that is added, so that a backlog shrinks. */
const MOST_PAGES_DROPPED = 2;
/** While the key changes, a part holds a copy under each key. Neither form of copy has an empty line. */
const BETWEEN_COPIES = '\n\n';

/** Adding a run takes the same few reads and writes, however long the history is. */
export class Archive {
  readonly #store: Store;
  /** Hears of a part that had to be passed over. */
  readonly #onProblem: (problem: unknown) => void;
  passphrase: string | undefined;

  constructor(store: Store, passphrase: string | undefined, onProblem: (problem: unknown) => void) {
    this.#store = store;
    this.passphrase = passphrase;
    this.#onProblem = onProblem;
  }

  /** Newest first. It may stop at the first page that reaches back before `since`. A crash can store a run twice. */
  async read(since: string): Promise<PastRun[]> {
    const latest = await this.#read('history');
    if (!latest) return [];
    const pages = [latest.runs.toReversed()];
    for (const part of pagesOf(latest).reverse()) {
      if ((pages.at(-1)?.[0]?.started ?? since) < since) break;
      pages.push((await this.#readOrReport(part))?.runs.toReversed() ?? []);
    }
    return pages.flat();
  }

  /** Takes the place of an unfinished entry for the same run. With `isLast` unset, another will take this one's. */
  async add(run: PastRun, key: Key | undefined, isLast: boolean): Promise<void> {
    const found = await this.#readLatestOrSetAside();
    if (found) await this.#resealPages(found, [key]);
    const before = found ?? EMPTY;
    const earlier = before.runs.find(({ id }) => id === run.id);
    if (earlier && earlier.outcome !== 'unfinished') return;
    const latest = earlier
      ? { ...before, runs: before.runs.map((each) => (each === earlier ? run : each)) }
      : { ...before, runs: [...before.runs, run], total: before.total + 1 };
    const isFull = isLast && JSON.stringify(latest.runs).length > FULL_PAGE_BYTES;
    await this.#write('history', isFull ? await this.#turnPage(latest, key, run.started) : latest, [key]);
  }

  /**
   * Stores every part under each of these keys and no other. A rekey asks for both keys, changes the snapshot's,
   * and then asks for the new one alone, so the history opens with the snapshot's passphrase at every step.
   */
  async reseal(keys: readonly (Key | undefined)[]): Promise<void> {
    const latest = await this.#read('history');
    if (!latest || isSealedWith(latest, keys)) return;
    // The latest part is the first to gain a copy and the last to lose one, so it shows if this was cut short.
    if (keys.length > 1) await this.#write('history', latest, keys);
    await this.#resealPages(latest, keys);
    if (keys.length === 1) await this.#write('history', latest, keys);
  }

  async #resealPages(latest: StoredPage, keys: readonly (Key | undefined)[]): Promise<void> {
    if (isSealedWith(latest, keys)) return;
    for (const part of pagesOf(latest)) {
      const page = await this.#readOrReport(part);
      if (page) await this.#write(part, page, keys);
    }
  }

  /** Stores the runs as a page, drops pages that are no longer due, and gives the new latest part. */
  async #turnPage(full: Page, key: Key | undefined, now: string): Promise<Page> {
    let { first_page: first, next_page: next } = full;
    // A page may be there already, if the latest part was lost or a run died just after writing it.
    while (await this.#store.readHistory(`history-${next}`)) next++;
    await this.#write(`history-${next}`, full, [key]);
    for (; first < Math.min(next, full.first_page + MOST_PAGES_DROPPED); first++) {
      const oldest = await this.#readOrReport(`history-${first}`);
      if (!oldest) continue;
      const isRecent = oldest.runs.some(({ started }) => Date.parse(now) - Date.parse(started) <= KEPT_MS);
      if (isRecent || full.total - oldest.total < KEPT_RUNS) break;
      await this.#store.remove(`history-${first}`);
    }
    return { runs: [], total: full.total, first_page: first, next_page: next + 1 };
  }

  /** Otherwise one damaged part would keep every later run out of the history. */
  async #readLatestOrSetAside(): Promise<StoredPage | undefined> {
    const content = await this.#store.readHistory('history');
    if (!content) return undefined;
    try {
      return await this.#decode('history', content);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const part = damagedPart('history');
      await this.#store.write(part, content);
      const hint = `A new history starts with this run. What was there is kept in ${this.#store.nameOf(part)}.`;
      this.#onProblem(new UserError({ message: error.message, hint }));
      return undefined;
    }
  }

  #readOrReport(part: HistoryPart): Promise<StoredPage | undefined> {
    return this.#read(part).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      this.#onProblem(error);
      return undefined;
    });
  }

  async #read(part: HistoryPart): Promise<StoredPage | undefined> {
    const content = await this.#store.readHistory(part);
    return content && this.#decode(part, content);
  }

  async #decode(part: HistoryPart, content: Buffer): Promise<StoredPage> {
    const name = `The history ${this.#store.nameOf(part)}`;
    const copies = content.toString().trim().split(BETWEEN_COPIES);
    let flaw: unknown;
    for (const copy of copies) {
      try {
        const { plain, key } = await unsealBytes(Buffer.from(copy), this.passphrase, 'history', name);
        const page = parseIfShaped<Page>(plain.toString(), PAGE);
        if (page) return { ...page, key, copies: copies.length };
      } catch (error) {
        flaw = error;
      }
    }
    throw flaw ?? new DamagedError(name, 'it is damaged');
  }

  #write(part: HistoryPart, page: Page, keys: readonly (Key | undefined)[]): Promise<void> {
    const { runs, total, first_page, next_page } = page;
    const plain = Buffer.from(JSON.stringify({ total, first_page, next_page, runs }));
    const copies = keys.map((key) => sealBytes(plain, key, 'history').toString().trimEnd());
    return this.#store.write(part, Buffer.from(`${copies.join(BETWEEN_COPIES)}\n`));
  }
}

function pagesOf({ first_page: first, next_page: next }: Page): HistoryPart[] {
  return Array.from({ length: next - first }, (_, index): HistoryPart => `history-${first + index}`);
}

function isSealedWith(page: StoredPage, keys: readonly (Key | undefined)[]): boolean {
  return page.copies === 1 && keys.every((key) => key?.check === page.key?.check);
}
