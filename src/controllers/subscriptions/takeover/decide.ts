import { digest } from '../../../formats/digest.js';
import type { Unstructured } from '../../../index.js';
import { olmMarks } from '../../../olm/names.js';
import { listOf, orRefusal, Refusal } from '../../../olm/refusal.js';
import { parseCsv } from '../../../olm/render/csv.js';
import { assertModeSupported, defaultTargets } from '../../../olm/render/placement.js';
import { assertInstallable } from '../../../olm/render/validate.js';
import { markOf } from '../../../slices/mark.js';
import type { ClusterServiceVersion, Subscription } from '../../../types/olm/index.js';
import type { Scope } from '../rules/group.js';
import { newest, versionOf } from '../rules/operator.js';
import type { BundleContent } from '../rules/run.js';
import { unfoundedClaims } from './evidence.js';
import { manifestOf } from './fields.js';
import type { OlmInstall } from './read.js';
import { releaseFrom } from './release.js';
import { sortObjects, type OlmObjects } from './sort.js';

/** What a takeover does with one operator. With no `running` version, it is installed from its catalog as any other. */
export interface Takeover extends OlmObjects {
  readonly install: OlmInstall;
  /** The version that its Deployments are at. */
  readonly running?: ClusterServiceVersion;
  /** That version, as it runs. The first set is rendered from it, with no catalog and no approval. */
  readonly bundle?: BundleContent;
  /** Why there is no bundle. The operator is left as it is, unless its catalog can stand in. */
  readonly refusal?: Refusal;
  /** Whether the fault is in what OLM left, so that the catalog's own bundle may be free of it. */
  readonly catalogMayHelp?: boolean;
}

export interface TakeoverOptions {
  readonly scope: Scope | Refusal;
  readonly subscription?: Subscription | undefined;
}

export function decideTakeover(install: OlmInstall, { scope, subscription }: TakeoverOptions): Takeover {
  const sorted = sortObjects(install);
  const running = runningOf(install, sorted.generated);
  if (!running) return { install, ...sorted };
  const found = { install, ...sorted, running };
  if (scope instanceof Refusal) return { ...found, refusal: scope };
  const { name, annotations } = running.metadata;
  const group = annotations?.['olm.operatorGroup'];
  if (group && !scope.operatorGroup) {
    const message = `OLM installed ${name} under OperatorGroup ${group}, which is missing; restore it, and Weir takes the operator over.`;
    return { ...found, refusal: new Refusal('NoOperatorGroup', message) };
  }
  const bundle = orRefusal(() => bundleOf(found, scope, subscription));
  return bundle instanceof Refusal ? { ...found, refusal: bundle, catalogMayHelp: true } : { ...found, bundle };
}

/** In the middle of an upgrade, that is the new version only once OLM has rewritten a Deployment. */
function runningOf({ csvs }: OlmInstall, objects: readonly Unstructured[]): ClusterServiceVersion | undefined {
  const isStillOlms = (deployment: Unstructured): boolean =>
    !markOf(deployment) || deployment.metadata.ownerReferences !== undefined;
  const owners = objects
    .filter((each) => each.kind === 'Deployment' && isStillOlms(each))
    .flatMap(({ metadata }) => metadata.labels?.[olmMarks.owner] ?? metadata.ownerReferences?.map(({ name }) => name));
  const running = csvs.filter(({ metadata }) => owners.includes(metadata.name));
  return newest(running.map((csv) => ({ ...versionOf(csv), csv })))?.csv;
}

function bundleOf(
  { install, running, ...sorted }: OlmObjects & { install: OlmInstall; running: ClusterServiceVersion },
  scope: Scope,
  subscription: Subscription | undefined,
): BundleContent {
  const { namespace } = install;
  const csv = parseCsv(running);
  const placement = { namespace, targets: scope.targets ?? defaultTargets(csv, namespace) };
  const shipped = sorted.shipped.map(manifestOf);
  const live = [...sorted.shipped, ...sorted.generated, ...sorted.replaced];
  const claims = new Set(unfoundedClaims(csv, live, placement));
  for (const { name } of csv.spec.customresourcedefinitions.owned) {
    if (!shipped.some(({ metadata }) => metadata.name === name)) claims.add(`the CRD ${name}`);
  }
  if (claims.size > 0) {
    throw new Refusal(
      'RequirementsNotMet',
      `${csv.metadata.name} is not taken over, because its ClusterServiceVersion lists what OLM has not put in place: ${listOf(claims)}; ` +
        'subscribe to a catalog that has this version.',
    );
  }
  assertInstallable(csv, shipped);
  assertModeSupported(csv, placement);
  const source = { name: subscription?.spec.source ?? '', namespace: subscription?.spec.sourceNamespace ?? '' };
  const content = digest(JSON.stringify([csv, shipped]));
  return { release: releaseFrom(running, install.package), csv, shipped, content, source };
}
