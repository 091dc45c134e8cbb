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

  it("mounts the certificate where OLM v0 does, and lets the CSV's annotations win over the template's", async () => {
    const volumeMounts = [
      { name: 'cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' },
      { name: 'apiservice-cert', mountPath: '/elsewhere' },
    ];
    const volumes = ['webhook-cert', 'cert'].map((name) => ({ name, emptyDir: {} }));
    const options = { webhooks: [validatingWebhook('app')], container: { volumeMounts }, pod: { volumes } };
    const { install } = bundle('app', '1.0.0', options).csv.spec;
    install.spec.deployments[0].spec.template.metadata.annotations = { note: 'template' };
    const { rendered } = await render({ ...options, annotations: { note: 'CSV' }, spec: { install } });
    const { metadata, spec } = rendered.objects.find(({ kind }) => kind === 'Deployment').spec.template;
    expect(metadata.annotations.note).to.equal('CSV');
    expect(spec.volumes.map(({ name, secret }) => [name, secret?.secretName])).to.eql([
      ['webhook-cert', 'app-service-cert'],
      ['cert', undefined],
      ['apiservice-cert', 'app-service-cert'],
    ]);
    expect(spec.containers[0].volumeMounts).to.eql([{ ...volumeMounts[0], name: 'webhook-cert' }, volumeMounts[1]]);
  });

  it('keeps the properties of a CSV that is there already, letter for letter', async () => {
    const annotations = { 'operatorframework.io/properties': '{"properties": []}' };
    const csvs = [{ metadata: { name: 'app.v1.0.0', annotations }, spec: { version: '1.0.0', install: {} } }];
    const { rendered } = await render({}, {}, { csvs });
    const { template } = rendered.objects.find(({ kind }) => kind === 'Deployment').spec;
    expect(template.metadata.annotations).to.include(annotations);
  });

  it('names no OperatorCondition on a fleet, and labels nothing there that another package may list', async () => {
    const onFleet = { annotations: { 'weir.dev/clusters': 'east' } };
    const { rendered } = await render({ crd: ['v1'] }, onFleet, { servesConditions: true });
    const { spec } = rendered.objects.find(({ kind }) => kind === 'Deployment');
    expect(spec.template.spec.containers[0].env).to.equal(undefined);
    const labelled = rendered.objects.filter(({ metadata }) => metadata.labels?.['olm.managed']);
    expect([...new Set(labelled.map(({ kind }) => kind))]).to.have.members([
      'ClusterRole',
      'ClusterRoleBinding',
      'Deployment',
    ]);
    expect(labelled.every(({ metadata }) => metadata.labels['olm.owner'] === 'app.v1.0.0')).to.equal(true);
  });

  it('leaves out the owner labels of a CSV whose name is too long for a label', async () => {
    const operator = await operatorWith([bundle('app', `1.0.0-${'a'.repeat(60)}`)]);
    const { rendered } = (await through(renderBundle(), await inputOf('render', operator))).emitted.candidates[0];
    const { labels } = rendered.objects.find(({ kind }) => kind === 'Deployment').metadata;
    expect(labels).to.eql({ 'olm.managed': 'true', 'operators.coreos.com/app.team': '' });
  });

  it('lets a webhook server review its callers, unless an account limits the install', async () => {
    const reviewers = async (webhooks, scope = {}, defaultServiceAccount?) => {
      const operator = await operatorWith([bundle('app', '1.0.0', { webhooks })], {}, { scope, groups: [{}] });
      const run = await through(renderBundle(defaultServiceAccount), await inputOf('render', operator));
      const { objects } = run.emitted.candidates[0].rendered;
      const role = objects.find(({ rules }) => rules?.some(({ resources }) => resources.includes('tokenreviews')));
      return role && objects.find(({ roleRef }) => roleRef?.name === role.metadata.name).subjects;
    };
    const webhooks = [validatingWebhook('app')];
    expect(await reviewers(webhooks)).to.eql([{ kind: 'ServiceAccount', name: 'app', namespace: 'team' }]);
    expect(await reviewers([])).to.equal(undefined);
    expect(await reviewers(webhooks, { serviceAccount: 'installer' })).to.equal(undefined);
    expect(await reviewers(webhooks, {}, 'tenant')).to.equal(undefined);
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
