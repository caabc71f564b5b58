declare module 'pgpass' {
  /** Looks a server up in PGPASSFILE or ~/.pgpass. */
  export default function pgpass(
    server: { host: string; port: number; user: string; database: string },
    done: (password: string | undefined) => void,
  ): void;
}
