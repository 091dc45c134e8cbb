import { filter } from 'rxjs';
import { observer, RetryQueue, step, WriteStages, type Manager, type Written } from '../../index.js';
import type { OlmPresence } from '../olm-presence.js';
import { outcomeOfWrites } from '../write-outcome.js';
import { ConfirmWithdrawal } from './confirm.js';
import { GatherGroup } from './gather-group.js';
import { GatherTargets } from './gather-targets.js';
import type { GatheredGroup, GroupWrites } from './rules/group.js';
import { labelWrites } from './rules/labels.js';
import { roleWrites } from './rules/roles.js';
import { groupUpdates } from './rules/status.js';
import { wireGroupTriggers } from './triggers.js';
import { watchGroups } from './watches.js';

/** Keeps each OperatorGroup's status, its three roles, and its label on its target namespaces. */
export function wireOperatorGroups(manager: Manager, olm: OlmPresence, namespace: string | undefined): void {
  const { client, scheduler, observers } = manager;
  const watched = watchGroups(manager, namespace);
  const options = { workers: 4, backoff: { first: 50, max: 30_000 }, scheduler };
  const [byName, byUid] = [new RetryQueue('operator-groups', options), new RetryQueue('group-targets', options)];
  wireGroupTriggers({ byName, byUid }, watched, olm, namespace);

  const { groups, csvs, roles, namespaces, accounts } = watched;
  const caches = { groups: groups.cache, namespaces: namespaces.cache };
  const unlessOlmRuns = filter<string>(() => !olm.isRunning());
  const gather = new GatherGroup({ ...caches, csvs: csvs.cache, roles: roles.cache, accounts: accounts.cache });
  const confirm = new ConfirmWithdrawal(client);
  const write = new WriteStages<GroupWrites>('write for group', { width: 4 });
  byName.to(gather, unlessOlmRuns);
  gather.to(step('report group', (found: GatheredGroup) => groupUpdates(found, manager.date()))).to(observers.status);
  gather.to(step('plan group roles', roleWrites)).to(confirm);
  byUid.to(new GatherTargets(caches, namespace), unlessOlmRuns).to(step('plan target labels', labelWrites)).to(confirm);
  confirm.to(write).to(observer('settle group', ({ attempts }: Written<GroupWrites>) => outcomeOfWrites(attempts)));
  for (const verb of ['apply', 'patch', 'delete'] as const) write.writes.to(observers[verb]);
}
