import { expect } from 'chai';
import { compareObject } from '../../../../src/controllers/slices/rules/comparison.js';
import { withMark } from '../../../../src/slices/mark.js';
import { object } from '../../../slices/objects.js';
import { planned, stateOf } from '../runs.js';

describe('An entry whose object is not its own', () => {
  const account = (labels) => object('v1', 'ServiceAccount', 'a', { metadata: { labels } });

  it("counts as applied if only OLM's labels differ", async () => {
    const compare = async (labels) => {
      const { entry } = stateOf(await planned([account(labels)]), 'a');
      const live = { ...entry.manifest, metadata: { ...entry.manifest.metadata, labels: {} } };
      return compareObject(entry, withMark(live, { set: 'shop/other', id: entry.id })).type;
    };
    expect(await compare({ 'olm.managed': 'true', 'operators.coreos.com/app.shop': '' })).to.equal('applied');
    expect(await compare({ team: 'shop' })).to.equal('conflict');
  });
});
