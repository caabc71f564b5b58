import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { cleanEnvironment, removeFolder } from '../project.ts';
import { freePort, requireProgram, startServer } from './server.ts';

const flags = (settings) => Object.entries(settings).map(([name, value]) => `--${name}=${value}`);

/**
 * Starts an empty cluster on loopback. It has no nodes, so no pod ever runs. `env` points kubectl at it alone.
 * The context `admin` is current and may do anything; `guest` may do nothing; `down` leads to a closed port.
 */
export async function startKubernetes() {
  const [etcd, apiserver, manager, kubectlPath] = [
    requireProgram('etcd', 'etcd'),
    requireProgram('kube-apiserver', 'kubernetes-server'),
    requireProgram('kube-controller-manager', 'kubernetes-server'),
    requireProgram('kubectl', 'kubernetes-client'),
  ];
  const dir = mkdtempSync(join(tmpdir(), 'shellform-kubernetes-'));
  const file = (name, content) => {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const [clientPort, peerPort, port] = await Promise.all([freePort(), freePort(), freePort()]);
  const [store, peer] = [`http://127.0.0.1:${clientPort}`, `http://127.0.0.1:${peerPort}`];
  const tokens = { admin: randomUUID(), guest: randomUUID() };
  const authority = join(dir, 'certs', 'apiserver.crt');
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name: 'test', cluster: { server: `https://127.0.0.1:${port}`, 'certificate-authority': authority } },
      {
        name: 'down',
        cluster: { server: `https://127.0.0.1:${await freePort()}`, 'certificate-authority': authority },
      },
    ],
    users: Object.entries(tokens).map(([name, token]) => ({ name, user: { token } })),
    contexts: [
      { name: 'admin', context: { cluster: 'test', user: 'admin' } },
      { name: 'guest', context: { cluster: 'test', user: 'guest' } },
      { name: 'down', context: { cluster: 'down', user: 'admin' } },
    ],
    'current-context': 'admin',
  };
  const env = { KUBECONFIG: file('kubeconfig', JSON.stringify(config)), KUBECACHEDIR: join(dir, 'cache') };
  const kubectl = async (args, input?) => {
    const options = { env: { ...cleanEnvironment, ...env }, extendEnv: false, input: input ?? '' };
    return (await execa(kubectlPath, args, options)).stdout;
  };

  const servers = [];
  const stop = async () => {
    await Promise.all(servers.map((server) => server.stop()));
    await removeFolder(dir);
  };
  const start = async (program, settings, ready) => {
    servers.push(await startServer(program, flags(settings), { ready }));
  };
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = file('key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const etcdSettings = {
    'data-dir': join(dir, 'etcd'),
    'listen-client-urls': store,
    'advertise-client-urls': store,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    'unsafe-no-fsync': true,
  };
  const apiserverSettings = {
    'etcd-servers': store,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'cert-dir': join(dir, 'certs'),
    'token-auth-file': file('tokens', `${tokens.admin},admin,admin,system:masters\n${tokens.guest},guest,guest\n`),
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '10.0.0.0/24',
    'service-account-issuer': `https://127.0.0.1:${port}`,
    'service-account-key-file': key,
    'service-account-signing-key-file': key,
  };
  const managerSettings = {
    kubeconfig: env.KUBECONFIG,
    'secure-port': 0,
    'leader-elect': false,
    'kube-api-qps': 500,
    'kube-api-burst': 500,
    'flex-volume-plugin-dir': join(dir, 'plugins'),
    'service-account-private-key-file': key,
    controllers: [
      ...['namespace', 'garbagecollector', 'serviceaccount', 'serviceaccount-token', 'clusterrole-aggregation'],
      ...['deployment', 'replicaset', 'job', 'ttl-after-finished'],
    ].join(),
  };
  try {
    await start(etcd, etcdSettings, async () => (await fetch(`${store}/health`)).ok);
    await start(apiserver, apiserverSettings, () => kubectl(['get', '--raw=/readyz']));
    await start(manager, managerSettings, () => kubectl(['get', 'serviceaccount', 'default']));
  } catch (error) {
    await stop();
    throw error;
  }
  return { env, config, kubectl, stop };
}
