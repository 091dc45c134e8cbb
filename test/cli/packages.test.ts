import { expect } from 'chai';
import { detailLines, listLines, packagesIn, search } from '../../src/cli/packages/print.js';

const entries = [
  { name: 'p.v3', version: '3.0.0', replaces: 'p.v1', skips: ['p.v2', 'p.gone'], skipRange: '<3.0.0' },
  { name: 'p.v2', version: '2.0.0', deprecation: { message: 'It loses\ndata.' } },
  { name: 'p.v1', version: '1.0.0' },
];
const currentCSVDesc = {
  version: '3.0.0',
  keywords: ['Queue'],
  installModes: [{ type: 'OwnNamespace', supported: true }],
};
const pkg = {
  packageName: 'p',
  catalogSource: 'c',
  catalogSourceNamespace: 'olm',
  defaultChannel: 'stable',
  channels: [
    { name: 'old', currentCSV: 'p.v1', entries: entries.slice(2), deprecation: { message: 'Use stable.' } },
    { name: 'stable', currentCSV: 'p.v3', currentCSVDesc, entries },
  ],
};

describe('what weir packages prints', () => {
  it("shows each channel's graph, the default one first", () => {
    expect(detailLines(pkg)).to.eql([
      'Package:        p',
      'Catalog:        olm/c',
      'Install modes:  OwnNamespace',
      '',
      'Channel stable (default)',
      '  3.0.0 (head)  p.v3  replaces 1.0.0; skips 2.0.0, p.gone; skips <3.0.0',
      '  2.0.0         p.v2  deprecated: It loses data.',
      '  1.0.0         p.v1',
      '',
      'Channel old, deprecated: Use stable.',
      '  1.0.0 (head)  p.v1',
    ]);
  });

  it('lists a package once, and finds it by plain text in any case', () => {
    const packages = packagesIn([{ status: pkg }, { status: pkg }, {}]);
    expect(listLines(search(packages, 'queue')).slice(1)).to.eql(['p        3.0.0    stable (+1)  olm/c']);
    expect(search(packages, '.*')).to.eql([]);
  });

  it("has no control code of a catalog's, in any field", () => {
    const rich = { ...pkg, provider: { name: 'x' }, deprecation: { message: 'x' } };
    const noisy = JSON.parse(JSON.stringify(rich), (_, value) =>
      typeof value === 'string' ? `${value}\x1b[2J\x9b\r\x07\u202e` : value,
    );
    const text = [...detailLines(noisy), ...listLines([noisy])].join('');
    expect(text)
      .to.include('p?[2J')
      .and.not.match(/[^ -~]/);
  });
});
