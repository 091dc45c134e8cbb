import { AgentClient, createTransport, manifestBundles } from '../../../src/cloudevents/index.js';
import { observer } from '../../../src/index.js';
import type { Fleet } from './harness.js';

/**
 * Reports as OCM's agent does, bundle by bundle, on objects that exist only in memory. It refuses a ConfigMap whose
 * value is `refused`, and a bundle with one whose value is `stuck` is never deleted.
 */
export async function startOcmLikeAgent(t: Fleet) {
  const works = new Map();
  /** The names of the ConfigMaps that exist, with the bundles that own them. An orphaned one has none. */
  const owners = new Map<string, Set<string>>();
  const disown = (id: string, names: string[]) => {
    for (const [name, ids] of owners)
      if (!names.includes(name) && ids.delete(id) && ids.size === 0) owners.delete(name);
  };
  const condition = (type, holds, observedGeneration) => ({
    type,
    status: holds ? 'True' : 'False',
    observedGeneration,
    reason: type,
    message: holds ? '' : 'refused',
  });

  function apply({ id, spec, ...origin }) {
    const orphaned = spec.deleteOption.selectivelyOrphans.orphaningRules.map(({ name }) => name);
    const resourceStatus = spec.manifests.map(({ kind, metadata: { name, namespace }, data }, ordinal) => {
      const applied = data.value !== 'refused';
      if (applied || owners.has(name)) owners.set(name, (owners.get(name) ?? new Set()).add(id));
      if (orphaned.includes(name)) owners.get(name)?.delete(id);
      return {
        resourceMeta: { ordinal, group: '', version: 'v1', kind, resource: 'configmaps', namespace, name },
        statusFeedback: {},
        conditions: [condition('Applied', applied, origin.version), condition('Available', owners.has(name))],
      };
    });
    const values = spec.manifests.map(({ data }) => data.value);
    const conditions = [condition('Applied', !values.includes('refused'), origin.version)];
    disown(
      id,
      spec.manifests.map(({ metadata }) => metadata.name),
    );
    works.set(id, { ...origin, stuck: values.includes('stuck'), status: { conditions, resourceStatus } });
  }

  function remove({ id }) {
    const work = works.get(id);
    if (work?.stuck) return void (work.status.conditions[1] = condition('Deleting', true, work.version));
    disown(id, []);
    works.delete(id);
  }

  const find = (id: string) => works.get(id);
  const list = () => [...works].map(([id, { version }]) => ({ id, version }));
  const agent = new AgentClient({
    cluster: t.cluster,
    codec: manifestBundles,
    store: { name: 'works', synced: true, whenSynced: Promise.resolve(), list, find, read: find },
    transport: await createTransport(t.broker.config()),
  });
  agent.specs.to(observer('apply', (received) => (received.spec ? apply(received) : remove(received))));
  agent.start();
  t.own(agent);
  return { works, objects: () => [...owners.keys()].sort().join('') };
}
