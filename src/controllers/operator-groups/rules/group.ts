import type { ClusterRole, GroupVersionKind, KubeObject, ObjectName, Staged } from '../../../index.js';
import type { OperatorGroup } from '../../../types/olm/index.js';

/** What the cluster holds about one OperatorGroup. */
export interface GatheredGroup {
  readonly name: ObjectName;
  /** Undefined once it has gone. */
  readonly group: OperatorGroup | undefined;
  readonly targets: readonly string[];
  /** What the operators of its namespace provide. */
  readonly apis: readonly GroupVersionKind[];
  /** The metadata of the ServiceAccount that it names, if that exists. */
  readonly account: KubeObject | undefined;
  readonly roles: readonly ClusterRole[];
}

/** What the cluster holds about the label of one OperatorGroup. */
export interface GatheredTargets {
  readonly uid: string;
  /** Undefined once it has gone. */
  readonly group: OperatorGroup | undefined;
  /** Those of its targets that exist. */
  readonly targets: readonly KubeObject[];
  readonly labelled: readonly KubeObject[];
}

export interface GroupWrites extends Staged {
  /** Whether the writes take something away because a group or an operator has gone. */
  readonly withdraws: boolean;
  /** The group that they take for gone, by as much as is known of it. */
  readonly gone?: Partial<ObjectName & { uid: string }>;
}
