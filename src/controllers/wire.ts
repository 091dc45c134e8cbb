import type { Pace, Transport } from '../cloudevents/index.js';
import type { Manager } from '../index.js';
import type { AgentOptions } from './agent/graph.js';
import type { ClusterContact } from './cluster-contact.js';
import { extend, type Extension, type ExtensionContext } from './extend.js';
import { watchForOlm } from './olm-presence.js';
import { sliceInformer } from './slices/slice-cache.js';
import type { InstallTimeouts } from './subscriptions/rules/health.js';
import { wireCatalogs } from './catalogs/graph.js';
import { followRegistries } from './catalogs/registries-file.js';
import { wireHealth } from './health/graph.js';
import { wireOperatorGroups } from './operator-groups/graph.js';
import { wirePackages } from './packages/graph.js';
import { wireSlices } from './slices/graph.js';
import { defaultClusterNamespace } from './subscriptions/cluster-profiles.js';
import { wireSubscriptions } from './subscriptions/graph.js';

export const controllerNames = ['slices', 'catalogs', 'subscriptions', 'fleet'] as const;
export type ControllerName = (typeof controllerNames)[number];

export interface ExtensionOptions {
  /** Called in this order, once the graphs are wired. */
  extensions?: readonly Extension[] | undefined;
}

export interface WeirOptions extends ExtensionOptions {
  /** Default: all, and `fleet` only if there is a `cloudeventsConfig`. `subscriptions` brings `catalogs` with it, and `fleet` brings `slices`. */
  controllers?: readonly ControllerName[];
  namespace?: string;
  selector?: string;
  defaultServiceAccount?: string;
  registriesConfig?: string;
  globalCatalogNamespace?: string;
  /** Where the fleet's ClusterProfiles are. Default `weir-system`. */
  clusterNamespace?: string;
  cloudeventsConfig?: string;
  /** In place of a `cloudeventsConfig`. */
  transport?: Transport;
  sourceId?: string;
  timeouts?: InstallTimeouts;
  pace?: Partial<Pace>;
}

/** Wires Weir's graphs. It reads the files that the options name, and makes no request. */
export async function wireControllers(manager: Manager, options: WeirOptions = {}): Promise<void> {
  const { slices, contact } = await wireSets(manager, options);
  const subscriptions = await wireOlm(manager, options, contact);
  wireHealth(manager, {
    ...options,
    hasSets: slices !== undefined,
    hasCatalogs: needsCatalogs(options),
    operators: subscriptions?.watched,
    clusterNamespace: contact && (options.clusterNamespace ?? defaultClusterNamespace),
  });
  await extend(manager, { slices, subscriptions }, options.extensions);
}

/** Wires the graphs of `weir agent`. It makes no request. */
export async function wireAgent(manager: Manager, options: AgentOptions & ExtensionOptions): Promise<void> {
  const graph = await import('./agent/graph.js');
  const slices = graph.wireAgent(manager, options);
  wireHealth(manager, { namespace: options.namespace ?? graph.agentNamespace, hasSets: true });
  await extend(manager, { slices }, options.extensions);
}

const isWanted = (name: ControllerName, { controllers }: WeirOptions): boolean => controllers?.includes(name) ?? true;
const needsCatalogs = (options: WeirOptions): boolean =>
  isWanted('catalogs', options) || isWanted('subscriptions', options);

async function wireSets(
  manager: Manager,
  options: WeirOptions,
): Promise<{ slices?: ExtensionContext['slices']; contact?: ClusterContact }> {
  const { namespace, selector, defaultServiceAccount, sourceId, clusterNamespace = defaultClusterNamespace } = options;
  const scope = { namespace, selector, defaultServiceAccount };
  const transport = isWanted('fleet', options) ? await transportOf(options) : undefined;
  if (!transport) return isWanted('slices', options) ? { slices: wireSlices(manager, scope) } : {};

  const { wireFleet } = await import('./fleet/graph.js');
  const slices = wireSlices(manager, scope);
  // With the 30 s that a cluster has to answer, one that dies while idle shows within about a minute.
  const pace = { probe: 30_000, ...options.pace };
  const contact = wireFleet(manager, { ...scope, sourceId, pace, transport, slices, clusterNamespace });
  return { slices, contact };
}

async function wireOlm(
  manager: Manager,
  options: WeirOptions,
  contact: ClusterContact | undefined,
): Promise<ReturnType<typeof wireSubscriptions> | undefined> {
  const { namespace, selector, defaultServiceAccount, registriesConfig, timeouts, clusterNamespace } = options;
  if (!needsCatalogs(options)) return undefined;
  const olm = watchForOlm(manager);
  const catalogs = wireCatalogs(manager, {
    namespace,
    globalNamespace: options.globalCatalogNamespace,
    ...(registriesConfig && (await followRegistries(registriesConfig, manager))),
    olm,
  });
  wirePackages(manager, catalogs, olm, namespace);
  if (!isWanted('subscriptions', options)) return undefined;

  const scope = { namespace, selector, defaultServiceAccount };
  const slices = sliceInformer(manager, scope);
  const subscriptions = wireSubscriptions(manager, {
    ...scope,
    catalogs,
    olm,
    slices,
    contact,
    timeouts,
    clusterNamespace,
  });
  wireOperatorGroups(manager, olm, namespace);
  return subscriptions;
}

async function transportOf({ transport, cloudeventsConfig, controllers }: WeirOptions): Promise<Transport | undefined> {
  if (cloudeventsConfig) return (await import('../cloudevents/index.js')).loadTransport(cloudeventsConfig);
  if (controllers && !transport)
    throw new Error('The fleet controller needs a transport. Name its file with --cloudevents-config.');
  return transport;
}
