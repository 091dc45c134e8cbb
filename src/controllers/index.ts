export { hold } from '../index.js';
export type { AgentOptions } from './agent/graph.js';
export type { Extension, ExtensionContext } from './extend.js';
export type { ExtensionPoints } from './extension.js';
export {
  controllerNames,
  wireAgent,
  wireControllers,
  type ControllerName,
  type ExtensionOptions,
  type WeirOptions,
} from './wire.js';

export { ClusterProfile } from '../types/cluster-profile.js';
export { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../types/olm/index.js';
export { ResourceSlice } from '../types/resource-slice.js';

export type * from './event-parts.js';
export * from './fleet/index.js';
export * from './slices/index.js';
export * from './subscriptions/index.js';
