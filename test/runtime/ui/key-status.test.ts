import { expect } from 'chai';
import { CacheLookup } from '../../../src/graph/index.js';
import { keyHealthOf, keyStatusOf } from '../../../src/runtime/ui/key-status.js';

const lookupOver = (store) => [new CacheLookup({ name: 'store', synced: true, ...store })];

describe('the status of a key', () => {
  const cases = [
    ['ok', undefined, ['Ready=True', 'Syncing=False', 'CatalogSourcesUnhealthy=False']],
    ['waiting', 'Ready', ['Ready=Unknown']],
    ['waiting', 'InstallPlanPending', ['InstallPlanPending=True']],
    ['failing', 'ResolutionFailed', ['InstallPlanPending=True', 'ResolutionFailed=True']],
  ];
  for (const [health, obstacle, words] of cases) {
    it(`is ${health} with ${words.join(', ')}`, () => {
      const conditions = words.map((pair) => pair.split('=')).map(([type, status]) => ({ type, status }));
      const status = keyStatusOf(lookupOver({ peek: () => ({ status: { conditions } }) }), 'key');
      expect([keyHealthOf(false, status), status.obstacle?.type]).to.deep.equal([health, obstacle]);
    });
  }

  it("is never read through a store's own get, which may have side effects", () => {
    const status = keyStatusOf(lookupOver({ get: () => expect.fail('It was called') }), 'key');
    expect(status.conditions).to.deep.equal([]);
  });
});
