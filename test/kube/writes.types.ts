import {
  ConfigMap,
  defineKind,
  Deployment,
  hold,
  kind,
  kindOf,
  Manager,
  Pod,
  requeueAfter,
  Secret,
  step,
  z,
  type Client,
  type ControllerProgram,
  type CustomObject,
  type Kind,
  type KubeObject,
  type ObjectOf,
  type Subject,
  type Unstructured,
} from '../../src/index.js';

const Widget = defineKind({
  group: 'g.example',
  version: 'v1',
  kind: 'Widget',
  spec: z.object({
    replicas: z.int().default(1),
    paused: z.boolean().optional(),
    parts: z.array(z.object({ name: z.string() })),
  }),
  status: z.object({ phase: z.enum(['Ready', 'Failed']), since: z.iso.datetime().optional() }),
});
const Foreign = kind({ group: 'serving.example', version: 'v1', kind: 'Service' });
const manager = new Manager();
const { client } = manager;
const metadata = { namespace: 'a', name: 'b' };
const ofWidget = { apiVersion: Widget.apiVersion, kind: Widget.kind, metadata };
declare const widget: ObjectOf<typeof Widget>;
declare const deployment: Deployment;
declare const unknown: unknown;
declare const object: object;
declare const record: Record<string, unknown>;
declare const unstructured: Unstructured;

// Writes that are wrong.
// @ts-expect-error a misspelt field
void client.patch(Widget, metadata, { status: { phsae: 'Ready' } });
// @ts-expect-error on the subresource
void client.patch(Widget, metadata, { status: { phsae: 'Ready' } }, { subresource: 'status' });
// @ts-expect-error beside a right one
void client.patch(Widget, metadata, { status: { phase: 'Ready', sinse: '' } });
// @ts-expect-error at the top
void client.patch(Widget, metadata, { stauts: { phase: 'Ready' } });
// @ts-expect-error in a list
void client.patch(Widget, metadata, { spec: { parts: [{ nmae: 'a' }] } });
// @ts-expect-error a misspelt value
void client.patch(Widget, metadata, { status: { phase: 'Raedy' } });
// @ts-expect-error a value of another type
void client.patch(Deployment, metadata, { spec: { replicas: 'three' } });
// @ts-expect-error a built-in kind, by its names
void client.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { replicsa: 'three' } });
// @ts-expect-error by its kind's apiVersion
void client.apply({ apiVersion: Deployment.apiVersion, kind: 'Deployment', metadata, spec: { replicsa: 3 } });
// @ts-expect-error as a copy
void client.update({ ...deployment, spec: { replicsa: 3 } });
// @ts-expect-error a custom kind
void client.apply({ ...ofWidget, spec: { replicsa: 'three' } });
// @ts-expect-error by its apiVersion
void client.apply({ apiVersion: Widget.apiVersion, kind: 'Widget', metadata, spec: { replicsa: 'three' } });
// @ts-expect-error as a copy
void client.apply({ ...widget, spec: { replicas: 'three' } });
// @ts-expect-error at the top
void client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, date: {} });
// @ts-expect-error neither a name nor a prefix
void client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'a' } });
// @ts-expect-error only create can leave the name to the server
void client.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { generateName: 'a-' } });
// @ts-expect-error a status is whole
void client.setStatus(widget, { since: '' });
// @ts-expect-error and has only its own fields
void client.setStatus(widget, { phase: 'Ready', sinse: '' });

// Writes that are right.
void client.setStatus(widget, { phase: 'Ready' });
void client
  .create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { generateName: 'a-' } })
  .then((made) => made.metadata.name.length);
void client.create({ ...ofWidget, spec: { parts: [] } });
void (client.apply(deployment) satisfies Promise<Deployment>);
void (client.create<Deployment>(deployment) satisfies Promise<Deployment>);
void (client.patch<Deployment>(Deployment, metadata, { spec: { paused: true } }) satisfies Promise<Deployment>);
void client
  .apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { replicas: 3 } })
  .then(({ spec }) => spec.replicas.toFixed());
