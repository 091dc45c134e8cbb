import type { Manifests } from '../../controllers/diff/compare-sets.js';
import { readInstalledObjects } from '../../controllers/subscriptions/installed-set.js';
import { plansOf } from '../../controllers/subscriptions/rules/plans.js';
import type { Candidate, ClusterState, OperatorRun } from '../../controllers/subscriptions/rules/run.js';
import { onCluster } from '../../controllers/subscriptions/rules/status/report.js';
import { plain } from '../../formats/plain.js';
import { keyOf, type Client, type Unstructured } from '../../index.js';
import { readRegistries } from '../../olm/catalog/oci/registries.js';
import { listOf } from '../../olm/refusal.js';
import { findSource } from '../../olm/resolve/offers.js';
import { messageOf } from '../../types/errors.js';
import type { InstallPlan, Subscription } from '../../types/olm/index.js';
import { CatalogsOnDemand } from './catalogs.js';
import type { Transforms } from './extensions.js';
import type { Proposal } from './inputs.js';
import { withoutNoise } from './noise.js';
import { wirePreparation } from './prepare.js';
import { reportsOf, type Comparison, type Report } from './report.js';
import { takeSnapshot } from './snapshot.js';

/** The flags of `weir run` that decide what it installs. */
export interface ControllerFlags {
  defaultServiceAccount?: string;
  globalCatalogNamespace: string;
  clusterNamespace: string;
  registriesConfig?: string;
}

export async function diffSubscriptions(
  client: Client,
  proposals: readonly Proposal[],
  transforms: Transforms,
  flags: ControllerFlags,
): Promise<Report[]> {
  if (proposals.length === 0) return [];
  const registries = flags.registriesConfig ? await readRegistries(flags.registriesConfig) : undefined;
  const subscriptions = proposals.map(({ subscription }) => subscription);
  const snapshot = await takeSnapshot(client, subscriptions, flags.clusterNamespace);
  const catalogs = new CatalogsOnDemand(client, snapshot.sources, flags.globalCatalogNamespace, registries);
  const prepare = wirePreparation(client, snapshot, catalogs, transforms, flags.defaultServiceAccount);
  const reports: Report[] = [];
  for (const proposal of proposals) {
    const title = `Subscription ${keyOf(proposal.subscription.metadata)}`;
    try {
      const run = await prepare(proposal.subscription);
      const borrowed = fromWaitingPlan(title, run, proposal, snapshot.watched.plans.cache.list());
      reports.push(...(borrowed ?? reportsOf(title, await comparisonsIn(run, proposal, client, transforms))));
    } catch (cause) {
      throw new Error(`${title}: ${messageOf(cause)}`, { cause });
    }
  }
  return reports;
}

/** The controller may reach a catalog that this machine cannot. Its summary then stands in, if it is of the same Subscription. */
function fromWaitingPlan(
  title: string,
  { operator, clusters }: OperatorRun,
  proposal: Proposal,
  plans: InstallPlan[],
): Report[] | undefined {
  const unread = findSource(proposal.subscription, operator.catalogs)?.error;
  const fault = unread ?? clusters.find(({ error }) => error)?.error?.message;
  if (!fault) return undefined;
  const plan = proposal.subscription === proposal.stored ? plansOf({ ...operator, plans }).at(-1) : undefined;
  const { phase = '', message } = plan?.status ?? {};
  if (plan && message && ['RequiresApproval', 'Installing'].includes(phase)) {
    const [sentence = '', ...summary] = message.split('\n').filter(Boolean).map(plain);
    const notes = [`There is no full diff, since this machine cannot prepare the hop: ${fault}`, sentence];
    const sections = summary.length > 0 ? [{ title: `From InstallPlan ${plan.metadata.name}`, lines: summary }] : [];
    const hop = `${title}: ${listOf(plan.spec.clusterServiceVersionNames)} waits`;
    return [{ title: hop, notes, sections, patches: [], differs: true }];
  }
  if (!unread) return undefined;
  throw new Error(
    `Its catalog cannot be read from this machine: ${unread.replace(/\.$/, '')}. Pass --registries-config for a mirror or a CA, or run weir diff inside the cluster.`,
  );
}

