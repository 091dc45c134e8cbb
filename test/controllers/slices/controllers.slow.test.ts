import { expect } from 'chai';
import { configMap, deployment, eno, object } from '../../slices/objects.js';
import { eventually, useCluster, useControllerManager } from '../../support/index.js';
import { useSlices } from './harness.js';

const job = (image = 'migrate:1') =>
  object('batch/v1', 'Job', 'migrate', {
    spec: {
      ttlSecondsAfterFinished: 0,
      template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image }] } },
    },
  });

describe('Beside kube-controller-manager', () => {
  const cluster = useCluster('weir');
  useControllerManager(cluster);
  const t = useSlices(cluster);
  const gone = (manifest) => eventually(async () => expect(await t.get(manifest)).to.equal(undefined));

  describe('a Job that is deleted when it finishes', () => {
    const starts = () => t.objectWrites().filter((write) => write.includes('jobs/')).length;
    async function finish(type) {
      const now = new Date().toISOString().replace(/\.\d+/, '');
      const types = type === 'Complete' ? ['SuccessCriteriaMet', type] : ['FailureTarget', type];
      const conditions = types.map((each) => ({ type: each, status: 'True', lastTransitionTime: now }));
      const status = { startTime: now, conditions, ...(type === 'Complete' && { completionTime: now }) };
      await t.patch(job(), { status }, { subresource: 'status' });
      await gone(job());
    }
    const start = async (...objects) => (await t.put('app', objects), t.settled('app', 'NotReady'));

    it('runs once for each manifest, across restarts and edits to the rest of its set', async () => {
      await start(job());
      await finish('Complete');
      await t.ready('app');
      await t.quiet();
      expect(starts()).to.equal(1);

      await t.restart(() => t.put('app', [configMap('a'), job()]));
      await t.ready('app');
      expect(starts()).to.equal(0);
      await start(job('migrate:2'));
      expect(starts()).to.equal(1);
    });

    it('is not ready, and does not run again, if it failed', async () => {
      await start(job());
      await finish('Failed');
      await eventually(async () =>
        expect((await t.head('app')).metadata.annotations['weir.dev/jobs']).to.match(/=Failed$/),
      );
      await t.restart();
      await eventually(async () =>
        expect(t.stateOf(await t.head('app')).message).to.contain('failed and has been deleted'),
      );
      expect(starts()).to.equal(0);
    });

    it('does not run again if it finished while Weir was down, and says that its end is unknown', async () => {
      await start(job());
      await t.restart(() => finish('Complete'));
      await eventually(async () =>
        expect(t.stateOf(await t.head('app')).message).to.contain('before Weir saw how it ended'),
      );
      expect(starts()).to.equal(0);
    });

    it('runs again if somebody deletes it before it has finished', async () => {
      await start(job());
      const { uid } = (await t.get(job())).metadata;
      await t.remove(job());
      await eventually(async () => expect((await t.get(job())).metadata.uid).not.to.equal(uid));
    });
  });

  describe('a head that is deleted with --cascade=orphan', () => {
    const objects = [configMap('a', {}, eno({ 'deletion-strategy': 'foreground' })), deployment('web')];
    const orphan = () => t.kubectl(['delete', 'resourceslices.eno.azure.io/app', '--cascade=orphan', '--wait=false']);
    const expectKept = async () => {
      await t.gone('app');
      for (const each of objects) expect((await t.get(each)).metadata).not.to.have.property('labels');
    };

    it('keeps its objects', async () => {
      await t.put('app', objects);
      await t.settled('app', 'NotReady');
      await orphan();
      await expectKept();
    });

    it('still does after the garbage collector has taken its finalizer off, and Weir has restarted', async () => {
      await t.put('app', objects, { annotations: { 'weir.dev/paused': 'false' } });
      await t.settled('app', 'NotReady');
      await t.annotate('app', { 'weir.dev/paused': 'true' });
      await orphan();
      await eventually(async () => {
        const { finalizers, annotations } = (await t.head('app')).metadata;
        expect([finalizers, annotations['weir.dev/orphan']]).to.eql([['weir.dev/objects'], 'true']);
      });
      await t.restart(() => t.annotate('app', { 'weir.dev/paused': null }));
      await expectKept();
    });
  });

  it("keeps a kept claim's PersistentVolume", async () => {
    const size = { storage: '1Gi' };
    const accessModes = ['ReadWriteOnce'];
    const volume = object('v1', 'PersistentVolume', t.namespace, {
      spec: { accessModes, capacity: size, hostPath: { path: '/data' } },
    });
    const claim = object('v1', 'PersistentVolumeClaim', 'data', {
      spec: { accessModes, resources: { requests: size }, volumeName: t.namespace },
    });
    await t.put('app', [volume, claim]);
    await t.ready('app');
    await t.deleteSet('app');
    for (const each of [volume, claim]) expect((await t.get(each)).metadata).not.to.have.property('deletionTimestamp');
  });

  it('prunes what left a set whose head was replaced while Weir was down', async () => {
    await t.put('app', [configMap('a'), deployment('web')]);
    await t.settled('app', 'NotReady');
    const replacement = { ...t.slice('app'), spec: { resources: [{ manifest: JSON.stringify(configMap('a')) }] } };
    await t.restart(() => cluster.kubectl(['replace', '-f', '-'], replacement));
    const { metadata } = await t.ready('app');
    expect([await t.get(deployment('web')), metadata.annotations['weir.dev/kinds']]).to.eql([
      undefined,
      'v1/ConfigMap',
    ]);
  });
});
