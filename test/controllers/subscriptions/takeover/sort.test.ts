import { expect } from 'chai';
import { sortObjects } from '../../../../src/controllers/subscriptions/takeover/sort.js';
import { installOf, labelled, managed, object, owned } from './literals.js';

describe("The fate of one of OLM's objects", () => {
  const planned = ['Role', 'ClusterRole', 'Secret'].map((kind) => ({ kind, name: 'planned' }));
  const plans = [{ status: { plan: planned.map((resource) => ({ resolving: 'app.v1.0.0', resource })) } }];
  const copied = (from, marks = {}) => ({ labels: { ...marks.labels, 'olm.copiedFrom': from } });
  const around = [
    object('Deployment team/app', owned()),
    object('ClusterRoleBinding /app-service-system:auth-delegator', labelled()),
  ];
  const fateOf = (live, others = around) => {
    const sorted = sortObjects(installOf([...others, live], { plans }));
    return Object.keys(sorted).find((fate) => sorted[fate].includes(live));
  };
  const reader = (namespace) => ({ subjects: [{ name: 'app', namespace }] });

  for (const [fate, what, ...literal] of [
    ['shipped', 'a ConfigMap of the bundle', 'ConfigMap team/settings', owned()],
    ['shipped', 'a Role that only the plan names', 'Role team/planned', managed],
    ['shipped', 'a ClusterRole that only the plan names', 'ClusterRole /planned', managed],
    ['generated', 'a Deployment', 'Deployment team/second', owned()],
    ['generated', 'the default account', 'ServiceAccount team/default', owned()],
    ['generated', 'a certificate', 'Secret team/app-service-cert', managed],
    ['replaced', "a certificate's Role", 'Role team/app-service-cert', managed],
    ['replaced', 'a role for permissions', 'ClusterRole /app.v1.0.0-hash', labelled()],
    ['replaced', 'a webhook configuration', 'ValidatingWebhookConfiguration /check-abcde', labelled()],
    ['replaced', 'a copy of the CSV', 'ClusterServiceVersion target/app.v1.0.0', copied('team')],
    ['replaced', 'a copy of a Role', 'Role target/app.v1.0.0-hash', copied('team', labelled('app.v1.0.0', 'target'))],
    ['replaced', 'its binding in kube-system', 'RoleBinding kube-system/app-service-auth-reader', {}, reader('team')],
    [undefined, "another's binding there", 'RoleBinding kube-system/app-service-auth-reader', {}, reader('other')],
    [undefined, 'a pull secret that the plan copied', 'Secret team/planned', managed],
    [undefined, "a user's Role with the certificate's name", 'Role team/app-service-cert'],
    [undefined, "another install's role", 'ClusterRole /app.v1.0.0-hash', labelled('app.v1.0.0', 'other')],
    [undefined, "another install's copy", 'Role team/app.v1.0.0-hash', copied('other', labelled())],
    [undefined, "another operator's Service", 'Service team/metrics', owned('other.v1.0.0')],
  ])
    it(`is ${fate ?? 'to be left alone'} for ${what}`, () => void expect(fateOf(object(...literal))).to.equal(fate));

  it('is to be left alone outside the namespace, unless something there vouches for the install', () => {
    expect(fateOf(object('ClusterRole /planned', managed), [around[0]])).to.equal(undefined);
  });
});
