import { expect } from 'chai';
import { renderBundle } from '../../../src/controllers/subscriptions/index.js';
import { bundle, configMap, crdOf, validatingWebhook } from '../../olm/support/bundles.js';
import { inputOf, operatorWith, through } from './support.js';

describe('render', () => {
  const render = async (options, subscribing = {}, fields = {}) => {
    const operator = await operatorWith([bundle('app', '1.0.0', options)], subscribing, fields);
    return (await through(renderBundle(), await inputOf('render', operator))).emitted.candidates[0];
  };
  const webhookOn = async (...rules) => {
    const { rendered } = await render({ webhooks: [validatingWebhook('app', { rules })] });
    return rendered.objects.find(({ kind }) => kind === 'ValidatingWebhookConfiguration').webhooks[0];
  };

  it("applies the Subscription's config, and marks each Deployment with the version", async () => {
    const { rendered } = await render({}, { config: { nodeSelector: { disk: 'ssd' } } });
    const { metadata, spec } = rendered.objects.find(({ kind }) => kind === 'Deployment');
    expect(spec.template.spec.nodeSelector).to.deep.equal({ disk: 'ssd' });
    expect(metadata.annotations).to.include({ 'weir.dev/installed-version': '1.0.0' });
  });

  it("leaves out the overrides of a bundle and of a Subscription's config", async () => {
    const annotations = { 'eno.azure.io/overrides': '[{"path":"self.spec"}]', note: 'stays' };
    const shipped = { ...configMap('shipped'), metadata: { name: 'shipped', annotations } };
    const { rendered } = await render({ objects: [shipped] }, { config: { annotations } });
    const noted = rendered.objects.filter(({ metadata }) => metadata.annotations?.note);
    expect(noted.map(({ kind }) => kind)).to.have.members(['ConfigMap', 'Deployment']);
    for (const { metadata } of noted) expect(metadata.annotations).to.not.have.property('eno.azure.io/overrides');
  });

  it('refuses targets that the bundle does not support', async () => {
    const { refusal } = await render({ modes: ['OwnNamespace'] }, {}, { groups: [{}], scope: { targets: [''] } });
    expect(refusal.reason).to.equal('UnsupportedOperatorGroup');
  });

  it("takes Weir's own API groups out of a webhook's rules, and leaves the rest as it is", async () => {
    const webhook = await webhookOn(
      { apiGroups: ['eno.azure.io', 'app.example.com'], resources: ['*'] },
      { apiGroups: ['coordination.k8s.io', 'operators.coreos.com', 'apiextensions.k8s.io'], resources: ['*/*'] },
    );
    expect(webhook.rules).to.deep.equal([{ apiGroups: ['app.example.com'], resources: ['*'] }]);
    expect(webhook).to.not.have.property('matchConditions');
  });

  it('refuses a bundle that would convert one of those kinds', async () => {
    const crd = crdOf('app');
    Object.assign(crd.spec, { group: 'eno.azure.io', conversion: { strategy: 'Webhook' } });
    expect((await render({ objects: [crd] })).refusal.message).to.include('which Weir depends on');
  });
});
