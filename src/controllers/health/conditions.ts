import type { Subscription } from '../../types/olm/index.js';

type Condition = NonNullable<NonNullable<Subscription['status']>['conditions']>[number];

/**
 * Whether a true condition of a Subscription needs a person. The page, `weir status`, the metrics and the Events all go by
 * this. After a rollback the operator works, but is not what was asked for.
 */
export function needsPerson({ type }: Pick<Condition, 'type'>): boolean {
  return type.endsWith('Failed') || type === 'RolledBack' || type === 'InvalidAnnotation';
}

/** The conditions that are true, failures first. A rollback leads, since it explains the failures beside it. */
export function raisedOn({ status }: Subscription): Condition[] {
  const rank = (condition: Condition): number =>
    Number(needsPerson(condition)) + Number(condition.type === 'RolledBack');
  return (status?.conditions ?? [])
    .filter(({ type, status }) => status === 'True' && type !== 'Deprecated')
    .sort((a, b) => rank(b) - rank(a));
}
