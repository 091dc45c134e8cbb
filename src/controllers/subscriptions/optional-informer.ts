import { distinctUntilChanged, EMPTY, filter, map, switchMap, using, type Observable } from 'rxjs';
import type { Informer, InformerOptions, Kind, KubeObject, Manager } from '../../index.js';

export function crdNameOf({ plural, group }: Kind): string {
  return `${plural}.${group}`;
}

/** Watches a kind only while its CRD exists. No queue waits for it, so Weir works on a cluster that lacks the kind. */
export class OptionalInformer<T extends KubeObject> {
  current: Informer<T> | undefined;

  constructor(
    private readonly manager: Manager,
    private readonly kind: Kind<T>,
    private readonly options: InformerOptions<T>,
  ) {}

  /** What `eventsOf` makes of each informer. The watch runs for as long as the result has its one subscriber. */
  follow<E>(crds: Informer<KubeObject>, eventsOf: (informer: Informer<T>) => Observable<E>): Observable<E> {
    const acquire = (): { unsubscribe(): void } => {
      const acquired = (this.current = this.manager.informer(this.kind, this.options));
      return {
        unsubscribe: () => {
          this.current = undefined;
          void this.manager.release(acquired);
        },
      };
    };
    return crds.pipe(
      filter(({ object }) => object.metadata.name === crdNameOf(this.kind)),
      map(({ type }) => type !== 'deleted'),
      distinctUntilChanged(),
      switchMap((isServed) => (isServed ? using(acquire, () => eventsOf(this.current!)) : EMPTY)),
    );
  }
}
