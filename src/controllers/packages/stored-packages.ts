import { filter, Subject as RxSubject, type Observable } from 'rxjs';
import { CustomResourceDefinition, observer, toKeys } from '../../index.js';
import type { Change, Index, Informer, KubeObject, Manager, RetryQueue } from '../../index.js';
import { APIService } from '../../types/api-service.js';
import { PackageManifest } from '../../types/olm/package-manifest.js';
import { isEdited, packageOf } from './rules/writes.js';

/** Another shard's write does not pass. Two that read one image at different times would overwrite each other for ever. */
const isDeletedOrEdited = ({ type, object }: Change<KubeObject>): boolean => type === 'deleted' || isEdited(object);

/**
 * The metadata of the PackageManifests, watched only while their CRD serves them. The CRD is optional, and OLM's own
 * APIService of the same group hides it for as long as that exists.
 */
export class StoredPackages {
  readonly #opened = new RxSubject<void>();
  /** Emits each time that they can be read again. */
  readonly opened: Observable<void> = this.#opened.asObservable();
  #watch: { informer: Informer<KubeObject>; byPackage: Index<KubeObject> } | undefined;

  /** The queue is told of each package whose object somebody deletes or edits. */
  constructor(
    private readonly manager: Manager,
    private readonly queue: RetryQueue,
  ) {
    const { version, group, plural } = PackageManifest;
    const services = manager.informer(APIService, { fieldSelector: `metadata.name=${version}.${group}` });
    const fieldSelector = `metadata.name=${plural}.${group}`;
    const crds = manager.informer<KubeObject>(CustomResourceDefinition, { fieldSelector, metadataOnly: true });
    const follow = observer<unknown>('follow the PackageManifest API', () => {
      if (!services.cache.synced || !crds.cache.synced) return;
      const [[service], [crd]] = [services.cache.list(), crds.cache.list()];
      if (crd && service?.spec?.service)
        manager.log.info(`Weir lists no packages while OLM's APIService ${service.metadata.name} exists`);
      if (crd && !crd.metadata.deletionTimestamp && service && !service.spec?.service) this.#open();
      else this.#close();
    });
    services.to(follow);
    crds.to(follow);
  }

  /** Undefined while they cannot be read. */
  of(key: string): KubeObject[] | undefined {
    return this.#watch?.informer.cache.synced ? this.#watch.byPackage.get(key) : undefined;
  }

  list(): KubeObject[] | undefined {
    return this.#watch?.informer.cache.synced ? this.#watch.informer.cache.list() : undefined;
  }

  #open(): void {
    if (this.#watch) return;
    const informer = this.manager.informer<KubeObject>(PackageManifest, { namespace: '', metadataOnly: true });
    this.#watch = { informer, byPackage: informer.cache.index(packageOf) };
    informer.to(this.queue, filter(isDeletedOrEdited), toKeys(packageOf));
    void informer.cache.whenSynced.then(() => this.#opened.next());
  }

  #close(): void {
    if (this.#watch) void this.manager.release(this.#watch.informer);
    this.#watch = undefined;
  }
}
