import { expect } from 'chai';
import { ClusterServiceVersion, Subscription } from '../../../src/types/olm/index.js';
import { bundle } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe('The metrics that name an operator', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster, { timeouts: { install: 1000, failure: 60_000 } });
  const shows = (expected) =>
    eventually(async () => {
      const lines = (await weir.manager.registry.metrics()).match(/^(csv_|subscription_sync|weir_operator_).*/gm) ?? [];
      expect(lines.map((line) => line.replace(/^(subscription_sync.*) [1-9]\d*$/, '$1 N'))).to.have.members(expected);
    });

  it('follow it from a waiting upgrade to a failure, and go with it', async () => {
    const user = await tenant(cluster, [bundle('a', '1.0.0'), bundle('a', '2.0.0', { replaces: '1.0.0' })]);
    const csv = (version) => `namespace="${user.namespace}",name="a.v${version}",version="${version}"`;
    const syncs = (version) =>
      `subscription_sync_total{name="a",installed="a.v${version}",channel="stable",package="a",approval="Manual"} N`;
    const operator = `operator="${user.namespace}/a",cluster=""`;
    weir.stuck.add('example.com/a:2.0.0');
    await user.subscribe('a', { channel: 'stable', startingCSV: 'a.v1.0.0', installPlanApproval: 'Manual' });
    await user.approve('a', 'a.v1.0.0');
    await shows([
      `csv_succeeded{${csv('1.0.0')}} 1`,
      syncs('1.0.0'),
      `weir_operator_upgrade_waiting{${operator},reason="RequiresApproval"} 1`,
    ]);

    await user.approve('a', 'a.v2.0.0');
    await shows([
      `csv_succeeded{${csv('1.0.0')}} 0`,
      `csv_succeeded{${csv('2.0.0')}} 0`,
      `csv_abnormal{${csv('1.0.0')},phase="Replacing",reason="BeingReplaced"} 1`,
      `csv_abnormal{${csv('2.0.0')},phase="Failed",reason="InstallCheckFailed"} 1`,
      syncs('2.0.0'),
      `weir_operator_failing{${operator},reason="InstallCheckFailed"} 1`,
    ]);

    await user.delete(Subscription, 'a');
    for (const name of await user.names(ClusterServiceVersion)) await user.delete(ClusterServiceVersion, name);
    await shows([]);
  });
});
