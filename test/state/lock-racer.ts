// A run in a process of its own. For each line on its input it tries the lock and prints how that went.
import { createInterface } from 'node:readline';
import { parseLocation } from '../../src/state/location.ts';
import { openState } from '../../src/state/open.ts';

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => console.log(signal));

let session: Awaited<ReturnType<typeof openState>> | undefined;
const commands = {
  async lock() {
    session = await openState(parseLocation('state.json', process.cwd()), {
      access: 'write',
      operation: 'apply',
      lockTimeoutMs: 0,
      passphrase: undefined,
      environment: {},
      rescueDir: process.cwd(),
      signal: new AbortController().signal,
      emit: () => undefined,
    });
  },
  commit: () => session.commit([]),
  close: () => session.close(),
  async churn() {
    console.log('ok');
    for (;;)
      await commands
        .lock()
        .then(commands.commit)
        .then(commands.close)
        .catch(() => undefined);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  console.log(
    await commands[line]().then(
      () => 'ok',
      (error) => error.message,
    ),
  );
}
