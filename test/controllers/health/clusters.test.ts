import { expect } from 'chai';
import { clustersOverview } from '../../../src/controllers/health/clusters.js';
import { ageOf, treeLines } from '../../../src/cli/overview/print.js';
import { compact } from '../../../src/controllers/slices/rules/compact.js';
import { operatorOn, reportedSet } from './fixtures.js';

const now = Date.parse('2026-01-01T12:00:00Z');
const record = (clusters, updated = '2026-01-01T11:59:30Z', source = 'hub') => ({
  source,
  updated,
  clusters: new Map(Object.entries(clusters)),
});
const answering = { lastHeard: '2026-01-01T11:59:00Z', answers: true };
const overview = ({ slices = [], ...fleet }) =>
  clustersOverview({ profiles: [], records: [], ...fleet, slices: slices.map(compact) }, now);
const lines = (fleet) =>
  overview(fleet)
    .flatMap((node) => treeLines(node))
    .map((line) => line.replace(/\w+ ago/, 'N ago'));

describe('The overview of clusters', () => {
  it('shows those with a profile or a set, with contact, versions and health', () => {
    const slices = [
      operatorOn('west', '1.0.0', { reason: 'ClusterSilent', message: 'The cluster west does not answer' }),
      operatorOn('east', '2.0.0'),
      reportedSet([], [], { name: 'app', cluster: 'east', reason: 'Failed', message: '1 error\nweb: denied' }),
      reportedSet([], [], { name: 'local' }),
    ];
    const records = [record({ east: answering, west: { lastHeard: '2026-01-01T09:00:00Z', answers: false } })];
    expect(lines({ profiles: ['north', 'east'], records, slices })).to.eql([
      '✗ Cluster east: Answering, last heard N ago (2026-01-01T11:59:00Z)',
      '├─ ✗ ResourceSlice ns/app: Failed',
      '│    1 error',
      '│    web: denied',
      '└─ ✓ Operator ns/a 2.0.0: Ready',
      '… Cluster north: Unknown',
      '  The hub asks a cluster only once it has a set for it.',
      '✗ Cluster west: Silent, last heard N ago (2026-01-01T09:00:00Z)',
      '└─ ✗ Operator ns/a 1.0.0: ClusterSilent',
      '     The cluster west does not answer',
    ]);
  });

  for (const [why, records] of Object.entries({
    'No hub has recorded it': [record({ west: answering })],
    'The hub hub has recorded nothing since 2026-01-01T11:57:00Z': [
      record({ east: answering }, '2026-01-01T11:57:00Z'),
    ],
    'The hub is waiting for its answer': [record({ east: { lastHeard: answering.lastHeard } })],
  })) {
    it(`does not count a cluster with ready sets as ready: ${why}`, () => {
      const [east] = overview({ records, slices: [operatorOn('east', '1.0.0')] });
      expect(east).to.include({ state: 'Unknown', health: 'Progressing' });
      expect(east.messages[0]).to.contain(why);
    });
  }

  it('goes by the newest record of a cluster, and shows none that only a record has', () => {
    const retired = record({ east: { answers: false }, gone: answering }, '2025-01-01T00:00:00Z', 'old');
    const nodes = overview({ records: [retired, record({ east: answering })], profiles: ['east'] });
    expect(nodes.map(({ name, state, health }) => [name, state, health])).to.eql([['east', 'Answering', 'Ready']]);
  });

  it('shows a set under the cluster that it is leaving, with no version', () => {
    const head = operatorOn('east', '2.0.0');
    head.metadata.annotations['weir.dev/delivery'] = '{"to":"east","from":["west"]}';
    expect(lines({ slices: [head] }).at(-1)).to.equal('└─ … Operator ns/a: Withdrawing');
  });

  it("prints all of a cluster's sets, and keeps a name from steering the terminal", () => {
    const slices = Array.from({ length: 30 }, (_, n) => reportedSet([], [], { name: `set-${n}`, cluster: 'east' }));
    for (const { metadata } of slices) metadata.annotations['weir.dev/cluster'] = '\u001b[2J';
    expect(lines({ slices })).to.have.length(32);
    expect(lines({ slices })[0]).to.equal('… Cluster ?[2J: Unknown');
  });

  it('gives ages in one unit, and none below zero', () => {
    expect([-5, 119, 120, 7_200, 200_000].map((seconds) => ageOf(seconds * 1000))).to.eql([
      '0s',
      '119s',
      '2m',
      '2h',
      '2d',
    ]);
  });
});
