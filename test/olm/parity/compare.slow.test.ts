import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { FetchBundle, renderBundle } from '../../../src/controllers/subscriptions/index.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { renderCondition } from '../../../src/olm/render/condition.js';
import { operatorWith, through } from '../../controllers/subscriptions/support.js';
import { describeWithData, useCluster } from '../../support/index.js';
import { bundle } from '../support/bundles.js';
import { installs, podOf, recordingFile, rightsOf } from './installs.js';

/** Every right that OLM gives and Weir does not, as in docs/subscriptions.md. Each is for an operator with webhooks. */
const withheld = {
  own: ['get secrets./CERTIFICATE'],
  'kube-system': ['get', 'list', 'watch'].map((verb) => `${verb} configmaps./extension-apiserver-authentication`),
};

describeWithData('Each real bundle in each install mode, against what OLM gave it', () => {
  const cluster = useCluster();
  const recording = JSON.parse(readFileSync(recordingFile, 'utf8'));
  const rendered = [];

  before('render them', async () => {
    const base = await operatorWith([bundle('app', '1.0.0')]);
    const catalogs = new Map();
    for (const install of await installs()) {
      const { pkg, folder, namespace, targets, config } = install;
      if (!catalogs.has(folder)) catalogs.set(folder, (await readCatalog([folder])).catalog);
      const [record] = catalogs.get(folder).packages.get(pkg).bundles.values();
      const operator = {
        ...base,
        ...{ key: `${namespace}/${pkg}`, namespace, package: pkg, servesConditions: true },
        subscription: { ...base.subscription, spec: { name: pkg, config } },
        scope: { operatorGroup: 'group', targets: targets.length > 0 ? targets : [''] },
      };
      const candidates = [{ purpose: 'hop', offer: { source: base.catalogs[0], record } }];
      const fetch = new FetchBundle({ loadBundle: async () => install.bundle }, {} as never);
      const fetched = await through(fetch, { operator, clusters: [{}], leaving: [], candidates });
      const [candidate] = (await through(renderBundle(), fetched.emitted)).emitted.candidates;
      expect(candidate.refusal ?? candidate.error, install.id).to.equal(undefined);
      const { role, binding } = renderCondition(candidate.bundle.csv, { name: record.name, namespace });
      rendered.push({ install, objects: [...candidate.rendered.objects, role, binding] });
    }
    expect(rendered.map(({ install }) => install.id)).to.eql(Object.keys(recording));
  });

  it('has the same rights, but for those that the docs list', () => {
    for (const { install, objects } of rendered) {
      const expected = structuredClone(recording[install.id].rights);
      for (const [place, rights] of Object.entries(withheld)) {
        const added = expected[place].added.split(', ');
        expected[place].added = added.filter((right) => !rights.includes(right)).join(', ');
      }
      expect(rightsOf(install, objects), install.id).to.eql(expected);
    }
  });

  it('has the same pod template: environment, volumes, annotations and all', async () => {
    const namespace = await cluster.namespace();
    for (const { install, objects } of rendered) {
      // A dry run fills in the defaults that OLM's template got from the server.
      const served = objects
        .filter(({ kind }) => kind === 'Deployment')
        .map((each) => cluster.client.apply({ ...each, metadata: { ...each.metadata, namespace } }, { dryRun: true }));
      expect((await Promise.all(served)).map(podOf), install.id).to.eql(recording[install.id].pods);
    }
  });
});
