import { expect } from 'chai';
import { decideTakeover } from '../../../../src/controllers/subscriptions/takeover/decide.js';
import { validatingWebhook } from '../../../olm/support/bundles.js';
import { csvOf, installOf, runningAt, scope } from './literals.js';

describe('The decision on a takeover', () => {
  const decide = (objects, csvs, options = { scope }) => decideTakeover(installOf(objects, { csvs }), options);
  const both = [csvOf('1.0.0'), csvOf('2.0.0')];

  it('has the version that the Deployments are at, in the middle of an upgrade', () => {
    for (const version of ['1.0.0', '2.0.0'])
      expect(decide(runningAt(version), both).bundle.release).to.include({ package: 'app', version });
  });

  it('has no version, and no refusal, where nothing runs', () => {
    expect(decide(runningAt('1.0.0').slice(1), both)).to.not.have.any.keys('running', 'bundle', 'refusal');
  });

  it('is refused for good without the OperatorGroup', () => {
    const { refusal, catalogMayHelp } = decide(runningAt('1.0.0'), both, { scope: {} });
    expect([refusal.reason, catalogMayHelp]).to.deep.equal(['NoOperatorGroup', undefined]);
  });

  const readPods = [{ serviceAccountName: 'app', rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }];
  for (const [missing, options, targets = scope.targets] of [
    ['rights for the account app in all namespaces', { clusterPermissions: readPods }],
    ['rights for the account app in namespace new', {}, ['team', 'new']],
    ['the webhook check.app.example.com', { webhooks: [validatingWebhook('app')] }],
    ['the CRD things.app.example.com', { crd: ['v1'] }],
  ]) {
    it(`is left to a catalog if only the CSV has ${missing}`, () => {
      const takeover = decide(runningAt('1.0.0'), [csvOf('1.0.0', options)], { scope: { ...scope, targets } });
      expect(takeover.refusal.message).to.include(`has not put in place: ${missing}; subscribe`);
      expect(takeover).to.include({ catalogMayHelp: true }).and.not.have.property('bundle');
    });
  }
});
