import { step, type Deployment, type Subject } from 'kube-weir';
import type { Extension, Rendering } from 'kube-weir/controllers';

const prefix = 'env.example.com/';

/** Gives each cluster its own config: the label `env.example.com/REGION: eu` sets `REGION=eu` in the operator's containers there. */
export function clusterConfig(): Subject<Rendering> {
  return step('cluster config', (rendering: Rendering) => {
    const variables = Object.entries(rendering.clusterLabels ?? {})
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, value]) => ({ name: key.slice(prefix.length), value }));
    if (variables.length === 0) return rendering;
    for (const { spec } of rendering.objects.filter(({ kind }) => kind === 'Deployment') as Deployment[]) {
      for (const container of spec?.template.spec?.containers ?? []) {
        const others = container.env?.filter(({ name }) => !variables.some((each) => each.name === name)) ?? [];
        container.env = [...others, ...variables];
      }
    }
    return rendering;
  });
}

export default (({ subscriptions }) => subscriptions.transform(clusterConfig())) satisfies Extension;
