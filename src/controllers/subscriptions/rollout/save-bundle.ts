import { Gather, Secret, toKeys } from '../../../index.js';
import type { Client, Context, KubeObject, Manager, Sink, Write } from '../../../index.js';
import { savedBundleLabel } from '../../../olm/names.js';
import { readInstalledBundle } from '../installed-set.js';
import { isDeleted } from '../rules/operator.js';
import { operatorOf } from '../rules/operator-keys.js';
import { goingAhead, type ClusterState, type OperatorRun } from '../rules/run.js';
import { deletions } from '../rules/writes.js';
import { historyOn } from './history.js';
import { savedBundleName, toSavedBundle } from './saved-bundle.js';
import { settingOr, rollsBack } from './settings.js';
import { hasBundleWorked, hasWorked } from './trial.js';

type Copy = Awaited<ReturnType<typeof toSavedBundle>> | Error;

/**
 * Under `weir.dev/on-failure: rollback`, holds a hop until the bundle that it replaces is saved, since the catalog may
 * have dropped that. It deletes the copies that no set can return to.
 */
export class SaveBundle extends Gather<OperatorRun> {
  constructor(
    /** The metadata of an operator's saved bundles. */
    private readonly savedFor: (key: string) => readonly KubeObject[],
    private readonly client: Pick<Client, 'get'>,
  ) {
    super('save bundle');
  }

  protected async read(run: OperatorRun, context: Context): Promise<OperatorRun> {
    const { operator } = run;
    const stored = this.savedFor(operator.key);
    const copies = new Map<string, Copy>();
    for (const cluster of run.clusters.filter((cluster) => needsCopy(run, cluster))) {
      const { content } = cluster.installed!.rendered;
      if (!copies.has(content)) copies.set(content, await this.#copy(run, cluster, context));
    }
    if (copies.size + stored.length === 0) return run;

    const isStored = (name: string): boolean => stored.some(({ metadata }) => metadata.name === name);
    const clusters = run.clusters.map((cluster): ClusterState => {
      const copy = needsCopy(run, cluster) ? copies.get(cluster.installed!.rendered.content) : undefined;
      if (!copy) return cluster;
      if (copy instanceof Error) return { ...cluster, error: copy, hop: { ...cluster.hop!, error: copy } };
      if (isStored(copy.secret.metadata.name)) return { ...cluster, saved: copy.digest };
      const message = `Saving ${cluster.installed!.release.name}, to be able to return to it.`;
      // A config that came with the hop must not reach the old version meanwhile.
      return { ...cluster, hop: { ...cluster.hop!, hold: { reason: 'Installing', message } }, update: undefined };
    });

    const secrets = [...copies.values()].flatMap((copy) => (copy && !(copy instanceof Error) ? copy.secret : []));
    const recorded = operator.heads
      .filter((head) => operator.subscription && !isDeleted(head))
      .flatMap((head) => historyOn(head).previous.flatMap(({ saved }) => (saved ? savedBundleName(saved) : [])));
    const needed = new Set([...recorded, ...secrets.map(({ metadata }) => metadata.name)]);
    const writes = [
      ...secrets.filter(({ metadata }) => !isStored(metadata.name)).map((object): Write => ({ verb: 'apply', object })),
      // A restore may bring the copies back before the sets that name them.
      ...deletions(operator.heads.length > 0 ? stored.filter(({ metadata }) => !needed.has(metadata.name)) : []),
    ];
    return { ...run, clusters, writes: [...(run.writes ?? []), ...writes] };
  }

  async #copy({ operator }: OperatorRun, cluster: ClusterState, { signal, log }: Context): Promise<Copy> {
    try {
      const copy = await toSavedBundle(operator, await readInstalledBundle(cluster, this.client, signal));
      if (!copy)
        log.warn(`${cluster.installed!.release.name} is too large to save, so a rollback will need its catalog`);
      return copy;
    } catch (error) {
      return error as Error;
    }
  }
}

/** A set that has lost a part cannot be read, and the hop may be what mends it. */
function needsCopy({ operator }: OperatorRun, cluster: ClusterState): boolean {
  return (
    goingAhead(cluster)?.purpose === 'hop' &&
    settingOr(rollsBack, operator.subscription, false) &&
    (hasWorked(operator, cluster) || hasBundleWorked(cluster)) &&
    cluster.installed!.state.reason !== 'MissingParts'
  );
}

/** Watches the metadata of saved bundles, and queues an operator when one of its own changes. */
export function watchSavedBundles(
  manager: Manager,
  queue: Sink<string>,
  namespace: string | undefined,
): (key: string) => KubeObject[] {
  const informer = manager.informer<KubeObject>(Secret, {
    namespace,
    labelSelector: savedBundleLabel,
    metadataOnly: true,
  });
  informer.to(queue, toKeys(operatorOf));
  const index = informer.cache.index(operatorOf);
  return (key) => index.get(key);
}
