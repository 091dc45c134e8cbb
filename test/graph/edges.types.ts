import { filter, map } from 'rxjs';
import {
  CacheLookup,
  chain,
  ConcurrencyLimit,
  ConfigMap,
  defineKind,
  Deployment,
  Finalizer,
  generationChanged,
  kind,
  Manager,
  NetworkPolicy,
  observer,
  RetryQueue,
  Secret,
  StatusFold,
  step,
  toKey,
  toOwnerKey,
  WriteBuffer,
  z,
  type Output,
} from '../../src/index.js';
import { Recorder, TestSource } from '../../src/testing/index.js';

const Widget = defineKind({ group: 'g.example', version: 'v1', kind: 'Widget', spec: z.object({ size: z.int() }) });
const manager = new Manager();
const widgets = manager.informer(Widget);
const queue = new RetryQueue('widgets');

// Right edges, with every type inferred.
widgets.to(queue, generationChanged(), toKey());
manager.informer(Deployment).to(queue, toOwnerKey(Widget));
widgets.to(
  queue,
  filter(({ object }) => object.spec.size > 1),
  toKey(),
);
const objects = queue.to(new CacheLookup(widgets.cache)).to(new ConcurrencyLimit(2));
objects.to(observer(Widget, (widget) => void widget.spec.size.toFixed()));
objects.to(observer('inferred', (widget) => void widget.spec.size.toFixed()));
void (objects.to(step('size', (widget) => widget.spec.size)).to(new Recorder()).events satisfies number[]);
new TestSource<Secret | ConfigMap>().to(observer(Secret, (secret) => void secret.stringData));
const sizes = chain('sizes', (keys: Output<string>) =>
  keys.to(new CacheLookup(widgets.cache)).to(step('size', ({ spec }) => spec.size)),
);
queue.to(sizes).to(observer('sum', (size) => void size.toFixed()));

// @ts-expect-error a change is not a key
widgets.to(queue);
// @ts-expect-error the last operator does not give a key
widgets.to(queue, generationChanged());
widgets.to(
  queue,
  // @ts-expect-error nor does this one
  map(({ object }) => object.spec.size),
);
// @ts-expect-error a key is not an object
queue.to(observer(Widget, () => {}));
// @ts-expect-error no Secret is in this stream
objects.to(observer(Secret, () => {}));
// @ts-expect-error an object is not an update
objects.to(new WriteBuffer<number>('buffer'));
// @ts-expect-error a snapshot is not an update
new StatusFold('fold').to(new WriteBuffer<number>('buffer'));
// @ts-expect-error the stream is wider than the target
new TestSource<string | number>().to(queue);
// @ts-expect-error a chain has the input of its first vertex
objects.to(sizes);
// @ts-expect-error an observer has no output
observer('sink', () => {}).to(queue);
// @ts-expect-error a source has no input
queue.to(widgets);

// A Finalizer needs no options if the event is the object, and otherwise the way to read it and to put it back.
objects.to(new Finalizer(manager.client, 'a')).to(observer('sizes', ({ spec }) => void spec.size.toFixed()));
objects.to(new Finalizer(manager.client, 'a', { isEnding: ({ spec }) => spec.size === 0 }));
const wrapped = new TestSource<{ map: ConfigMap }>();
wrapped.to(new Finalizer(manager.client, 'a', { objectOf: ({ map }) => map, withObject: (_, map) => ({ map }) }));
// @ts-expect-error the event is not an object
new Finalizer<{ map: ConfigMap }>(manager.client, 'a');
// @ts-expect-error nor is it with other options
new Finalizer<{ map: ConfigMap }>(manager.client, 'a', { isEnding: () => true });
// @ts-expect-error the written object could not be put back
new Finalizer<{ map: ConfigMap }>(manager.client, 'a', { objectOf: ({ map }) => map });

// Built-in kinds are typed as the JSON that arrives.
declare const deployment: Deployment;
declare const policy: NetworkPolicy;
void (deployment.status?.conditions?.[0]?.lastUpdateTime satisfies string | undefined);
void policy.spec?.ingress?.[0]?.from;

// Someone else's kind takes any type.
const Certificate = kind<{ spec: { dnsNames: string[] } }>({
  group: 'cert-manager.io',
  version: 'v1',
  kind: 'Certificate',
});
manager
  .controller('certificates')
  .for(Certificate)
  .reconcile(({ spec, metadata }) => void [...spec.dnsNames, metadata.name]);
manager
  .controller('widgets')
  .for(Widget)
  // @ts-expect-error no such field
  .reconcile(({ spec }) => void spec.colour);
