import { assembleSet } from '../../../src/controllers/slices/assemble.js';
import { compareObjects } from '../../../src/controllers/slices/compare.js';
import { planEntries } from '../../../src/controllers/slices/plan-entries.js';
import { condense } from '../../../src/controllers/slices/rules/managed-fields.js';
import { kindOf } from '../../../src/index.js';
import { kindIdOf } from '../../../src/slices/identity.js';
import { withMark } from '../../../src/slices/mark.js';
import { packSet } from '../../../src/slices/pack.js';
import { Recorder } from '../../../src/testing/index.js';

/** Literal events of the slice graph, for a set `shop/app`. */

/** What a vertex emits for one event, and how that ends. */
export async function through(vertex, event) {
  const recorder = vertex.to(new Recorder());
  const outcome = await vertex.notify(event);
  vertex.disconnect(recorder);
  return { outcome, emitted: recorder.events[0], all: recorder.events };
}

export const emitted = async (vertex, event) => (await through(vertex, event)).emitted;

export function gathered(objects, { metadata, annotations, tombstones, ...fields } = {}) {
  const { head, parts } = packSet(objects, { name: 'app', namespace: 'shop', annotations, tombstones });
  Object.assign(head.metadata, { uid: 'head', generation: 1, resourceVersion: '5' }, metadata);
  return { key: 'shop/app', head, parts, ending: false, orphaning: false, now: 0, date: 0, ...fields };
}

export const served = (object) => ({ kind: kindOf(object), namespaced: object.kind !== 'CustomResourceDefinition' });

export async function planned(objects, options = {}) {
  const kinds = new Map([...objects, ...(options.tombstones ?? [])].map((each) => [kindIdOf(each), served(each)]));
  return emitted(planEntries(), { kinds, ...(await emitted(assembleSet(), gathered(objects, options))) });
}

export const stateOf = (run, name) =>
  [...run.entries.values()].find(({ entry }) => entry.manifest.metadata.name === name);

/** The object as it is just after the run's entry has been applied, with any changes. */
export function appliedObject(run, name, { metadata, ...changes } = {}) {
  const { manifest, mark } = stateOf(run, name).entry;
  const object = withMark(manifest, mark);
  return condense({
    ...object,
    ...changes,
    metadata: { ...object.metadata, uid: name, resourceVersion: '7', ...metadata },
  });
}

/** Compares each entry with its object in `live`, by name. One that is not there is absent. */
export function compared(run, live = {}) {
  const observations = new Map(
    [...run.entries].map(([id, { entry }]) => {
      const object = live[entry.manifest.metadata.name];
      return [id, { version: object?.metadata.resourceVersion ?? '', uid: object?.metadata.uid, live: object }];
    }),
  );
  return emitted(compareObjects(), { ...run, observations });
}

/** As `[['apply a', 'apply b'], ['delete c']]`. */
export const stagesOf = ({ stages }) =>
  stages.map((stage) => stage.map(({ verb, object }) => `${verb} ${object.metadata.name}`));

export const memoryOf = (run, more = {}) => ({ ...run, emptyKinds: [], removals: new Map(), ...more });

/** A client that has these objects, and notes what it is asked. */
export function readerOf(objects = []) {
  const calls = [];
  const of = (kind) => objects.filter(kind.matches);
  const reader = (user?) => ({
    calls,
    as: reader,
    async get(kind, { name }) {
      calls.push([user, `get ${name}`].filter(Boolean).join(': '));
      return of(kind).find(({ metadata }) => metadata.name === name);
    },
    list: async (kind) => (calls.push(`list ${kind.kind}`), of(kind)),
  });
  return reader();
}
