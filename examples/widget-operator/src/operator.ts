import { Condition, defineKind, Deployment, setCondition, z, type ControllerProgram, type Manager } from 'kube-weir';

export const Widget = defineKind({
  group: 'example.weir.dev',
  version: 'v1',
  kind: 'Widget',
  spec: z.object({ image: z.string(), replicas: z.int().min(0).default(1) }),
  status: z.object({ conditions: z.array(Condition).optional() }),
  columns: [{ name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' }],
});

export function setup(manager: Manager): void {
  const { client } = manager;
  manager
    .controller('widgets', { workers: 4 })
    .for(Widget)
    .owns(Deployment)
    .reconcile(async (widget, { signal }) => {
      const { name, generation } = widget.metadata;
      const { image, replicas } = widget.spec;
      const labels = { 'example.weir.dev/widget': name };
      const template = { metadata: { labels }, spec: { containers: [{ name: 'widget', image }] } };
      const spec = { replicas, selector: { matchLabels: labels }, template };
      const wanted: Deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec };
      const { metadata, status } = await client.apply(wanted, { owner: widget, signal });

      const ready = status?.observedGeneration === metadata.generation && (status?.readyReplicas ?? 0) === replicas;
      const conditions = setCondition(widget.status?.conditions, {
        type: 'Ready',
        status: ready ? 'True' : 'False',
        reason: ready ? 'RolledOut' : 'RollingOut',
        observedGeneration: generation,
      });
      await client.setStatus(widget, { conditions }, { signal });
    });
}

export const program = { name: 'widget-operator', kinds: [Widget], setup } satisfies ControllerProgram;
