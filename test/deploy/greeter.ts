import { join } from 'node:path';
import { tenant } from '../olm/support/weir.js';
import { root, type Cluster } from '../support/index.js';

/** Subscribes to the example operator in a new namespace, from a catalog there. */
export async function subscribeToGreeter(cluster: Cluster) {
  const user = await tenant(cluster, [join(root, 'examples/greeter-operator')]);
  await user.group({ targetNamespaces: [user.namespace] });
  await user.subscribe('greeter-operator', { channel: 'stable' });
  return { ...user, untilInstalled: () => user.installed('greeter-operator', 'greeter-operator.v0.1.0') };
}
