import type { Diagnostic } from '../../../model/diagnostic.ts';

/** Why ssh could not reach a shell on a host. */
export interface Failure {
  readonly problem: Diagnostic;
  /** How long it is worth trying again, from the first attempt. */
  readonly patienceMs: number;
  /** It is worth waiting out only on a host that was seen to be booting. */
  readonly onlyAfterBoot: boolean;
}

const BOOT_MS = 120_000;

// The first match counts: a jump host's refusal is followed by "Connection closed".
const CAUSES = [
  { pattern: /ssh: (command )?not found/, hint: 'Install the OpenSSH client.' },
  {
    pattern: /HOST IDENTIFICATION HAS CHANGED/,
    hint: 'Its host key has changed. If the host was rebuilt, remove the old key with `ssh-keygen -R HOST`.',
  },
  {
    pattern: /Host key verification failed/,
    hint: 'Its host key is not known. Add it to known_hosts, or for a new host set `options: {StrictHostKeyChecking: accept-new}`.',
  },
  {
    pattern: /Permission denied \(|Too many authentication failures/,
    hint: 'Check `user` and `identity_file`. ssh cannot ask for a password or passphrase here: use `ssh-add` first.',
    // A new host's sshd is often up before its keys are installed.
    patienceMs: BOOT_MS,
    onlyAfterBoot: true,
  },
  {
    pattern: /Could not resolve hostname|Name or service not known/,
    hint: 'Check the spelling of `host` and `jump`.',
    patienceMs: 15_000,
  },
  {
    pattern:
      /Connection (refused|reset|closed)|closed by|timed out|No route|unreachable|is down|_exchange_|Broken pipe|not responding|is booting/i,
    hint: 'Check that the host is up, and that `host` and `port` are right.',
    patienceMs: BOOT_MS,
  },
];

export function failureOf(host: string, stderr: string): Failure {
  const cause = CAUSES.find(({ pattern }) => pattern.test(stderr));
  const lines = stderr.trim().split(/\r?\n/);
  const telling = lines.find((line) => cause?.pattern.test(line)) ?? lines.slice(-3).join(' ');
  // ssh frames its gravest warnings in @ signs.
  const said = telling.replace(/^[@ ]+|[@ ]+$/g, '');
  return {
    problem: {
      message: `cannot connect to ${host}: ${said || 'ssh ended without starting a shell'}`,
      hint: cause?.hint ?? 'Check that `ssh HOST sh -c true` works, with the same settings and without a prompt.',
    },
    patienceMs: cause?.patienceMs ?? 0,
    onlyAfterBoot: cause?.onlyAfterBoot ?? false,
  };
}
