import { expect } from 'chai';
import { Registry } from 'prom-client';
import { measureOperators } from '../../../src/controllers/subscriptions/metrics.js';
import { cacheOf } from '../../../src/testing/index.js';

describe('The metrics of an operator on a fleet', () => {
  const installed = {
    release: { name: 'a.v1' },
    state: { applied: true, ready: true, message: '', observedGeneration: 1 },
  };
  const queued = { record: { name: 'a.v2' } };
  const clusters = [
    { name: 'well', installed },
    { name: 'silent', installed, health: { failure: { reason: 'ClusterSilent', message: '' } } },
    { name: 'held', installed, hop: { hold: { reason: 'ChangeFreeze', message: '' } } },
    { name: 'paused', installed, paused: true, queued },
    { name: 'needed', installed, noUpgrade: { reason: 'RequiredByDependent', message: '' } },
    { name: 'needy', installed, hop: { hold: { reason: 'Installing', message: '' } } },
    { name: 'pinned', installed, noUpgrade: { reason: 'VersionOutOfRange', message: '' } },
    { name: 'new', hop: { hold: { reason: 'RequiresApproval', message: '' } } },
  ];
  const run = { operator: { key: 'team/a', csvs: [], subscriptions: [] }, clusters, attempts: [] };
  const series = async (serving, ...events) => {
    const registry = new Registry();
    const observer = measureOperators({ registry }, { csvs: cacheOf([]), subscriptions: cacheOf([]) }, () => serving);
    for (const event of events) await observer.notify(event);
    return (await registry.metrics()).match(/^\w.*/gm) ?? [];
  };

  it('name each cluster that fails or whose upgrade waits, until a run without writes says otherwise', async () => {
    const wrote = { ...run, clusters: [], attempts: [{ result: { type: 'written' } }] };
    expect(await series(true, run, wrote)).to.eql([
      'weir_operator_failing{operator="team/a",cluster="silent",reason="ClusterSilent"} 1',
      'weir_operator_upgrade_waiting{operator="team/a",cluster="held",reason="ChangeFreeze"} 1',
      'weir_operator_upgrade_waiting{operator="team/a",cluster="paused",reason="Paused"} 1',
      'weir_operator_upgrade_waiting{operator="team/a",cluster="needed",reason="RequiredByDependent"} 1',
      'weir_operator_upgrade_waiting{operator="team/a",cluster="needy",reason="Installing"} 1',
    ]);
    expect(await series(true, run, { ...run, clusters: clusters.slice(0, 1) })).to.eql([]);
  });

  it('are absent while this process does not serve it', async () => {
    expect(await series(false, run)).to.eql([]);
  });
});
