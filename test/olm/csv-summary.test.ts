import { expect } from 'chai';
import { csvSummary } from '../../src/olm/csv-summary.js';
import { bundle } from './support/bundles.js';

describe('csvSummary', () => {
  const annotations = { 'alm-examples': '[]', 'olm.targetNamespaces': '', 'weir.dev/operator': 'team/app' };
  const labelled = (labels) => {
    const { csv } = bundle('app', '1.0.0', { crd: ['v1'], annotations });
    return { ...csv, metadata: { ...csv.metadata, labels }, status: { phase: 'Succeeded' } };
  };

  it("keeps only what is read of Weir's own CSV, and of a copy", () => {
    for (const csv of [{ 'weir.dev/record': 'x' }, { 'olm.copiedFrom': 'team' }].map(labelled)) {
      const { metadata, spec, status } = csvSummary(csv);
      expect(metadata.annotations).to.have.keys('olm.targetNamespaces', 'weir.dev/operator');
      expect([spec.install, spec.version, status]).to.eql([{ strategy: 'deployment' }, '1.0.0', csv.status]);
      expect(spec.customresourcedefinitions).to.eql(csv.spec.customresourcedefinitions);
    }
  });

  it('keeps the whole of one that is still to be taken over', () => {
    for (const csv of [{}, { 'olm.managed': 'true', 'weir.dev/record': 'x' }].map(labelled))
      expect(csvSummary(csv)).to.equal(csv);
  });
});
