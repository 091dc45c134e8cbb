export interface Tour {
  readonly subscription: string;
  /** Whether the operator is the example. Its `preview` channel has an upgrade, and on a fleet `broken` has one that fails. */
  readonly example: boolean;
  /** The clusters of the fleet, if there is one. */
  readonly clusters: readonly string[];
}

/** Things to try, each a comment and a command. They work in this order, one straight after another. */
export function suggestionsFor({ subscription, example, clusters }: Tour): [string, string][] {
  const [first] = clusters;
  const there = first ? `kubectl --context ${first}` : 'kubectl';
  const follow = (channel: string): string =>
    `kubectl patch subscription ${subscription} --type merge -p '{"spec":{"channel":"${channel}"}}'`;
  const untilRolledBack = `kubectl wait subscription/${subscription} --for=condition=RolledBack --timeout=2m`;
  const inWaves = example && clusters.length > 1;
  const manifest = 'kubectl create configmap hello --from-literal=to=world --dry-run=client -o yaml';
  const slice = `weir slice - --name hello${first ? ` --cluster ${first}` : ''}`;
  const all: ([string, string] | false)[] = [
    ['See the Subscription and all that it led to', 'weir status'],
    ['See the same with kubectl', 'kubectl get subscriptions,installplans,csv,resourceslices.eno.azure.io'],
    [
      `Delete the operator${first ? ` on ${first}` : ''}, and see it come back`,
      `${there} delete deployments --all && weir status --wait && ${there} get deployments`,
    ],
    example && [
      `Upgrade it by changing channel${inWaves ? `: ${clusters.join(' first, and then ')}` : ''}`,
      `${follow('preview')} && weir status --wait`,
    ],
    inWaves && [
      `Try a bad version. It fails on ${first}, goes no further, and is undone in about 10 seconds`,
      `${follow('broken')} && ${untilRolledBack} && weir status`,
    ],
    inWaves && ['Stop asking for that version', `${follow('preview')} && weir status --wait`],
    clusters.length > 0 && ['See each cluster, and the version that it has', 'weir status --clusters'],
    ['Apply a manifest of your own as a slice', `${manifest} | ${slice} | kubectl apply --server-side -f -`],
    clusters.length > 1 && [
      `Keep the operator on ${first} alone`,
      `kubectl annotate subscription ${subscription} --overwrite weir.dev/clusters=${first} && weir status --wait`,
    ],
    ['See what the catalog offers', example ? `weir packages ${subscription}` : 'weir packages'],
  ];
  return all.filter((suggestion) => suggestion !== false);
}
