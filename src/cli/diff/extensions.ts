import { NEVER } from 'rxjs';
import { extend } from '../../controllers/extend.js';
import type { SetObjects } from '../../controllers/slices/index.js';
import { subscriptionTransforms, type OperatorRun } from '../../controllers/subscriptions/index.js';
import { Informer } from '../../kube/informer.js';
import { ExtensionPoint, Manager, source, type Client, type Subject, type Unstructured } from '../../index.js';
import { assertManifest } from '../../slices/identity.js';
import { clusterOf } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { loadExtensions } from '../extensions/load.js';
import { assertSynced } from './snapshot.js';

export interface Transforms {
  readonly ofOperators: Subject<OperatorRun>;
  readonly hasOperatorTransforms: boolean;
  /** What the transforms of sets make of a set's objects as they are applied. */
  ofSet(head: ResourceSlice, objects: readonly Unstructured[]): Promise<readonly Unstructured[]>;
}

/** It never leads, so its client refuses every write. */
class Standby extends Manager {
  override get leading(): boolean {
    return false;
  }

  override assertLeading(): void {
    throw new Error('weir diff writes nothing.');
  }
}

/** Takes the transforms of these modules, and leaves their gates. Their caches are filled, and their queues never run. */
export async function loadTransforms(client: Client, files: readonly string[] | undefined): Promise<Transforms> {
  const manager = new Standby({ client, log: 'silent' });
  const ofOperators = subscriptionTransforms();
  let hasOperatorTransforms = false;
  const ofSets = new ExtensionPoint<SetTrial, SetObjects>('set transforms', {
    itemsOf: ({ set }) => [structuredClone(set)],
    check: ({ objects }) => objects.forEach(assertManifest),
    withVerdicts(trial, [verdict]) {
      if (verdict!.type === 'passed') trial.set = verdict!.item;
      else trial.fault = verdict!.type === 'held' ? verdict!.hold.message : verdict!.error.message;
      return undefined;
    },
  });
  const unused = { gate: () => {}, results: source<never>('no results', NEVER) };
  const transform: typeof ofOperators.add = (subject) => {
    ofOperators.add(subject);
    hasOperatorTransforms = true;
  };
  await extend(
    manager,
    { subscriptions: { ...unused, transform }, slices: { ...unused, transform: (subject) => ofSets.add(subject) } },
    await loadExtensions(files),
  );
  // Only the informers start, and without the manager's word they emit nothing.
  const informers = manager.graph.vertices().filter((vertex) => vertex instanceof Informer);
  for (const informer of informers) informer.start();
  await Promise.all(informers.map(({ settled }) => settled));
  assertSynced(informers.map(({ cache }) => cache));

  return {
    ofOperators,
    hasOperatorTransforms,
    async ofSet(head, objects) {
      // On a fleet, each agent has its own.
      if (clusterOf(head)) return objects;
      const trial: SetTrial = { set: { head, objects: [...objects] } };
      await ofSets.notify(trial);
      if (trial.fault) throw new Error(`The transforms did not pass set ${head.metadata.name} on: ${trial.fault}`);
      return trial.set.objects;
    },
  };
}

interface SetTrial {
  set: SetObjects;
  fault?: string;
}
