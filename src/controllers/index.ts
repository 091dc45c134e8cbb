import type { Pace, Transport } from '../cloudevents/index.js';
import type { Manager } from '../index.js';
import { watchForOlm } from '../observers/operator/olm-presence.js';
import { sliceInformer } from '../observers/slices/slice-cache.js';
import type { Patience } from '../olm/operator/health.js';
import { wireCatalogs } from './catalogs.js';
import { wireOperatorGroups } from './operator-groups.js';
import { wireSlices } from './slices.js';
import { wireSubscriptions } from './subscriptions.js';

export const controllerNames = ['slices', 'catalogs', 'subscriptions', 'fleet'] as const;
export type ControllerName = (typeof controllerNames)[number];

export interface WeirOptions {
  /** Default: all, and `fleet` only if there is a `cloudeventsConfig`. `subscriptions` brings `catalogs` with it, and `fleet` brings `slices`. */
  controllers?: readonly ControllerName[];
  namespace?: string;
  selector?: string;
  defaultServiceAccount?: string;
  registriesConfig?: string;
  globalCatalogNamespace?: string;
  cloudeventsConfig?: string;
  /** In place of a `cloudeventsConfig`. */
  transport?: Transport;
  sourceId?: string;
  patience?: Patience;
  pace?: Partial<Pace>;
}

/** Wires Weir's graphs. It reads the files that the options name, and makes no request. */
export async function wireControllers(manager: Manager, options: WeirOptions = {}): Promise<void> {
  const { namespace, selector, defaultServiceAccount, registriesConfig, sourceId, patience, pace } = options;
  const wanted = (name: ControllerName): boolean => options.controllers?.includes(name) ?? true;
  const scope = { namespace, selector, defaultServiceAccount };

  const transport = wanted('fleet') ? await transportOf(options) : undefined;
  if (transport) {
    const { wireFleet } = await import('./fleet.js');
    wireFleet(manager, { ...scope, sourceId, pace, transport, slices: wireSlices(manager, scope) });
  } else if (wanted('slices')) {
    wireSlices(manager, scope);
  }
  if (!wanted('catalogs') && !wanted('subscriptions')) return;

  const olm = watchForOlm(manager);
  const registries = registriesConfig
    ? await (await import('../olm/catalog/oci/registries.js')).readRegistries(registriesConfig)
    : undefined;
  const catalogs = wireCatalogs(manager, {
    namespace,
    globalNamespace: options.globalCatalogNamespace,
    registries,
    olm,
  });
  if (!wanted('subscriptions')) return;

  const slices = sliceInformer(manager, scope);
  wireSubscriptions(manager, { ...scope, catalogs, olm, slices, patience });
  wireOperatorGroups(manager, olm, namespace);
}

async function transportOf({ transport, cloudeventsConfig, controllers }: WeirOptions): Promise<Transport | undefined> {
  if (cloudeventsConfig) return (await import('../cloudevents/index.js')).loadTransport(cloudeventsConfig);
  if (controllers && !transport)
    throw new Error('The fleet controller needs a transport. Name its file with --cloudevents-config.');
  return transport;
}
