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
  /** Default: all, and `fleet` only if there is a `cloudeventsConfig`. `subscriptions` brings `catalogs` with it. */
  controllers?: readonly ControllerName[];
  namespace?: string;
  selector?: string;
  defaultServiceAccount?: string;
  registriesConfig?: string;
  globalCatalogNamespace?: string;
  cloudeventsConfig?: string;
  sourceId?: string;
  patience?: Patience;
}

/** Wires Weir's graphs. It reads the files that the options name, and makes no request. */
export async function wireControllers(manager: Manager, options: WeirOptions = {}): Promise<void> {
  const { namespace, selector, defaultServiceAccount, registriesConfig, patience } = options;
  const wanted = (name: ControllerName): boolean => options.controllers?.includes(name) ?? true;
  const shard = { namespace, selector };

  if (wanted('slices')) wireSlices(manager, { ...shard, defaultServiceAccount });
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

  const slices = sliceInformer(manager, shard);
  wireSubscriptions(manager, { ...shard, catalogs, olm, slices, defaultServiceAccount, patience });
  wireOperatorGroups(manager, olm, namespace);
}
