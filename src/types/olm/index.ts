export { CatalogSource } from './catalog-source.js';
export { ClusterServiceVersion, type ClusterServiceVersionStatus } from './cluster-service-version.js';
export type { LabelSelector, ObjectReference } from './common.js';
export { InstallPlan, type InstallPlanStatus, type InstallPlanStep } from './install-plan.js';
export { OperatorCondition } from './operator-condition.js';
export { OperatorGroup } from './operator-group.js';
export { Subscription, type SubscriptionConfig, type SubscriptionStatus } from './subscription.js';
