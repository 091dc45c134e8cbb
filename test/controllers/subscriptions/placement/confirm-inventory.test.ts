import { expect } from 'chai';
import { ConfirmInventory } from '../../../../src/controllers/subscriptions/index.js';
import { deleted, through } from '../support.js';
import { fleetWith, inventoryOf, prod, runOf, selector, settled, uninstalling } from './support.js';

describe('confirm inventory', () => {
  const [crd, namespace] = [{ metadata: { uid: 'crd' } }, { metadata: { uid: 'namespace' } }];

  async function passes(profiles, server) {
    const inventory = inventoryOf({ east: prod, west: prod }, 'crd/namespace');
    const { operator } = await settled({ ...(await fleetWith(selector('tier=prod', uninstalling))), inventory });
    const run = await runOf({ ...operator, inventory: inventoryOf(profiles, inventory.id) });
    expect(run.leaving.map(({ name }) => name)).to.deep.equal(['west']);
    const client = { get: async ({ kind }) => (kind === 'Namespace' ? server.namespace : server.crd) };
    return (await through(new ConfirmInventory(client), run)).emitted === run;
  }

  it('lets a deleted profile uninstall while its CRD and namespace stand', async () => {
    expect(await passes({ east: prod }, { crd, namespace })).to.equal(true);
  });

  it('waits for the caches if either is going, gone or new', async () => {
    for (const change of [deleted, () => undefined, () => ({ metadata: { uid: 'new' } })]) {
      expect(await passes({ east: prod }, { crd: change(crd), namespace })).to.equal(false);
      expect(await passes({ east: prod }, { crd, namespace: change(namespace) })).to.equal(false);
    }
  });

  it('asks nothing about a profile that is still there', async () => {
    expect(await passes({ east: prod, west: {} }, undefined)).to.equal(true);
  });
});
