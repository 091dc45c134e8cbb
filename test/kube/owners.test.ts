import { expect } from 'chai';
import { AlreadyOwnedError, ConfigMap, defineKind, z } from '../../src/index.js';
import { configMap } from '../runtime/support.js';
import { useCluster } from '../support/index.js';

const status = z.object({ phase: z.string(), detail: z.object({ a: z.int(), b: z.int() }).partial().optional() });
const Box = defineKind({ group: 'owners.example', version: 'v1', kind: 'Box', spec: z.object({}), status });

describe('writes for an owner', () => {
  const cluster = useCluster([Box]);
  let namespace;
  beforeEach(async () => (namespace = await cluster.namespace()));
  const box = (name) =>
    cluster.client.create({ apiVersion: Box.apiVersion, kind: 'Box', metadata: { namespace, name }, spec: {} });
  const ownersOf = ({ metadata }) => metadata.ownerReferences.map(({ uid }) => uid);

  it('refuse an object that another owner controls, and change nothing', async () => {
    const [one, other] = [await box('one'), await box('other')];
    const made = await cluster.client.apply(configMap(undefined, 'shared', { by: 'one' }), { owner: one });
    const refusal = await cluster.client
      .apply(configMap(undefined, 'shared', { by: 'other' }), { owner: other })
      .catch((error) => error);
    expect(refusal).to.be.instanceOf(AlreadyOwnedError);
    expect(refusal.message).to.include(`ConfigMap ${namespace}/shared is controlled by Box "one" already`);
    expect(await cluster.client.get(ConfigMap, made.metadata)).to.deep.equal(made);
    const copy = { ...made, metadata: { name: 'copy', ownerReferences: made.metadata.ownerReferences } };
    expect(await cluster.client.create(copy, { owner: other }).catch((error) => error)).to.be.instanceOf(
      AlreadyOwnedError,
    );
  });

  it('adopt an object with no controller, and pass one to an owner that was made again', async () => {
    await cluster.client.create(configMap(namespace, 'loose'));
    const first = await box('one');
    expect(ownersOf(await cluster.client.apply(configMap(namespace, 'loose'), { owner: first }))).to.deep.equal([
      first.metadata.uid,
    ]);
    await cluster.client.delete(Box, first.metadata);
    const second = await box('one');
    expect(ownersOf(await cluster.client.apply(configMap(namespace, 'loose'), { owner: second }))).to.deep.equal([
      second.metadata.uid,
    ]);
  });

  it('work for a user who may write and not read', async () => {
    await cluster.kubectl(['-n', namespace, 'create', 'role', 'a', '--verb=create,patch', '--resource=configmaps']);
    await cluster.kubectl(['-n', namespace, 'create', 'rolebinding', 'a', '--role=a', '--user=writer']);
    const owner = await box('one');
    expect(ownersOf(await cluster.client.as('writer').apply(configMap(namespace, 'a'), { owner }))).to.deep.equal([
      owner.metadata.uid,
    ]);
  });

  it('create under a generated name, and can hold up the deletion of the owner', async () => {
    const owner = await box('one');
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { generateName: 'part-' } };
    const { metadata } = await cluster.client.create(object, { owner, blockOwnerDeletion: true });
    expect(metadata.name).to.match(/^part-\w{5}$/);
    expect([metadata.namespace, metadata.ownerReferences]).to.deep.equal([
      namespace,
      [
        {
          apiVersion: Box.apiVersion,
          kind: 'Box',
          name: 'one',
          uid: owner.metadata.uid,
          controller: true,
          blockOwnerDeletion: true,
        },
      ],
    ]);
  });

  it('set a status whole, from a stale copy too, but never on a namesake or with an unknown field', async () => {
    const made = await box('one');
    await cluster.client.setStatus(made, { phase: 'A', detail: { a: 1, b: 2 } });
    expect((await cluster.client.setStatus(made, { phase: 'B', detail: { a: 1 } })).status).to.deep.equal({
      phase: 'B',
      detail: { a: 1 },
    });
    expect(await cluster.client.setStatus(made, { phase: 'C', phsae: 'C' }).catch(String)).to.include(
      'unknown field "status.phsae"',
    );
    await cluster.client.delete(Box, made.metadata);
    await box('one');
    expect(await cluster.client.setStatus(made, { phase: 'D' }).catch(({ code }) => code)).to.equal(422);
    expect(await cluster.client.get(Box, made.metadata)).not.to.have.property('status');
  });
});
