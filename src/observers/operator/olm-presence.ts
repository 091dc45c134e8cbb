import { Deployment, keyOf, observer, step, type Informer, type Manager, type Subject } from '../../index.js';

export interface OlmPresence {
  /** Each of their events may change the answer. A queue that asks has to wait for their caches. */
  readonly informers: readonly Informer<Deployment>[];
  /** A step that ends every event while OLM runs. */
  unlessRunning<T>(): Subject<T>;
}

/** Watches for OLM's own controllers, in any namespace. Two that both serve Subscriptions would undo each other's work. */
export function watchForOlm(manager: Manager): OlmPresence {
  const informers = ['olm-operator', 'catalog-operator'].map((name) =>
    manager.informer(Deployment, { namespace: '', fieldSelector: `metadata.name=${name}` }),
  );
  const running = (): Deployment | undefined =>
    informers
      .flatMap(({ cache }) => (cache.synced ? cache.list() : []))
      .find(({ spec, status }) => spec?.replicas !== 0 || status?.replicas);

  let announced = false;
  const announce = observer('OLM notice', () => {
    const found = running();
    if (announced === (found !== undefined)) return;
    announced = !announced;
    if (!found) return manager.log.info('OLM no longer runs, so Weir now serves Subscriptions');
    manager.log.warn(
      `Weir serves no Subscriptions, because OLM is running (Deployment ${keyOf(found.metadata)}) and both would act on each one; ` +
        'remove OLM, or scale it to zero, and Weir takes over',
    );
  });
  for (const informer of informers) informer.to(announce);
  return { informers, unlessRunning: <T>() => step('unless OLM runs', (event: T) => (running() ? undefined : event)) };
}
