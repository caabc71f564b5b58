import { expect, test } from 'vitest';
import { turnsOf } from '../../src/kubernetes/order.ts';

const WEBHOOK = 'ValidatingWebhookConfiguration.admissionregistration.k8s.io';
const KINDS = {
  ns: { type: 'Namespace', stage: 'foundation' },
  account: { type: 'ServiceAccount', stage: 'object' },
  secret: { type: 'Secret', stage: 'object' },
  quota: { type: 'ResourceQuota', stage: 'object' },
  foreign: { type: 'Certificate.example.com', stage: 'object', isBuiltIn: false },
  web: { type: 'Deployment.apps', stage: 'workload' },
  job: { type: 'Job.batch', stage: 'workload' },
  hook: { type: WEBHOOK, stage: 'extension', isServedHere: true },
  outside: { type: WEBHOOK, stage: 'extension' },
  custom: { type: 'Widget.example.com', stage: 'extension', isBuiltIn: false },
};

const turns = (documents) => [
  ...turnsOf(documents.split(' ').map((name, position) => ({ name, position, isBuiltIn: true, ...KINDS[name] }))),
];

test.each([
  ['secret account secret account', 'account account | secret secret'],
  ['custom web secret ns', 'ns | secret | web | custom'],
  ['secret quota secret', 'secret | quota | secret'],
  ['foreign foreign web', 'foreign | foreign | web'],
  ['web foreign secret job', 'secret | web | foreign | job'],
  ['outside web', 'outside | web'],
  ['hook secret web', 'secret | web | hook'],
  ['hook job web', 'web | hook | job'],
  ['job hook job', 'job | hook | job'],
  ['web job hook custom', 'web job | hook | custom'],
])('the documents %s go in the steps %s', (documents, steps) => {
  const all = turns(documents);
  const numbers = [...new Set(all.map(([, { step }]) => step))].sort((left, right) => left - right);
  const namesIn = (number) => all.flatMap(([{ name }, { step }]) => (step === number ? name : [])).join(' ');
  expect(numbers.map(namesIn).join(' | ')).toBe(steps);
});

test('a late webhook waits for rollouts but not for Jobs, and a custom resource for both', () => {
  const { web, job, hook, custom, foreign } = Object.fromEntries(
    turns('web job foreign hook custom').map(([{ name }, turn]) => [name, turn]),
  );
  const waitsFor = ({ step }) => [web, job].map(({ readyBy }) => readyBy <= step);
  expect([foreign, hook, custom].map(waitsFor)).toEqual([
    [false, false],
    [true, false],
    [true, true],
  ]);
});
