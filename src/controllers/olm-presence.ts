import { ClusterRoleBinding, Deployment, keyOf, step, type Manager, type Output } from '../index.js';

export interface OlmPresence {
  /** Emits when OLM starts or stops running. A queue behind it waits for the caches that tell. */
  readonly changes: Output<{ running: boolean }>;
  isRunning(): boolean;
}

/** The namespaces that upstream and OpenShift install OLM in. Whoever can write there controls the global catalogs or OLM. */
const olmNamespaces = new Set(['olm', 'openshift-operator-lifecycle-manager']);
const olmRole = 'system:controller:operator-lifecycle-manager';

/**
 * Watches for OLM's own controllers, since two that both serve Subscriptions would undo each other's work. Any tenant can
 * give a Deployment their name, so it also has to be in one of OLM's namespaces, or to run with OLM's ClusterRole.
 */
export function watchForOlm(manager: Manager): OlmPresence {
  const deployments = ['olm-operator', 'catalog-operator'].map((name) =>
    manager.informer(Deployment, { namespace: '', fieldSelector: `metadata.name=${name}` }),
  );
  const bindings = manager.informer(ClusterRoleBinding, { transform: onlyOlmSubjects });
  const bindingsOf = bindings.cache.index(({ subjects = [] }) => subjects.map(keyOf));
  const isOlm = ({ metadata: { namespace }, spec }: Deployment): boolean => {
    const account = keyOf({ namespace, name: spec?.template.spec?.serviceAccountName ?? 'default' });
    return olmNamespaces.has(namespace ?? '') || (bindings.cache.synced && bindingsOf.get(account).length > 0);
  };
  const find = (): Deployment | undefined =>
    deployments
      .flatMap(({ cache }) => (cache.synced ? cache.list() : []))
      .find((each) => (each.spec?.replicas !== 0 || each.status?.replicas) && isOlm(each));

  let running = false;
  const changes = step('OLM starts or stops', (): { running: boolean } | undefined => {
    const found = find();
    if (running === (found !== undefined)) return undefined;
    running = !running;
    if (!found) manager.log.info('OLM no longer runs, so Weir now serves Subscriptions');
    else {
      manager.log.warn(
        `Weir serves no Subscriptions, because OLM is running (Deployment ${keyOf(found.metadata)}) and both would act on each one; ` +
          'remove OLM, or scale it to zero, and Weir takes over',
      );
    }
    return { running };
  });
  for (const informer of deployments) informer.to(changes);
  bindings.to(changes);
  return { changes, isRunning: () => find() !== undefined };
}

/** A cluster has many bindings, and all that matters of them is which accounts have OLM's role. */
function onlyOlmSubjects({ apiVersion, kind, metadata, roleRef, subjects }: ClusterRoleBinding): ClusterRoleBinding {
  const accounts =
    roleRef.name === olmRole ? subjects?.filter((subject) => subject.kind === 'ServiceAccount') : undefined;
  return { apiVersion, kind, metadata: { name: metadata.name }, roleRef, subjects: accounts };
}
