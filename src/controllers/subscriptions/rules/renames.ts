import type { Write } from '../../../index.js';
import type { CatalogView } from '../../../olm/catalog/catalogs.js';
import { annotations } from '../../../olm/names.js';
import { findSource } from '../../../olm/resolve/offers.js';
import { parseRange } from '../../../olm/resolve/range.js';
import type { Release } from '../../../olm/resolve/requirements.js';
import type { Subscription } from '../../../types/olm/index.js';
import type { Operator } from './operator.js';
import { patchMetadata } from './writes.js';

/**
 * Whether a Subscription's package carries on from a release that was installed under another name. A `skipRange` says
 * nothing about whose versions it means, so it counts only for the Subscription that installed the release.
 */
export function continues(subscription: Subscription, release: Release, catalogs: readonly CatalogView[]): boolean {
  const { spec, status } = subscription;
  if (release.package === spec.name) return true;
  const source = findSource(subscription, catalogs);
  const pkg = source?.catalog?.packages.get(spec.name);
  const isOwn = status?.installedCSV === release.name;
  // The catalog may get the package later. Until then the status goes on showing what runs.
  if (!pkg) return isOwn && source?.settled === true;
  return [...pkg.channels.values()].some(({ entries }) =>
    entries.some(
      ({ name, replaces, skips = [], skipRange = '' }) =>
        [name, replaces, ...skips].includes(release.name) || (isOwn && parseRange(skipRange)?.(release.version)),
    ),
  );
}

/**
 * Makes what was installed under the former name this operator's own, so that the rename is a hop like any other. The
 * heads go last, since they are what shows that this is still to do. With no digest of inputs, each is rendered again.
 */
export function renameWrites({ key, inherited }: Operator): Write[][] {
  if (!inherited) return [];
  const own = { [annotations.operator]: key };
  return [
    inherited.records.map((object) => patchMetadata(object, { annotations: own })),
    inherited.heads.map((head) => patchMetadata(head, { annotations: { ...own, [annotations.inputs]: null } })),
  ].filter(({ length }) => length > 0);
}
