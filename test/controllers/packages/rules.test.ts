import { expect } from 'chai';
import fc from 'fast-check';
import { isObjectName } from '../../../src/types/names.js';
import { manifestOf } from '../../../src/controllers/packages/rules/manifest.js';
import { packageWrites } from '../../../src/controllers/packages/rules/writes.js';
import { PackageManifest } from '../../../src/types/olm/package-manifest.js';

function listing({
  name = 'p',
  catalog = 'c',
  channels = { stable: [{ name: 'v1.0.0' }] },
  summary = {},
  bundles = {},
} = {}) {
  const names = Object.values(channels).flatMap((entries) => entries.map((entry) => entry.name));
  return {
    source: { metadata: { name: catalog, namespace: 'olm', uid: catalog, labels: { team: 'x' } }, spec: {} },
    pkg: {
      name,
      defaultChannel: 'stable',
      channels: new Map(Object.entries(channels).map(([name, entries]) => [name, { name, entries }])),
      bundles: new Map(names.map((name) => [name, { name, version: name.slice(1), ...bundles[name] }])),
    },
    summaries: new Map(names.map((name) => [name, { labels: {}, description: {}, ...summary }])),
  };
}

describe('A PackageManifest', () => {
  it('lists versions from the highest, without withdrawn ones, and takes the head from the edges', () => {
    const stable = [
      { name: 'v1.9.0', replaces: 'v1.10.0', skips: ['v1.0.0'] },
      { name: 'v1.0.0' },
      { name: 'v1.10.0' },
    ];
    const bundles = { 'v1.0.0': { withdrawn: true }, 'v1.10.0': { deprecation: 'Old.' } };
    const twoHeads = [{ name: 'v1.0.0' }, { name: 'v1.10.0' }];
    const manifest = manifestOf(listing({ channels: { stable, twoHeads }, bundles }), 'p');
    expect(PackageManifest.parse(manifest).status.channels).to.eql([
      {
        name: 'stable',
        currentCSV: 'v1.9.0',
        currentCSVDesc: { version: '1.9.0' },
        entries: [
          { name: 'v1.10.0', version: '1.10.0', deprecation: { message: 'Old.' } },
          { ...stable[0], version: '1.9.0' },
        ],
      },
    ]);
  });

  it("has those of OLM's labels that can be stored, and a bundle cannot rename its catalog", () => {
    const labels = { catalog: 'other', 'operatorframework.io/arch.arm64': 'supported', 'no good': 'x', 'a/b/c': '' };
    const description = { provider: { name: 'Example', url: 'https://example.com' } };
    expect(manifestOf(listing({ summary: { labels, description } }), 'p').metadata.labels).to.eql({
      team: 'x',
      catalog: 'c',
      'catalog-namespace': 'olm',
      provider: 'Example',
      'operatorframework.io/arch.arm64': 'supported',
      'operatorframework.io/os.linux': 'supported',
    });
  });

  it('sheds descriptions until it fits, those of the default channel last', () => {
    const channels = { fast: [{ name: 'v2.0.0' }], stable: [{ name: 'v1.0.0' }] };
    const described = (length) =>
      manifestOf(listing({ channels, summary: { description: { description: 'x'.repeat(length) } } }), 'p')
        .status.channels.filter(({ currentCSVDesc }) => currentCSVDesc.description)
        .map(({ name }) => name);
    expect([200_000, 400_000, 600_000].map(described)).to.eql([['fast', 'stable'], ['stable'], []]);
  });
});

describe("A package's writes", () => {
  const writes = (listings, stored = [], silent = []) => packageWrites({ listings, stored, silent }).stages.flat();
  const storedFor = (listings) =>
    writes(listings).map(({ object }) => ({ ...object, metadata: { ...object.metadata, generation: 1 } }));
  const [first, second] = [listing({ catalog: 'first' }), listing({ catalog: 'second' })];

  it('give any two catalogs valid names of their own, whatever the package is called', () => {
    const property = fc.property(fc.string({ unit: 'binary', minLength: 1, maxLength: 300, size: 'max' }), (name) => {
      const listings = ['a.b', 'a-b', 'c'.repeat(253)].map((catalog) => listing({ name, catalog }));
      const stored = storedFor(listings);
      expect(new Set(stored.map(({ metadata }) => metadata.name).filter(isObjectName)).size).to.equal(3);
      expect(writes(listings, stored)).to.eql([]);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  it('leave the name and the content of a catalog that has not loaded', () => {
    const stored = storedFor([first, second]);
    expect(writes([second], stored, ['first'])).to.eql([]);
    expect(writes([first], stored, ['second'])).to.eql([]);
    expect(writes([], stored, ['first', 'second'])).to.eql([]);
  });

  it('pass the plain name on when its catalog drops the package', () => {
    const stored = storedFor([first, second]);
    expect(writes([second], stored).map(({ verb, object }) => [verb, object.metadata.name])).to.eql([
      ['update', 'p'],
      ['delete', stored[1].metadata.name],
    ]);
  });
});
