import {
  CacheLookup,
  changed,
  ConcurrencyLimit,
  Deployment,
  observer,
  RetryQueue,
  toKey,
  type Manager,
} from 'kube-weir';
import { mergeMap, type Observable } from 'rxjs';

/** A system outside the cluster that knows the newest image of each product. */
export interface ReleaseFeed {
  /** The name of each product that has a new release: from a webhook, a message queue or a timer. */
  announcements: Observable<string>;
  newestImage(product: string, signal: AbortSignal): Promise<string>;
}

const follows = 'example.weir.dev/follows';
const productOf = ({ metadata }: Deployment): string | undefined => metadata.labels?.[follows];

/** Keeps each labelled Deployment on its product's newest image. Both worlds feed one queue, so their runs never overlap. */
export function followReleases(manager: Manager, feed: ReleaseFeed): void {
  const deployments = manager.informer(Deployment, { labelSelector: follows });
  const byProduct = deployments.cache.index(productOf);
  const queue = new RetryQueue('releases', { workers: 8 });

  deployments.to(queue, changed(productOf), toKey());
  manager.source('release feed', feed.announcements).to(
    queue,
    // Before the first list there is nothing to look up, and that list will run every Deployment anyway.
    mergeMap((product) => (deployments.cache.synced ? byProduct.keys(product) : [])),
  );

  queue
    .to(new CacheLookup(deployments.cache))
    .to(new ConcurrencyLimit(2, { name: 'feed calls', deadline: 10_000 }))
    .to(
      observer(Deployment, async (deployment, { signal }) => {
        const value = await feed.newestImage(productOf(deployment)!, signal);
        const patch = [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value }];
        await manager.client.patch(Deployment, deployment.metadata, patch, { signal });
      }),
    );
}
