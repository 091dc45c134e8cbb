import { wellFormed } from '../../../../formats/text.js';
import type { CatalogView } from '../../../../olm/catalog/catalogs.js';
import type { Condition } from '../../../../types/conditions.js';
import type { KubeObject } from '../../../../types/object.js';
import type { InstallPlan, InstallPlanStep, SubscriptionStatus } from '../../../../types/olm/index.js';

/** What one object's status should say. It has no timestamps. Those are added to what has changed when it is written. */
export type StatusReport = PlanReport | SubscriptionReport | CsvReport;

export interface Report<Kind> {
  readonly kind: Kind;
  readonly object: KubeObject;
  /** Whether nothing more is about to happen, so that there is no point in holding the write back. */
  readonly urgent: boolean;
}

export interface PlanReport extends Report<'InstallPlan'> {
  readonly phase: 'RequiresApproval' | 'Installing' | 'Complete' | 'Failed';
  readonly source?: string;
  readonly failure?: { reason: string; message: string };
  readonly steps?: InstallPlanStep[] | undefined;
  /** Why an approved hop has not begun. */
  readonly waitsFor?: string | undefined;
  /** What approval would do, where a count of the steps would mislead. */
  readonly effect?: string;
  /** What a hop that waits would change. */
  readonly summary?: string | undefined;
}

export interface SubscriptionReport extends Report<'Subscription'> {
  readonly versions: Pick<SubscriptionStatus, 'state' | 'currentCSV' | 'installedCSV'>;
  readonly plan?: InstallPlan | undefined;
  readonly conditions: readonly UndatedCondition[];
  readonly catalogs: readonly Omit<CatalogView, 'catalog'>[];
}

export interface CsvReport extends Report<'ClusterServiceVersion'> {
  readonly phase: string;
  readonly reason: string;
  readonly message: string;
}

export type UndatedCondition = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

export function reportId({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}

/** Keeps the start of a long message, which has the cause, and its end, which has the advice. */
export function truncate(message: string): string {
  return wellFormed(message.length > 2000 ? `${message.slice(0, 1700)} … ${message.slice(-290)}` : message);
}

/** Says which cluster of the fleet a message is about. */
export function onCluster(cluster: string | undefined, message: string): string {
  return cluster ? `On cluster ${cluster}: ${message}` : message;
}