async function comparisonsIn(
  run: OperatorRun,
  { subscription, stored }: Proposal,
  client: Client,
  transforms: Transforms,
): Promise<Comparison[]> {
  const { operator, unresolved, takeover } = run;
  const served = operator.subscription?.metadata.name;
  if (!served) throw new Error('It, or its namespace, is being deleted.');
  if (served !== subscription.metadata.name)
    throw new Error(`Subscription ${served} already installs ${operator.package} in this namespace.`);
  if (unresolved) throw unresolved;
  const invalid = run.conditions?.find(({ type }) => type === 'InvalidAnnotation');
  if (invalid) throw new Error(invalid.message);
  if (operator.inherited)
    throw new Error('It continues a package that was renamed, and Weir has yet to move that over.');
  if (takeover && operator.heads.length === 0) throw new Error("It is still OLM's; weir migrate shows its takeover.");

  const compare = async (cluster: ClusterState): Promise<Comparison> => {
    const { name, head, installed, update, awaitedPlan } = cluster;
    // An uninstall that waits for approval is still among the clusters.
    const isLeaving = run.leaving.includes(cluster) || (head !== undefined && awaitedPlan !== undefined);
    const failedBefore = cluster.hop?.refusal?.reason === 'FailedBefore' ? cluster.hop.refusal : undefined;
    const hop = failedBefore || isLeaving ? undefined : cluster.hop;
    const next = isLeaving ? undefined : (hop ?? update);
    const objects = next?.transformed ?? next?.rendered?.objects;
    const stop = next?.refusal ?? next?.hold;
    // What stops a hop once it is packed leaves something to show.
    const fault = cluster.error ?? cluster.unresolved ?? (next?.packed ? undefined : stop);
    if (fault) throw new Error(onCluster(name, fault.message));
    const notes = [
      stop && `It cannot go ahead yet: ${stop.message}`,
      (failedBefore ?? cluster.noUpgrade)?.message,
      ...(hop?.dependencies.missing ?? []).map(({ record }) => `It also installs ${record.name}, which is not shown.`),
    ].filter((note) => note !== undefined);
    const comparison = { cluster: name, headline: headlineOf(installed?.release.name, next), notes };
    if (!objects && !isLeaving) return comparison;

    const asApplied = async (objects: readonly Unstructured[], set = head!): Promise<Manifests> => ({
      objects: withoutNoise(await transforms.ofSet(set, objects), [installed?.rendered.csv, next?.bundle?.csv]),
    });
    return {
      ...comparison,
      before: head && (await asApplied(await readInstalledObjects(head, client, AbortSignal.timeout(60_000)))),
      after: objects && (await asApplied(objects, next!.packed!.set.head)),
    };
  };
  const comparisons: Comparison[] = [];
  for (const cluster of [...run.clusters, ...run.leaving]) comparisons.push(await compare(cluster));

  const notes = [
    ...(run.conditions ?? []).flatMap(({ message }) => message ?? []),
    ...operator.catalogs.flatMap(({ namespace, name, error }) =>
      error ? `Catalog ${namespace}/${name} is left out, since this machine cannot read it: ${error}` : [],
    ),
  ];
  const itself = { headline: stored ? 'change it' : 'create it', notes, before: stored && intentOf(stored) };
  return [{ ...itself, after: intentOf(subscription) }, ...comparisons];
}

function headlineOf(from: string | undefined, next: Candidate | undefined): string {
  if (!next) return `uninstall ${from ?? 'the operator'}`;
  const to = next.bundle!.release.name;
  if (next.purpose === 'rollback') return `roll back to ${to}`;
  if (from === to) return `update ${from}`;
  return from ? `go from ${from} to ${to}` : `install ${to}`;
}

function intentOf({ apiVersion, kind, metadata, spec }: Subscription): Manifests {
  const { name, namespace, labels = {} } = metadata;
  const { 'kubectl.kubernetes.io/last-applied-configuration': copy, ...annotations } = metadata.annotations ?? {};
  return { objects: [{ apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec }] };
}
