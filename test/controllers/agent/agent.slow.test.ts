import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { manifestBundles } from '../../../src/cloudevents/index.js';
import { toMessage } from '../../../src/cloudevents/transports/mqtt-message.js';
import { ConfigMap, Namespace } from '../../../src/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { object } from '../../slices/objects.js';
import { dataPath, describeWithData, eventually, useCluster } from '../../support/index.js';
import { useFleet } from '../fleet/harness.js';
import { note } from '../fleet/story.js';

describe('weir agent, on a cluster', function () {
  this.timeout(180_000);
  const hub = useCluster('weir');
  const t = useFleet(hub);
  const statusOf = (condition, version?) =>
    eventually(() => {
      const { data } = t.wire.findLast(({ kind, id }) => id && kind.startsWith('status.'));
      const { type, ...rest } = condition;
      expect(data.conditions.find((each) => each.type === type)).to.include({
        ...rest,
        ...(version && { observedGeneration: version }),
      });
      return data;
    });
  const connected = (start: () => Promise<unknown>) =>
    start().then(() => eventually(() => t.wire.some(({ kind }) => kind === 'spec.resync_request')));

  it('goes on repairing drift with no hub and no broker, also after its own restart', async () => {
    const [manager, agent] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put('app', [note('a')]);
    await t.ready('app');
    await Promise.all([manager.stop(), agent.stop()]);
    await t.broker.kill();
    await t.startAgent();
    await t.spoke.client.delete(ConfigMap, { namespace: t.namespace, name: 'a' });
    await eventually(async () => expect(await t.configMaps()).to.have.keys('a')).finally(() => t.broker.restart());
  });

  it('gets a slice back that someone deleted on the cluster', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    await t.put('app', [note('a')]);
    await t.ready('app');
    const stored = () => t.spoke.client.list(ResourceSlice, { namespace: `agent-${t.cluster}` });
    const [{ metadata }] = await stored();
    await t.spoke.client.delete(ResourceSlice, metadata);
    await eventually(async () =>
      expect((await stored()).filter((slice) => slice.metadata.uid !== metadata.uid)).to.have.length(1),
    );
    await eventually(async () => expect(await t.configMaps()).to.have.keys('a'));
    await t.ready('app');
  });

  describe('for a Go source', () => {
    const here = (name, value?) => note(name, value, { namespace: t.namespace });
    const id = (name) => ({ group: '', resource: 'configmaps', namespace: t.namespace, name });
    const send = (version: number, bundle?: object) => {
      const extensions = {
        clustername: t.cluster,
        resourceid: 'Work/1',
        resourceversion: `${version}`,
        ...(!bundle && { deletiontimestamp: '2026-01-01T00:00:00Z' }),
      };
      const event = {
        id: '1',
        source: 'hub',
        type: `${manifestBundles.dataType}.spec.update_request`,
        extensions,
        data: JSON.stringify(bundle),
      };
      return t.publish(`sources/hub/clusters/${t.cluster}/sourceevents`, toMessage(event));
    };
    const values = async () =>
      Object.fromEntries(Object.entries(await t.configMaps()).map(([name, { data }]) => [name, data.value]));
    beforeEach(() => connected(t.startAgent));

    it('honours each update strategy, and reports feedback as it changes', async () => {
      for (const name of ['once', 'read', 'gentle', 'forced', 'plain'])
        await t.spoke.client.apply(here(name, 'theirs'));
      const strategy = (name, type, more = {}) => ({ resourceIdentifier: id(name), updateStrategy: { type, ...more } });
      await send(1, {
        manifests: ['once', 'read', 'gentle', 'forced', 'plain'].map((name) => here(name, 'ours')),
        manifestConfigs: [
          ...[strategy('once', 'CreateOnly'), strategy('read', 'ReadOnly'), strategy('gentle', 'ServerSideApply')],
          strategy('forced', 'ServerSideApply', { serverSideApply: { force: true } }),
          {
            resourceIdentifier: id('re*'),
            feedbackScrapeType: 'Watch',
            feedbackRules: [{ type: 'JSONPaths', jsonPaths: [{ name: 'value', path: '.data.value' }] }],
          },
        ],
      });
      await eventually(async () => {
        const { resourceStatus } = await statusOf({ type: 'Applied', status: 'False' }, 1);
        expect(resourceStatus.map(({ conditions }) => conditions[0].status)).to.eql([
          'True',
          'True',
          'False',
          'True',
          'True',
        ]);
        expect(resourceStatus[2].conditions[0].message).to.contain('conflict');
      });
      expect(await values()).to.eql({
        once: 'theirs',
        read: 'theirs',
        gentle: 'theirs',
        forced: 'ours',
        plain: 'ours',
      });
      await t.spoke.client.apply(here('read', 'changed'));
      await eventually(async () => {
        const { resourceStatus } = await statusOf({ type: 'FeedbackWatched', status: 'False' });
        expect(resourceStatus[1].statusFeedback.values).to.eql([
          { name: 'value', fieldValue: { type: 'String', string: 'changed' } },
        ]);
      });
    });

    it('orphans what it is told to, on removal and on deletion, and says that it keeps a Namespace', async () => {
      const deleteOption = {
        propagationPolicy: 'SelectivelyOrphan',
        selectivelyOrphans: { orphaningRules: [id('removed'), id('left')] },
      };
      const namespace = object('v1', 'Namespace', `${t.namespace}-go`);
      await send(1, {
        manifests: [here('removed'), here('left'), here('pruned'), here('deleted'), namespace],
        deleteOption,
      });
      await statusOf({ type: 'Applied', status: 'True' }, 1);
      await statusOf({ type: 'Deletable', status: 'False' });
      await send(2, { manifests: [here('left'), here('deleted'), namespace], deleteOption });
      await eventually(async () => expect(await values()).to.have.keys('removed', 'left', 'deleted'));
      await send(2);
      await statusOf({ type: 'Deleted', status: 'True' });
      expect(await values()).to.have.keys('removed', 'left');
      expect((await t.spoke.client.get(Namespace, namespace.metadata)).metadata).not.to.have.property(
        'deletionTimestamp',
      );
    });

    it('refuses an option in the status, and keeps the version before in force', async () => {
      await send(1, { manifests: [here('a', 'one')] });
      await statusOf({ type: 'Applied', status: 'True' }, 1);
      await send(2, {
        manifests: [here('b', 'two')],
        manifestConfigs: [{ resourceIdentifier: id('b'), updateStrategy: {} }],
      });
      await statusOf(
        {
          type: 'Applied',
          status: 'False',
          reason: 'UnsupportedOption',
          message: 'updateStrategy type "" is not supported by this agent',
        },
        2,
      );
      expect(await values()).to.eql({ a: 'one' });
    });

    it('lets an executer neither write nor read, through feedback, what it has no right to', async () => {
      await t.spoke.client.apply(here('private', 'hunter2'));
      await send(1, {
        manifests: [here('new'), here('private', '')],
        executer: { subject: { type: 'ServiceAccount', serviceAccount: { namespace: t.namespace, name: 'nobody' } } },
        manifestConfigs: [
          {
            resourceIdentifier: id('private'),
            updateStrategy: { type: 'ReadOnly' },
            feedbackRules: [{ type: 'JSONPaths', jsonPaths: [{ name: 'v', path: '.data.value' }] }],
          },
        ],
      });
      const status = await statusOf({ type: 'Applied', status: 'False' }, 1);
      expect(JSON.stringify(status))
        .to.contain(`system:serviceaccount:${t.namespace}:nobody`)
        .and.not.contain('hunter2');
      expect(await values()).to.have.keys('private');
    });
  });

  describeWithData("for Go's captured events", () => {
    it('gives the feedback and the conditions that the work agent gave, and the same hashes after a restart', async () => {
      const capture = readFileSync(dataPath('cloudevents/capture.jsonl'), 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      const replay = (step: string) =>
        t.publish(
          'sources/hub/clusters/cluster1/sourceevents',
          capture.find((message) => message.step === step),
        );
      const gist = ({ conditions, resourceStatus: [{ resourceMeta, statusFeedback, conditions: own }] }) => {
        const verdicts = (all) =>
          Object.fromEntries(all.map(({ type, status, reason }) => [type, `${status} ${reason}`]));
        return { resourceMeta, statusFeedback, whole: verdicts(conditions), own: verdicts(own) };
      };
      let agent;
      await connected(async () => (agent = await t.startAgent('cluster1')));
      for (const step of ['create', 'update']) {
        await replay(step);
        const theirs = JSON.parse(capture.findLast((message) => message.step === step).payload);
        await eventually(async () => expect(gist(await statusOf({ type: 'Applied' }))).to.eql(gist(theirs)));
      }
      await agent.stop();
      const before = await statusOf({ type: 'Applied' });
      t.wire.length = 0;
      await t.startAgent('cluster1');
      expect(await statusOf({ type: 'Applied' })).to.eql(before);
      await replay('delete');
      await statusOf({ type: 'Deleted', status: 'True', reason: 'ManifestsDeleted' });
      expect(await t.spoke.client.get(ConfigMap, { namespace: 'default', name: 'demo' })).to.equal(undefined);
    });
  });
});
