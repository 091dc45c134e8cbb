import coerce from 'semver/functions/coerce.js';
import compare from 'semver/functions/compare.js';
import type { CustomResourceDefinition } from '../../types/builtin.js';
import { listOf, Refusal } from '../refusal.js';
import { crdsAmong } from '../render/shipped.js';
import type { Material } from './assemble.js';
import type { Readers } from './readers.js';
import type { Operator, Peer } from './operator.js';

/** Refuses a bundle that this cluster cannot take, before anything of it is applied. */
export async function assertFitsCluster(operator: Operator, material: Material, read: Readers): Promise<void> {
  const { name } = material.release;
  const least = coerce(material.blueprint.spec.minKubeVersion);
  // A provider's suffix, as in v1.30.0-gke.1, would sort as a prerelease. Coercion drops it.
  const running = least && coerce(await read.kubernetesVersion());
  if (running && compare(running, least) < 0) {
    throw new Refusal(
      'RequirementsNotMet',
      `${name} needs Kubernetes ${least.version} or later (its minKubeVersion), and this cluster runs ${running.version}; ` +
        'upgrade the cluster or choose an earlier version.',
    );
  }

  const crds = crdsAmong(material.shipped).filter(({ metadata }) => operator.crd(metadata.name));
  const peers = crds.length > 0 ? operator.peers() : [];
  // The highest version owns the CRDs, so a lower one changes none.
  if (peers.some(({ release }) => compare(release.version, material.release.version) > 0)) return;
  for (const crd of crds) {
    for (const peer of peers) assertStillServes(crd, peer, name);
    const stored = await read.storedVersions(crd.metadata.name);
    const dropped = stored.filter((version) => !crd.spec?.versions?.some((kept) => kept.name === version));
    if (dropped.length > 0) {
      throw new Refusal(
        'StoredVersionDropped',
        `${name} drops ${listOf(dropped)} from CRD ${crd.metadata.name}, and resources may still be stored in that version; ` +
          "migrate them, then remove it from the CRD's status.storedVersions.",
      );
    }
  }
}

function assertStillServes({ metadata, spec }: CustomResourceDefinition, peer: Peer, name: string): void {
  const lost = peer.release.provides
    .map((api) => api.split('/'))
    .filter(([group, , kind]) => group === spec?.group && kind === spec.names?.kind)
    .find(([, version]) => !spec.versions?.some((kept) => kept.name === version && kept.served));
  if (!lost) return;
  peer.follow();
  throw new Refusal(
    'OwnerConflict',
    `${name} stops serving ${lost[1]} of CRD ${metadata.name}, which ${peer.release.name} in namespace ${peer.namespace} uses; upgrade or remove that first.`,
  );
}
