// Explains why ssh could not reach a shell on a host.
import { UserError } from '../../../model/diagnostic.ts';
import { formatDuration } from '../../../model/util/duration.ts';

interface LoginCause {
  readonly pattern?: RegExp;
  readonly hint: string;
  /** Set for the causes that callers tell apart. */
  readonly kind?: 'changed-key' | 'unknown-key' | 'denied' | 'silent';
  /** How long it is worth trying again, from the first attempt. */
  readonly retryForMs?: number;
  /** Worth trying again only if an earlier attempt found the host still booting. */
  readonly onlyWhileBooting?: true;
}

/** No shell answered, so nothing of the job was sent. */
export class LoginError extends UserError {
  /** What went wrong, mostly in ssh's own words. */
  readonly reason: string;
  override readonly cause: LoginCause;
  readonly stderr: string;

  constructor(host: string, reason: string, cause: LoginCause, stderr = '') {
    super({ message: `cannot connect to ${host}: ${reason}`, hint: cause.hint });
    this.reason = reason;
    this.cause = cause;
    this.stderr = stderr;
  }
}

const BOOT_MS = 120_000;

// The first match counts: a jump host's refusal is followed by "Connection closed".
const CAUSES: readonly LoginCause[] = [
  { pattern: /ssh: (command )?not found/, hint: 'Install the OpenSSH client.' },
  {
    kind: 'changed-key',
    pattern: /HOST IDENTIFICATION HAS CHANGED/,
    hint: 'Its host key has changed. If the host was rebuilt, remove the old key with `ssh-keygen -R HOST`.',
  },
  {
    kind: 'unknown-key',
    pattern: /Host key verification failed/,
    hint: 'Its host key is not known. Add it to known_hosts, or for a new host set `options: {StrictHostKeyChecking: accept-new}`.',
  },
  {
    kind: 'denied',
    pattern: /Permission denied \(|Too many authentication failures/,
    hint: 'Check `user` and `identity_file` or `private_key`. ssh cannot ask for a password or passphrase here: use `ssh-add` first.',
    // A new host's sshd is often up before its keys are installed.
    retryForMs: BOOT_MS,
    onlyWhileBooting: true,
  },
  {
    pattern: /port forwarding failed|Could not request local forwarding/,
    hint: 'Its port is probably in use. Free it, or take the forward out of `options`.',
  },
  {
    pattern: /Could not resolve hostname|Name or service not known/,
    hint: 'Check the spelling of `host` and `jump`.',
    retryForMs: 15_000,
  },
  {
    pattern:
      /Connection (refused|reset|closed)|closed by|timed out|No route|unreachable|is down|_exchange_|Broken pipe|not responding|is booting/i,
    hint: 'Check that the host is up, and that `host` and `port` are right.',
    retryForMs: BOOT_MS,
  },
];

const OTHER: LoginCause = {
  hint: 'Check that `ssh HOST sh -c true` works, with the same settings and without a prompt.',
};

/** ssh exited before a shell answered. */
export function failedLogin(host: string, stderr: string): LoginError {
  const cause = CAUSES.find(({ pattern }) => pattern?.test(stderr)) ?? OTHER;
  const lines = stderr.trim().split(/\r?\n/);
  const line = lines.find((each) => cause.pattern?.test(each)) ?? lines.slice(-3).join(' ');
  // ssh frames its gravest warnings in @ signs.
  return new LoginError(
    host,
    line.replace(/^[@ ]+|[@ ]+$/g, '') || 'ssh ended without starting a shell',
    cause,
    stderr,
  );
}

/** ssh still runs, but no shell has answered in time. */
export function silentLogin(host: string, stderr: string, waitedMs: number): LoginError {
  const lastLine = stderr.trim().split(/\r?\n/).at(-1);
  const printed = lastLine ? ` (it printed "${lastLine.slice(-200)}")` : '';
  return new LoginError(host, `the login did not start sh within ${formatDuration(waitedMs)}${printed}`, {
    kind: 'silent',
    hint:
      'A start-up file such as ~/.bashrc probably starts another shell (`exec fish`) or waits for input. ' +
      'Let it do so only in an interactive shell. `ssh HOST echo ok` must print ok without a prompt.',
  });
}