const template = { spec: { containers: [{ name: 'a', resources: { limits: { cpu: 1, memory: '1Gi' } } }] } };
void client.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { template } });
void client.patch(Widget, metadata, { metadata: { labels: { a: null }, finalizers: null }, spec: { paused: null } });
void client.patch(Widget, metadata, [{ op: 'remove', path: '/spec/paused' }]);
void client.patch(Widget, metadata, { status: { since: new Date() } });
void client.patch(ConfigMap, metadata, { data: { a: 'b', c: null } });
void client.patch(Widget, metadata, { spec: { anything: 3 } }, { subresource: 'scale' });
const widened = { phase: 'Ready' };
void client.patch(Widget, metadata, { status: widened });
void client.patch(Widget, metadata, { status: unknown, spec: record });
void client.patch(Widget, metadata, { status: JSON.parse(''), spec: object });
void client.patch(Widget, metadata, record);
void client.patch(Widget, metadata, object);
void client.patch(Foreign, metadata, { spec: { anything: 1 } });
void client.patch(kindOf(unstructured), metadata, { spec: { anything: 1 } });
void client.apply(unstructured);
void client.apply({ apiVersion: 'serving.example/v1', kind: 'Service', metadata, spec: { anything: 1 } });
void client.apply({ apiVersion: Foreign.apiVersion, kind: 'Service', metadata, spec: { anything: 1 } });
void client.apply({ apiVersion: Foreign.apiVersion, kind: Foreign.kind, metadata, spec: { anything: 1 } });
void client.apply({ apiVersion: Deployment.apiVersion, kind: 'ReplicaSet', metadata, spec: { anything: 1 } });
void client.apply({ apiVersion: Widget.apiVersion, kind: 'Gadget', metadata, spec: { anything: 1 } });
declare const either: Secret | ConfigMap | ObjectOf<typeof Widget>;
void client.apply(either);
void [deployment, widget].map((each) => client.update(each));
void new Map([
  [Widget.kind, 1],
  [Deployment.kind, 2],
]);

// Code that works for any kind.
export async function generic<T extends KubeObject>(
  client: Client,
  kind: Kind<T>,
  object: T,
  part: Partial<T>,
): Promise<T[]> {
  return [
    await client.create(object),
    await client.update(object),
    (await client.apply({ apiVersion: kind.apiVersion, kind: kind.kind, metadata, anything: 1 })) as unknown as T,
    await client.apply({ ...object, metadata: { ...object.metadata, labels: {} } }),
    await client.patch(kind, metadata, { metadata: { labels: { a: 'b' } }, status: { anything: 1 } }),
    await client.patch(kind, metadata, part),
  ];
}
export async function bounded<T extends Deployment, S>(
  object: T,
  kind: Kind<T>,
  other: Kind<CustomObject<unknown, S>>,
  status: S,
) {
  await client.apply(object);
  await client.patch(kind, metadata, { spec: { replicas: 1 } });
  await client.patch(other, metadata, { status });
}

export const partly = <S extends object>(kind: Kind<CustomObject<S, unknown>>, spec: Partial<S>) =>
  client.patch(kind, metadata, { spec });
declare const program: ControllerProgram;
program.setup(manager);

declare const eitherName: 'ConfigMap' | 'Secret';
void client.apply({ apiVersion: 'v1', kind: eitherName, metadata, data: {} });
export const fake: Pick<Client, 'create' | 'apply'> = {
  create: async <T extends KubeObject>(object: T) => object,
  apply: async (object) => object,
};

// `metadataOnly` leaves only metadata.
const pods = manager.informer(Pod, { metadataOnly: true, transform: (pod) => pod });
void pods.cache.get('a')?.metadata.name;
// @ts-expect-error no spec arrives
void pods.cache.get('a')?.spec;
// @ts-expect-error nor in a list
void client.list(Pod, { metadataOnly: true }).then(([pod]) => pod?.spec);
manager
  .controller('widgets')
  .for(Widget, { metadataOnly: true })
  // @ts-expect-error nor for a mapping
  .watches(Pod, (pod) => pod.spec?.nodeName, { metadataOnly: true })
  .watches(Pod, (pod) => pod.spec?.nodeName, { namespace: 'a' })
  // @ts-expect-error nor for a reconciler
  .reconcile(({ spec }) => void spec);

// A step sends on what it returns, so that cannot be an outcome.
// @ts-expect-error a requeue
step('a', () => requeueAfter(5));
// @ts-expect-error or a hold, later and only sometimes
step('a', async (secret: Secret) => (secret.type ? secret : hold('A', '')));
step('a', (secret: Secret) => ({ secret, type: 'done' as const }));
step('a', () => unknown);
step('a', () => JSON.parse(''));
export const mapping = <A, B>(map: (a: A) => B): Subject<A, B> => step('map', map);
