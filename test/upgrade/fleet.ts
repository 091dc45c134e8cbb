import { Broker } from '../../src/testing/broker.js';
import { ControlPlane } from '../../src/testing/index.js';
import { mosquitto, useCluster, usePrograms } from '../support/index.js';
import { Installation, showLogsOnFailure } from './installation.js';

export const toEast = ['--cluster', 'east'];

/** Gives the enclosing suite a hub and the agent of `east`, each with its own cluster. Neither is installed yet. */
export function useHubAndAgent() {
  usePrograms(mosquitto);
  const cluster = useCluster();
  const fleet = {} as { broker: Broker; spoke: ControlPlane; hub: Installation; agent: Installation };

  before(async () => {
    [fleet.broker, fleet.spoke] = await Promise.all([Broker.start(), ControlPlane.start()]);
    for (const plane of [cluster.plane, fleet.spoke]) await plane.kubectl(['create', 'namespace', 'team']);
    const config = ['--cloudevents-config', await fleet.broker.writeConfig()];
    fleet.hub = new Installation(cluster.plane, 'team', ['run', ...config]);
    fleet.agent = new Installation(fleet.spoke, 'team', ['agent', '--cluster-name', 'east', ...config]);
  });
  after(async () => {
    await Promise.all([fleet.hub?.stop(), fleet.agent?.stop()]);
    await Promise.all([fleet.broker?.stop(), fleet.spoke?.stop()]);
  });
  showLogsOnFailure(() => [fleet.hub, fleet.agent]);
  return fleet;
}
