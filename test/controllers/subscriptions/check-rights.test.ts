import { expect } from 'chai';
import { CheckRights } from '../../../src/controllers/subscriptions/check-rights.js';
import { allows } from '../../../src/controllers/subscriptions/rules/rights.js';
import { bundle, chain, configMap, validatingWebhook } from '../../olm/support/bundles.js';
import { everything, fineGrained, scoped } from '../../olm/support/scoped.js';
import { inputOf, installed, operatorWith, through, today, withSubscription } from './support.js';

/** A server that grants `rules` in the namespace `team`, and `wide` everywhere. `other` is an authoriser besides RBAC. */
function serverWith({ rules = [], wide = [], live = [], other = undefined }) {
  const request = async ({ body: { spec } }) => ({
    status: spec.resourceAttributes
      ? { allowed: other(spec.resourceAttributes) }
      : { resourceRules: [...wide, ...(spec.namespace === 'team' ? rules : [])], incomplete: Boolean(other) },
  });
  return {
    as: () => ({ request }),
    get: async (kind, { name }) => live.find((each) => kind.matches(each) && each.metadata.name === name),
    discover: async ({ kind }) => ({
      plural: `${kind.toLowerCase()}s`,
      namespaced: !/^Cluster|Definition$|Configuration$/.test(kind),
    }),
  };
}

async function check(operator, server, options = {}) {
  const vertex = new CheckRights(serverWith(server), { globalNamespace: 'olm', ...options });
  const { emitted } = await through(vertex, await inputOf('pack set', operator));
  const [candidate] = emitted.candidates;
  return { ...candidate, message: candidate.refusal?.message };
}

const app = (options = {}, fields = scoped) => operatorWith([bundle('app', '1.0.0', options)], {}, fields);
const rule = (group, resource, ...verbs) => ({ apiGroups: [group], resources: [resource], verbs });
const rbac = 'rbac.authorization.k8s.io';

describe('check rights', () => {
  it('provides the CRDs and user roles that the account may not write, and has the set leave them alone', async () => {
    const { provided, rendered, refusal } = await check(await app({ crd: ['v1'] }), { rules: everything });
    expect(refusal).to.equal(undefined);
    expect(provided.map(({ kind }) => kind).sort()).to.eql([
      ...Array(4).fill('ClusterRole'),
      'CustomResourceDefinition',
    ]);
    const left = rendered.objects.filter(
      ({ metadata }) => metadata.annotations?.['eno.azure.io/disable-reconciliation'],
    );
    expect(left.map(({ metadata }) => metadata.name)).to.eql(provided.map(({ metadata }) => metadata.name));
    expect((await check(await app({ crd: ['v1'] }), { wide: everything })).provided).to.eql([]);
  });

  it('provides nothing from another catalog, for the default account, or once the OperatorGroup has gone', async () => {
    const own = { scope: { targets: ['team'] } };
    const former = await app({ crd: ['v1'] });
    const gone = { ...(await inputOf('pack set', former)), operator: { ...former, groups: [] } };
    const vertex = new CheckRights(serverWith({ rules: everything }), { globalNamespace: 'olm' });
    const messages = [
      (await check(former, { rules: everything }, { globalNamespace: 'elsewhere' })).message,
      (
        await check(
          await app({ crd: ['v1'] }, { ...own, groups: [{ spec: {} }] }),
          { rules: everything },
          { defaultServiceAccount: 'tenant' },
        )
      ).message,
      (await through(vertex, gone)).emitted.candidates[0].refusal.message,
    ];
    for (const message of messages)
      expect(message).to.include('get/create/patch on customresourcedefinitions.apiextensions.k8s.io cluster-wide');
  });

  it('names every missing right at once, and asks again in a while', async () => {
    const operator = await app({ objects: [configMap('settings')], webhooks: [validatingWebhook('app')] });
    const { message, recheckAt } = await check(operator, { rules: fineGrained });
    expect(message)
      .to.include('get/create/patch on configmaps in team')
      .and.include('create/patch on secrets in team')
      .and.include('validatingwebhookconfigurations.admissionregistration.k8s.io cluster-wide')
      .and.match(/either escalate\/bind on roles\S+ in team.*, or .*get on configmaps in team/);
    expect(recheckAt).to.equal(today + 2000);
  });

  it('takes escalate and bind in place of the rights that are granted, and neither alone', async () => {
    const messageWith = async (...verbs) =>
      (await check(await app(), { rules: [...fineGrained, rule(rbac, 'roles', ...verbs)] })).message;
    expect(await messageWith('escalate', 'bind')).to.equal(undefined);
    expect(await messageWith('escalate')).to.include('either bind on roles');
    expect(await messageWith('bind')).to.include('either escalate on roles');
  });

  it("asks for the account's own rights in a target namespace", async () => {
    const operator = await app({}, { ...scoped, scope: { ...scoped.scope, targets: ['shop'] } });
    expect((await check(operator, { rules: everything })).message).to.include(
      `get/create/patch on roles.${rbac} in shop`,
    );
  });

  it('takes the word of an authoriser besides RBAC', async () => {
    expect((await check(await app(), { other: () => true })).message).to.equal(undefined);
    expect((await check(await app(), { other: ({ resource }) => resource !== 'deployments' })).message).to.include(
      'lacks: get/create/patch on deployments.apps in team;',
    );
  });

  it('asks for no right to create what exists', async () => {
    const operator = await app({ objects: [configMap('settings')] });
    const rules = [...fineGrained, rule('', 'configmaps', 'get', 'patch')];
    expect((await check(operator, { rules })).message).to.include('lacks: create on configmaps in team;');
    expect((await check(operator, { rules, live: [configMap('settings')] })).message).to.equal(undefined);
  });

  it('asks a hop for the right to delete what it drops', async () => {
    const first = await installed(
      await operatorWith(chain('app', ['1.0.0', '2.0.0']), { startingCSV: 'app.v1.0.0' }, scoped),
    );
    const rules = [...fineGrained, rule('', 'configmaps', 'get')];
    expect((await check(withSubscription(first, {}), { rules })).message).to.include(
      `lacks: delete on roles.${rbac} in team`,
    );
  });

  it('matches rules as RBAC does', () => {
    const named = { ...rule('', 'secrets', 'get'), resourceNames: ['a'] };
    const urls = { nonResourceURLs: ['/logs/*'], verbs: ['get'] };
    const cases = [
      [named, { verb: 'get', resource: 'secrets', name: 'a' }, true],
      [named, { verb: 'get', resource: 'secrets' }, false],
      [named, { verb: '*', resource: 'secrets', name: 'a' }, false],
      [rule('apps', '*/scale', 'get'), { verb: 'get', group: 'apps', resource: 'deployments/scale' }, true],
      [rule('apps', 'deployments', 'get'), { verb: 'get', group: 'apps', resource: 'deployments/scale' }, false],
      [urls, { verb: 'get', url: '/logs/a' }, true],
      [everything[0], { verb: 'get', url: '/logs/a' }, false],
    ];
    for (const [given, right, expected] of cases)
      expect(allows([given], right), JSON.stringify(right)).to.equal(expected);
  });
});
