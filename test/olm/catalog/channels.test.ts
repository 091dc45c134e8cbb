import { expect } from 'chai';
import fc from 'fast-check';
import { withOneHead } from '../../../src/olm/catalog/channels.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { bundleFiles, failureOf, folderOf } from './support/fixtures.js';

const headsOf = (entries) =>
  entries.filter(({ name }) => !entries.some(({ replaces, skips = [] }) => replaces === name || skips.includes(name)));

describe('the channels of bundle folders', () => {
  const packageOf = async (...bundles) => (await readCatalog(bundles.map(folderOf))).catalog.packages.get('a');

  it('come from the annotations, with the default of the newest bundle that names one', async () => {
    const preferring = (channel) => ({ 'operators.operatorframework.io.bundle.channel.default.v1': channel });
    const { defaultChannel, channels } = await packageOf(
      bundleFiles('a', '1.10.0', { channels: 'fast, stable', annotations: preferring('fast') }),
      bundleFiles('a', '1.9.0', { annotations: preferring('stable') }),
      bundleFiles('a', '2.0.0', { channels: 'next', annotations: preferring('absent') }),
    );
    expect(defaultChannel).to.equal('fast');
    expect([...channels.keys()]).to.deep.equal(['fast', 'next', 'stable']);
    expect(channels.get('stable').entries).to.deep.equal([
      { name: 'a.v1.9.0' },
      { name: 'a.v1.10.0', replaces: 'a.v1.9.0' },
    ]);
  });

  it('are never guessed from a value that is empty, or that YAML reads as a number', async () => {
    expect(await failureOf(packageOf(bundleFiles('a', '1.0.0', { channels: null })))).to.contain('does not give');
    expect(await failureOf(packageOf(bundleFiles('a', '1.0.0', { channels: 4.1 })))).to.contain('put it in quotes');
    const { channels } = await packageOf(bundleFiles('a', '1.0.0', { channels: '4.10', annotations: { other: 4.6 } }));
    expect(channels).to.have.keys('4.10');
  });

  it('keep edges that already give one head, even against version order', () => {
    const entries = [{ name: '1', replaces: '2' }, { name: '2' }];
    expect(withOneHead(entries)).to.deep.equal(entries);
  });

  it('keep an edge to a missing version as a skip when they close the gap', () => {
    expect(withOneHead([{ name: '1' }, { name: '3', replaces: '2', skipRange: '<3.0.0' }])).to.deep.equal([
      { name: '1' },
      { name: '3', replaces: '1', skips: ['2'], skipRange: '<3.0.0' },
    ]);
  });

  it('always have the newest version as their one head', () => {
    const edges = fc.record({ replaces: fc.option(fc.nat()), skips: fc.array(fc.nat(), { maxLength: 2 }) });
    const property = fc.property(fc.array(edges, { minLength: 1 }), (all) => {
      const entries = all.map(({ replaces, skips }, index) => {
        const older = (number) => String((number % (index + 1)) - 1);
        return {
          name: String(index),
          skips: skips.map(older),
          ...(replaces !== null && { replaces: older(replaces) }),
        };
      });
      expect(headsOf(withOneHead(entries)).map(({ name }) => name)).to.deep.equal([String(all.length - 1)]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
