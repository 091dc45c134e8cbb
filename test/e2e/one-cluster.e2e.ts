import { expect } from 'chai';
import { X509Certificate } from 'node:crypto';
import { Deployment, Secret } from '../../src/index.js';
import { issueCertificate } from '../../src/olm/issue-certificate.js';
import { ClusterServiceVersion, InstallPlan } from '../../src/types/olm/index.js';
import { idlers } from './support/catalog.js';
import { cluster, eventually, livesOf } from './support/cluster.js';
import { describeInPods } from './support/suite.js';
import {
  deployWithMirror,
  echo,
  echoOf,
  leader,
  metricsOf,
  raisedConditions,
  running,
  subscribe,
  weirPods,
} from './support/weir.js';

const { kubectl } = cluster;
const namespace = 'operators';

describeInPods('Weir in a pod', () => {
  it("starts from the README's command, with its account's credentials, and passes the kubelet's probes", async () => {
    await kubectl('apply --server-side -k deploy');
    await kubectl('-n weir-system rollout status deployment/weir');
    expect(await metricsOf(await leader())).to.include('leader_election_master_status{name="weir"} 1');

    const pods = await weirPods();
    for (const { metadata, spec } of pods) {
      const passed = RegExp(`pod="${metadata.name}",[^}]*probe_type="Liveness",result="successful"} [1-9]`);
      const probes = () => kubectl(`get --raw /api/v1/nodes/${spec.nodeName}/proxy/metrics/probes`);
      await eventually(async () => passed.test(await probes()));
    }
    expect(livesOf(await weirPods())).to.eql(pods.map(({ metadata }) => `${metadata.name}, restarted 0 times`));
  });

  it('installs an operator from a catalog image, which serves its webhook and reconciles', async () => {
    await deployWithMirror('deploy');
    await kubectl('apply --server-side -k deploy/operatorhub');
    await subscribe(['echo']);
    await running(['echo']);

    await eventually(() => cluster.client.create(echoOf('probe', 'hello'), { dryRun: true }));
    await echo('first', 'hello');
    const refusal = await cluster.client.create(echoOf('loud', 'hello!')).catch((error) => error);
    expect(refusal.message).to.match(/admission webhook .* denied the request: no shouting/);
    const mayReadSecrets = kubectl('auth can-i list secrets --as=system:serviceaccount:operators:echo');
    expect((await mayReadSecrets.catch((error) => error)).message).to.match(/: no$/);
  });

  it('renews a certificate with no failed call of the webhook', async () => {
    const [secret] = await cluster.client.list(Secret, { namespace, labelSelector: 'weir.dev/webhook-certificate' });
    const pem = async (key) => atob((await cluster.client.get(Secret, secret.metadata)).data[key]);
    // Only the webhook itself refuses this, so a call that passes it by is caught too.
    const answers = [];
    const call = () => answers.push(cluster.client.create(echoOf('loud', 'hello!'), { dryRun: true }).catch(String));
    const generation = async () =>
      (await cluster.client.get(Deployment, { namespace, name: 'echo' })).metadata.generation;
    const before = await generation();

    // Weir renews 30 days ahead, so it takes this one up and replaces it 45 s from now.
    const expires = Date.now() + 30 * 24 * 3600_000 + 45_000;
    const old = await issueCertificate(['echo-service.operators.svc'], expires);
    const data = { 'tls.crt': old.certificate, 'tls.key': old.key, 'ca.crt': old.authority + (await pem('ca.crt')) };
    const calling = setInterval(call, 100);
    try {
      await cluster.client.patch(Secret, secret.metadata, { stringData: data });
      await eventually(async () => expect(await generation()).to.equal(before + 2));
      await cluster.rolledOut(namespace, 'echo');
      await echo('renewed', 'hello again');
    } finally {
      clearInterval(calling);
    }
    expect(Date.parse(new X509Certificate(await pem('tls.crt')).validTo)).to.be.above(expires + 365 * 24 * 3600_000);
    expect((await Promise.all(answers)).filter((answer) => !/no shouting$/.test(answer))).to.eql([]);
    expect(answers).to.have.length.above(100);
  });

  it("finishes installs whose leader's pod is deleted halfway", async () => {
    const first = await leader();
    const subscribed = subscribe(idlers);
    const plans = async () => (await cluster.client.list(InstallPlan, { namespace })).length;
    await eventually(async () => (await plans()) > 1);
    await cluster.client.request({
      method: 'DELETE',
      path: `/api/v1/namespaces/weir-system/pods/${first}`,
      query: { gracePeriodSeconds: '0' },
    });
    const csvs = await cluster.client.list(ClusterServiceVersion, { namespace });
    expect(csvs.filter(({ status }) => status?.phase === 'Succeeded')).to.have.length.below(idlers.length);
    await subscribed;
    await running(idlers);

    expect(await plans()).to.equal(idlers.length + 1);
    for (const name of idlers)
      expect((await cluster.client.get(Deployment, { namespace, name })).metadata.generation, name).to.equal(1);
  });

  for (const [name, reason] of [
    ['crashing', /CrashLoopBackOff.*exited with 1/],
    ['unpublished', /ImagePullBackOff.*e2e\/unpublished:1\.1\.0/],
  ]) {
    it(`names the pod's reason when the upgrade of ${name} cannot start, and leaves the old pod running`, async () => {
      await subscribe([name]);
      await running([name]);
      const [old] = livesOf(await cluster.pods(namespace, `app=${name}`));
      await subscribe([name], '1.1.0');
      await eventually(async () => JSON.stringify(await cluster.pods(namespace, `app=${name}`)).includes('BackOff'));
      const podFailed = async () => (await raisedConditions(name)).find(({ type }) => type === 'PodFailed');
      await eventually(async () => expect((await podFailed())?.message).to.match(reason), 20_000);
      expect(livesOf(await cluster.pods(namespace, `app=${name}`))).to.include(old);
    });
  }

  it('goes on with a rotated token once the old one is revoked', async () => {
    // The kubelet rotates its own tokens after eight minutes at the soonest. It swaps a Secret's files in the same way.
    const ca = await kubectl('-n weir-system get configmap kube-root-ca.crt -o jsonpath={.data.ca\\.crt}');
    const secret = (name, stringData) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { namespace: 'weir-system', name },
      stringData,
    });
    async function issueToken(anchor) {
      await cluster.apply(secret(anchor));
      const token = await kubectl(
        `-n weir-system create token weir --bound-object-kind=Secret --bound-object-name=${anchor}`,
      );
      await cluster.apply(secret('credentials', { token, 'ca.crt': ca, namespace: 'weir-system' }));
      return token;
    }
    const mountPath = '/var/run/secrets/kubernetes.io/serviceaccount';
    const oldToken = await issueToken('old-token');
    await deployWithMirror('deploy', {
      volumes: [{ name: 'credentials', secret: { secretName: 'credentials' } }],
      mounts: [{ name: 'credentials', mountPath }],
    });
    const [pods, first] = [await weirPods(), await leader()];

    const newToken = await issueToken('new-token');
    // A change to a pod has the kubelet look at its volumes at once.
    await kubectl('-n weir-system annotate pods --all example.com/rotated=true');
    const readToken = `node -p fs.readFileSync('${mountPath}/token','utf8')`;
    for (const { metadata } of pods)
      await eventually(async () =>
        (await kubectl(`-n weir-system exec ${metadata.name} -- ${readToken}`)).includes(newToken),
      );
    await kubectl('-n weir-system delete secret old-token');
    const isRefused = (error) => error.message.includes('Unauthorized');
    await eventually(() => kubectl(`get namespaces --token=${oldToken}`).then(() => false, isRefused));

    await subscribe([idlers[0]], '1.1.0');
    await running([idlers[0]], '1.1.0');
    expect([await leader(), livesOf(await weirPods())]).to.eql([first, livesOf(pods)]);
  });

  it("loads an extension from a ConfigMap, by the example's overlay", async () => {
    const gate = `
      import { Subject, type Context } from 'kube-weir';
      import { hold, type Hop } from 'kube-weir/controllers';
      class Review extends Subject<Hop> {
        handle(hop: Hop, context: Context) {
          return hop.subscription.metadata.labels?.reviewed ? this.emit(hop, context) : hold('NeedsReview', 'Label it.');
        }
      }
      export default ({ subscriptions }) => subscriptions.gate(new Review());`;
    await deployWithMirror('examples/change-freeze', {
      files: { 'change-freeze.ts': gate },
      generators: [
        { name: 'weir-extensions', namespace: 'weir-system', behavior: 'replace', files: ['change-freeze.ts'] },
      ],
    });
    const [, name] = idlers;
    await subscribe([name], '1.1.0');
    await eventually(async () =>
      expect((await raisedConditions(name)).map(({ reason }) => reason)).to.include('NeedsReview'),
    );
    await kubectl(`-n operators label subscription/${name} reviewed=yes`);
    await running([name], '1.1.0');
  });

  it('is removed by the commands in the manual, and leaves the operators running', async () => {
    await cluster.rolledOut(namespace, idlers[1]);
    const healthy = () => cluster.pods(namespace, 'app notin (crashing)');
    const before = livesOf(await healthy());
    await kubectl('delete -k deploy/crds');
    await kubectl('delete -k deploy/controller');
    expect(await kubectl('get crd -o name')).not.to.match(/operators\.coreos\.com|eno\.azure\.io/);
    await echo('after-weir', 'still here');
    expect(livesOf(await healthy())).to.eql(before);
  });
});
