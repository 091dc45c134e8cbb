import { expect } from 'chai';
import { planTakeoverWrites, ReadTakeover } from '../../../../src/controllers/subscriptions/takeover/vertices.js';
import { decideTakeover } from '../../../../src/controllers/subscriptions/takeover/decide.js';
import { chain } from '../../../olm/support/bundles.js';
import { inputOf, operatorWith, through } from '../support.js';
import { csvOf, installOf, runningAt, scope } from './literals.js';

describe('A run during a takeover', () => {
  /** `csvs` are OLM's, and the catalog has these versions. Returns the versions that may be fetched, or why none. */
  async function hopsOf(objects, csvs, versions) {
    const client = {
      get: async (_, { name }) => csvs.find(({ metadata }) => metadata.name === name),
      list: async ({ kind }) => objects.filter((each) => each.kind === kind),
    };
    const operator = await operatorWith(chain('app', versions), {}, { csvs, scope, groups: [{}] });
    const { emitted } = await through(new ReadTakeover({}, client), await inputOf('fetch bundle', operator));
    return emitted.clusters[0].unresolved?.reason ?? emitted.candidates.map(({ offer }) => offer.record.version);
  }
  const withUids = (objects) => objects.map((each, uid) => ({ ...each, metadata: { ...each.metadata, uid } }));
  const running = withUids(runningAt('1.0.0'));
  const unfounded = csvOf('1.0.0', { crd: ['v1'] });

  it('takes no hop while a version runs, and finishes an install if none does', async () => {
    expect(await hopsOf(running, [csvOf('1.0.0')], ['1.0.0', '2.0.0'])).to.deep.equal([]);
    expect(await hopsOf([], [csvOf('1.0.0')], ['1.0.0', '2.0.0'])).to.deep.equal(['1.0.0']);
  });

  it("lets the catalog stand in only with a version that OLM had, if what OLM left won't do", async () => {
    expect(await hopsOf(running, [unfounded], ['1.0.0', '2.0.0'])).to.deep.equal(['1.0.0']);
    expect(await hopsOf(running, [unfounded, csvOf('2.0.0')], ['1.0.0', '2.0.0'])).to.deep.equal(['2.0.0']);
    expect(await hopsOf(running, [unfounded], ['2.0.0'])).to.equal('RequirementsNotMet');
  });

  it("deletes nothing of OLM's until the set is applied as this release renders it", async () => {
    const operator = await operatorWith(chain('app', ['1.0.0']));
    const takeover = decideTakeover(installOf(running), { scope });
    const deletionsWith = async (fields) => {
      const local = { head: { metadata: {} }, installed: { state: { applied: true } }, ...fields };
      const { emitted } = await through(planTakeoverWrites(), { operator, takeover, clusters: [local], stages: [] });
      return emitted.stages.flat().filter(({ verb }) => verb === 'delete').length;
    };
    expect(await deletionsWith({})).to.equal(2);
    for (const fields of [{ installed: { state: {} } }, { update: {} }, { error: new Error() }, { paused: true }])
      expect(await deletionsWith(fields), Object.keys(fields)[0]).to.equal(0);
  });
});
