import { expect } from 'chai';
import { clusterNotes } from '../../src/cli/migrate/cluster-notes.js';
import { previewOf } from '../../src/cli/migrate/preview.js';
import { surveyOlm } from '../../src/cli/migrate/survey.js';
import { Deployment } from '../../src/index.js';
import { CatalogSource, ClusterServiceVersion, Subscription } from '../../src/types/olm/index.js';
import { installAsOlm } from '../controllers/subscriptions/takeover/left-by-olm.js';
import { everything, idOf, takenOver } from '../controllers/subscriptions/takeover/support.js';
import { bundle, chain, configMap, validatingWebhook } from '../olm/support/bundles.js';
import { startController, tenant } from '../olm/support/weir.js';
import { runWeir, useCluster } from '../support/index.js';

const port = { containerPort: 443 };

describe('weir migrate', () => {
  const cluster = useCluster('weir');
  before(() => void cluster.plane.rollOutDeployments());
  const migrate = (kubeconfig, ...args) => runWeir(['migrate', '--kubeconfig', kubeconfig, ...args]);
  const previewIn = async ({ namespace }) =>
    (await surveyOlm(cluster.client, namespace)).operators.map((each) => previewOf(each, Date.now()));

  it('foretells what a takeover then makes, removes and restarts', async () => {
    const options = { crd: ['v1'], webhooks: [validatingWebhook('told', port)], objects: [configMap('told')] };
    const bundles = [bundle('told', '1.0.0', options)];
    const [user, target] = [await tenant(cluster, bundles), await cluster.namespace()];
    await installAsOlm(cluster, user, bundles[0], { targets: [target] });
    const idsNow = async () =>
      (await everything(cluster.client)).map(idOf).filter((id) => !id.startsWith('InstallPlan'));
    const [before, [{ outcome, changes }]] = [await idsNow(), await previewIn(user)];
    const { template } = (await user.get(Deployment, 'told')).spec;

    const weir = await startController(cluster.kubeconfig, { namespace: user.namespace });
    await takenOver(cluster.client).finally(() => weir.stop());
    const after = await idsNow();
    expect(outcome).to.equal('taken over');
    expect(changes.made.map(idOf)).to.have.members(after.filter((id) => !before.includes(id)));
    expect(changes.removed.map(idOf)).to.have.members(before.filter((id) => !after.includes(id)));
    expect([changes.restarted, changes.reset]).to.eql([[], []]);
    expect((await user.get(Deployment, 'told')).spec.template).to.eql(template);
    expect(await previewIn(user)).to.eql([]);
  });

  it('names an edit that would be undone, and a certificate that would be replaced', async () => {
    const [edited, expired] = [
      bundle('edited', '1.0.0'),
      bundle('old', '1.0.0', { webhooks: [validatingWebhook('old', port)] }),
    ];
    const user = await tenant(cluster, [edited, expired]);
    await installAsOlm(cluster, user, edited);
    await installAsOlm(cluster, user, expired, { expires: Date.now() - 1000 });
    await cluster.kubectl(['-n', user.namespace, 'set', 'image', 'deployment/edited', 'manager=example.com/hotfix']);
    const [first, second] = (await previewIn(user)).map(({ changes }) => changes);
    expect(first.reset.map(({ paths }) => paths)).to.eql([['.spec.template.spec.containers[0].image']]);
    expect([first.restarted, second.restarted]).to.eql([['edited'], ['old']]);
  });

  it('tells apart the operators that are not simply taken over, and lists nothing twice', async () => {
    const long = 'long'.padEnd(55, 'g');
    const names = ['claims', 'fleet', 'going', long, 'paused'];
    await cluster.kubectl(['create', 'namespace', 'the-longest-team']);
    const user = await tenant(cluster, [bundle('served', '1.0.0')], 'the-longest-team');
    await user.subscribe('served', { installPlanApproval: 'Manual' });
    const weir = await startController(cluster.kubeconfig, { namespace: user.namespace });
    await user.plan('served', 'served.v1.0.0', 'RequiresApproval').finally(() => weir.stop());
    for (const name of names) await installAsOlm(cluster, user, bundle(name, '1.0.0'), { anonymous: name === long });
    const clusterPermissions = [
      { serviceAccountName: 'claims', rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] },
    ];
    await user.patch(ClusterServiceVersion, 'claims.v1.0.0', { spec: { install: { spec: { clusterPermissions } } } });
    await user.annotate('fleet', { 'weir.dev/clusters': 'east' });
    await user.annotate('paused', { 'weir.dev/paused': 'true' });
    await user.delete(Subscription, 'going');
    await user.delete(ClusterServiceVersion, 'going.v1.0.0');

    const relay = await cluster.plane.relay();
    const { stdout } = await migrate(relay.kubeconfig, '-n', user.namespace);
    expect(
      [...stdout.matchAll(/^[\w-]+\/(\w+: [^,\n]+)/gm)].map(([, line]) => line),
      stdout,
    ).to.eql([
      'claims: left to its catalog',
      'fleet: left as it is',
      'going: uninstalled',
      `${long}: taken over`,
      'paused: left as it is',
    ]);
    expect(relay.requests.filter(({ path }) => /\/deployments(\?|$)/.test(path))).to.have.length(1);
  });

  it('prints each operator, and what would not carry over, with reads alone', async () => {
    const [auto] = chain('auto', ['1.0.0', '2.0.0']);
    const served = {
      apiservicedefinitions: { owned: [{ group: 'a.example.com', version: 'v1', kind: 'A', name: 'as' }] },
    };
    const refused = bundle('api', '1.0.0', { spec: served });
    const user = await tenant(cluster, [auto, refused]);
    const { namespace } = user;
    await installAsOlm(cluster, user, auto);
    await installAsOlm(cluster, user, refused);
    await user.subscribe('later', { installPlanApproval: 'Manual' });
    const { csv } = bundle('by-hand', '1.0.0');
    await cluster.client.create({ ...csv, metadata: { name: 'by-hand', namespace } });
    const status = { phase: 'Failed', message: 'it \u001b[2Jbroke' };
    await user.patch(ClusterServiceVersion, 'auto.v1.0.0', { status }, { subresource: 'status' });

    const relay = await cluster.plane.relay();
    const { code, stdout, stderr } = await migrate(relay.kubeconfig, '-n', namespace);
    expect([code, stderr]).to.eql([0, '']);
    expect(new Set(relay.requests.map(({ method }) => method))).to.eql(new Set(['GET']));
    for (const text of [
      `${namespace}/api: left as it is, at api.v1.0.0`,
      'it owns an API service',
      `${namespace}/auto: taken over, at auto.v1.0.0\n  Restarts  nothing\n  Keeps     Deployment ${namespace}/auto`,
      'It is Failed under OLM: it ?[2Jbroke',
      'the Manual Subscription later holds back its whole namespace',
      `${namespace}/later: installed from its catalog`,
      `ClusterServiceVersion ${namespace}/by-hand came from no catalog`,
      'Once OLM stops: 1 left as it is, 1 taken over, 1 installed from its catalog. Nothing was written.',
    ])
      expect(stdout).to.include(text);
  });

  it('says what a catalog, a group and a version that has gone would lose or leave', async () => {
    const user = await tenant(cluster);
    const { namespace } = user;
    await user.group({ staticProvidedAPIs: true });
    const spec = { sourceType: 'grpc', image: '127.0.0.1:1/catalog', grpcPodConfig: { priorityClassName: 'high' } };
    const { apiVersion, kind } = CatalogSource;
    await cluster.client.create({ apiVersion, kind, metadata: { namespace, name: 'pod' }, spec });
    await cluster.kubectl(['create', 'clusterrole', 'stale', '--verb=get', '--resource=pods']);
    await cluster.kubectl(['label', 'clusterrole', 'stale', 'olm.owner=gone.v1']);
    expect(clusterNotes(await surveyOlm(cluster.client, undefined))).to.include.members([
      'ClusterRole stale is left from gone.v1, which has gone. Weir does not remove it.',
      `CatalogSource ${namespace}/pod: Weir's own pod pulls 127.0.0.1:1/catalog and its bundles, without the nodes' mirrors, CAs or logins.`,
      `CatalogSource ${namespace}/pod gets no pod, so grpcPodConfig's priorityClassName will have no effect.`,
      `OperatorGroup ${namespace}/group has staticProvidedAPIs, which Weir does not enforce.`,
    ]);
  });

  it('says that what OLM began of an install that does not run is removed', async () => {
    const stuck = bundle('stuck', '1.0.0');
    const user = await tenant(cluster, [stuck]);
    await installAsOlm(cluster, user, stuck, { pending: true });
    const [{ outcome, notes }] = await previewIn(user);
    expect(outcome).to.equal('installed from its catalog');
    expect(notes).to.eql([
      "OLM began on stuck.v1.0.0, and none of it runs. Weir removes OLM's roles, and any ClusterServiceVersion but that of the version that it installs.",
    ]);
  });

  it('refuses a namespace that does not exist', async () => {
    const { code, stderr } = await migrate(cluster.kubeconfig, '-n', 'typo');
    expect([code, stderr]).to.eql([1, 'weir: There is no namespace typo.\n']);
  });
});
