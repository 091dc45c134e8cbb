import { Broker } from '../../../src/testing/broker.js';
import { ControlPlane } from '../../../src/testing/control-plane.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { crdsOf, mosquitto, usePrograms } from '../../support/index.js';
import { apiOf, type Api } from './api.js';
import { auditOf } from './audit.js';
import type { ClusterName } from './ledger.js';
import { Outages } from './outages.js';
import { Replica } from './replica.js';
import { isStuck } from './sets.js';

export interface Site {
  name: ClusterName;
  plane: ControlPlane;
  api: Api;
  audit: ReturnType<typeof auditOf>;
}

/** Gives the enclosing suite a hub with two replicas of `weir run`, a broker, and a second cluster with `weir agent`. */
export function useWorld() {
  usePrograms(mosquitto);
  const world = { outages: new Outages() } as {
    hub: Site;
    east: Site;
    broker: Broker;
    replicas: Replica[];
    agent: Replica;
    outages: Outages;
  };
  const stops: (() => unknown)[] = [];
  const kept = <T extends { stop(): unknown }>(thing: T) => (stops.push(() => thing.stop()), thing);

  async function startSite(name: ClusterName, crds): Promise<Site> {
    const audit = auditOf(name);
    const plane = kept(await ControlPlane.start({ crds, apiServerArgs: audit.apiServerArgs }));
    plane.rollOutDeployments({ filter: (deployment) => !isStuck(deployment) });
    const api = apiOf(plane);
    stops.push(api.close);
    return { name, plane, api, audit };
  }

  before(async function startWorld() {
    this.timeout(20 * 60_000);
    const hub = await startSite('hub', crdsOf('weir'));
    const east = await startSite('east', [ResourceSlice]);
    const broker = kept(await Broker.start());
    const run = async (name) => kept(await Replica.start(name, ['run', '--leader-elect'], hub.plane, broker));
    const replicas = [await run('replica-1'), await run('replica-2')];
    const agent = kept(await Replica.start('agent', ['agent', '--cluster-name=east'], east.plane, broker));
    Object.assign(world, { hub, east, broker, replicas, agent });
  });
  after(async function stopWorld() {
    for (const stop of stops.reverse()) await stop();
  });
  return world;
}

export type World = ReturnType<typeof useWorld>;
