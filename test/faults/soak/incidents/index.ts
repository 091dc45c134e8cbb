import type { Incident } from '../scene.js';
import type { World } from '../world.js';
import { adoption } from './adoption.js';
import { autoscaler } from './autoscaler.js';
import { costlyCheck } from './costly-check.js';
import { deadEndChannel } from './dead-end-channel.js';
import { decoy } from './decoy.js';
import { deniedRecreate, imagePolicy } from './denied-recreate.js';
import { finalizedResource } from './finalized-resource.js';
import { finishedJob } from './finished-job.js';
import { orphan, orphanPolicy } from './orphan.js';
import { refusedApply } from './refused-apply.js';
import { refusedRename } from './refused-rename.js';
import { replacedHead } from './replaced-head.js';
import { restore } from './restore.js';

/** Each name begins the names of that incident's namespaces. */
export const incidents: Record<string, Incident> = {
  'refused-rename': refusedRename,
  'denied-recreate': deniedRecreate,
  'replaced-head': replacedHead,
  orphan,
  restore,
  'refused-apply': refusedApply,
  adoption,
  'finished-job': finishedJob,
  autoscaler,
  'finalized-resource': finalizedResource,
  'costly-check': costlyCheck,
  decoy,
  'dead-end-channel': deadEndChannel,
};

export async function installPolicies({ hub, east }: Pick<World, 'hub' | 'east'>) {
  for (const object of [...imagePolicy, ...orphanPolicy]) await hub.api.apply(object);
  for (const object of imagePolicy) await east.api.apply(object);
}
