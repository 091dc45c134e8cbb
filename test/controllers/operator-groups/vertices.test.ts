import { expect } from 'chai';
import { GatherGroup } from '../../../src/controllers/operator-groups/gather-group.js';
import { reportTargets } from '../../../src/controllers/operator-groups/report-targets.js';
import { cacheOf } from '../../../src/testing/index.js';
import { run } from '../fleet/slices.js';

describe("The OperatorGroup graph's vertices", () => {
  const namespaces = [{ metadata: { name: 'a', labels: { team: 'x' } } }, { metadata: { name: 'b' } }];
  const group = { metadata: { namespace: 'a', name: 'g' }, spec: { selector: { matchLabels: { team: 'x' } } } };

  it('gather Namespaces only for a group with a selector', async () => {
    const gather = async (group) => (await run(new GatherGroup(cacheOf([group]), cacheOf(namespaces)), 'a/g')).event;
    expect(await gather(group)).to.eql({ group, namespaces });
    expect((await gather({ ...group, spec: {} })).namespaces).to.eql([]);
  });

  it('report the target namespaces, and keep the stored time while they are the same', async () => {
    const [{ status }] = (
      await run(
        reportTargets(() => 1000),
        { group, namespaces },
      )
    ).event;
    expect(status(group)).to.eql({ namespaces: ['a'], lastUpdated: '1970-01-01T00:00:01Z' });
    const stored = { namespaces: ['a'], lastUpdated: 'earlier' };
    expect(status({ ...group, status: stored })).to.equal(stored);
  });
});
