import { expect } from 'chai';
import { register } from 'prom-client';
import { ConfigMap, requeueAfter, RetryQueue, TerminalError } from '../../src/index.js';
import { managerOptions } from '../../src/runtime/command.js';
import { parseAddress } from '../../src/runtime/http.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { eventually, useCluster } from '../support/index.js';
import { configMap, useManagers } from './support.js';

const anyPort = '127.0.0.1:0';
const answer = async (url) => {
  const response = await fetch(url);
  return `${response.status} ${(await response.text()).trim()}`;
};

describe('Manager', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);

  it("serves controller-runtime's metrics and those of each vertex, from its own registry, with no label per object", async () => {
    const namespace = await cluster.namespace();
    await cluster.client.create(configMap(namespace, 'unique-name'));
    const manager = managerFor({ metricsBindAddress: anyPort, leaderElection: { namespace } });
    const script = [new TypeError('bug'), requeueAfter(1), new TerminalError('no')];
    const { lookup } = manager.controller('maps', { workers: 3 }).for(ConfigMap, { namespace });
    const sink = lookup.to(new Recorder({ script }));
    await manager.start();
    await eventually(() => sink.events.length === 3);

    const text = await answer(`${manager.urls.metrics}/metrics`);
    const queue = '{name="maps",controller="maps"';
    expect(text.split('\n')).to.include.members([
      'controller_runtime_reconcile_total{controller="maps",result="success"} 0',
      'controller_runtime_reconcile_total{controller="maps",result="error"} 2',
      'controller_runtime_reconcile_total{controller="maps",result="requeue_after"} 1',
      'controller_runtime_reconcile_errors_total{controller="maps"} 2',
      'controller_runtime_terminal_reconcile_errors_total{controller="maps"} 1',
      'controller_runtime_reconcile_panics_total{controller="maps"} 1',
      'controller_runtime_reconcile_timeouts_total{controller="maps"} 0',
      'controller_runtime_reconcile_time_seconds_count{controller="maps"} 3',
      'controller_runtime_reconcile_time_seconds_bucket{le="60",controller="maps"} 3',
      'controller_runtime_active_workers{controller="maps"} 0',
      'controller_runtime_max_concurrent_reconciles{controller="maps"} 3',
      `workqueue_depth${queue},priority="-100"} 0`,
      `workqueue_adds_total${queue}} 3`,
      `workqueue_retries_total${queue}} 2`,
      `workqueue_queue_duration_seconds_count${queue}} 3`,
      `workqueue_work_duration_seconds_count${queue}} 3`,
      `workqueue_unfinished_work_seconds${queue}} 0`,
      `workqueue_longest_running_processor_seconds${queue}} 0`,
      `rest_client_requests_total{code="201",method="POST",host="127.0.0.1:${cluster.plane.port}"} 1`,
      'leader_election_master_status{name="weir"} 1',
      'weir_vertex_events_received_total{vertex="recorder",role="observer"} 3',
      'weir_vertex_errors_total{vertex="recorder",role="observer"} 2',
    ]);
    expect(text).to.not.include('unique-name');
    expect(register.getMetricsAsArray()).to.deep.equal([]);
  });

  it('says on /readyz what it waits for, and stays healthy while the API server is out of reach', async () => {
    const relay = await cluster.plane.relay();
    const restore = relay.intercept(() => true, 'reset');
    const manager = managerFor({ kubeconfig: relay.kubeconfig, healthProbeBindAddress: anyPort });
    manager.informer(ConfigMap);
    const started = manager.start();
    await eventually(async () =>
      expect(await answer(`${manager.urls.probes}/readyz`)).to.match(/^503 waiting for ConfigMap: GET/),
    );
    expect(await answer(`${manager.urls.probes}/healthz`)).to.equal('200 ok');
    restore();
    await started;
    expect(await answer(`${manager.urls.probes}/readyz`)).to.equal('200 ok');
  });

  it('fails /healthz while a run is stuck', async () => {
    const time = new VirtualTime();
    const manager = managerFor({ scheduler: time, healthProbeBindAddress: anyPort });
    const queue = manager.source('keys', ['a']).to(new RetryQueue('jobs', { scheduler: time }));
    queue.to(new Recorder({ script: [() => time.sleep(1_000_000)] }));
    await manager.start();
    await time.advance(901_000);
    expect(await answer(`${manager.urls.probes}/healthz`)).to.equal('503 jobs has been running a for 901 s');
    await time.advance(100_000);
    expect(await answer(`${manager.urls.probes}/healthz`)).to.equal('200 ok');
  });

  it('at a stop leaves the backlog after a second, and aborts running work after 25', async () => {
    const time = new VirtualTime();
    const manager = managerFor({ scheduler: time });
    const untilAborted = (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
    const sink = manager
      .source('keys', ['a', 'b', 'c'])
      .to(new RetryQueue('jobs', { scheduler: time }))
      .to(new Recorder({ script: [() => time.sleep(500), untilAborted] }));
    await manager.start();
    const stopped = manager.stop().then(() => time.now());
    await time.advance(60_000);
    expect([await stopped, sink.events]).to.deep.equal([25_000, ['a', 'b']]);
  });

  it('refuses to start on a missing kubeconfig, a taken port or wrong wiring', async () => {
    const refusal = (manager) => manager.start().catch(({ message }) => message);
    expect(await refusal(managerFor({ kubeconfig: 'no-such-file' }))).to.include(
      'Cannot read the kubeconfig no-such-file',
    );
    expect(await refusal(managerFor({ metricsBindAddress: String(cluster.plane.port) }))).to.include(
      `Cannot listen on ${cluster.plane.port}`,
    );
    const unfinished = managerFor();
    unfinished.controller('maps').for(ConfigMap);
    expect(await refusal(unfinished)).to.equal(
      'The graph cannot start: "maps lookup" leads nowhere (end it with .reconcile(handler), or .to(observer(name, handler))).',
    );
  });

  it('gives each shard a Lease of its own', () => {
    const shards = [{}, { namespace: 'a' }, { namespace: 'b' }, { selector: 'a' }, { namespace: 'a', selector: 'a' }];
    const names = shards.map((shard) => managerOptions('weir', { leaderElect: true, ...shard }).leaderElection.name);
    expect([names[0], new Set(names).size]).to.deep.equal(['weir', 5]);
  });

  it('reads a bare port as loopback, and a leading colon as every interface', () => {
    expect(['80', ':80', 'host:80', '[::1]:80'].map((address) => parseAddress(address).host)).to.deep.equal([
      '127.0.0.1',
      undefined,
      'host',
      '::1',
    ]);
    expect(() => parseAddress('localhost')).to.throw('"localhost" is not an address.');
  });
});
