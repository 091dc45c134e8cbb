import type { Client, Output, Subject } from '../../index.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import * as vertices from './index.js';
import type { OperatorNeighbours } from './neighbours.js';

export interface PrepareOptions {
  readonly client: Client;
  readonly others: OperatorNeighbours;
  readonly catalogs: Catalogs;
  readonly transforms: Subject<vertices.OperatorRun>;
  /** Decides which clusters may move now, in place of the waves. */
  readonly pacing?: Subject<vertices.OperatorRun>;
  readonly hints: Map<string, vertices.Hints>;
  readonly defaultServiceAccount?: string | undefined;
  readonly timeouts?: vertices.InstallTimeouts | undefined;
}

/** The half of the graph that writes nothing: from an operator to the set that each of its clusters should have next. */
export function prepareHops(
  gathered: Output<vertices.Operator>,
  options: PrepareOptions,
): Output<vertices.OperatorRun> {
  const { client, others, catalogs, defaultServiceAccount } = options;
  const { globalNamespace } = catalogs;
  return gathered
    .to(vertices.placeOperator(options.timeouts))
    .to(vertices.holdPlacement(options.timeouts))
    .to(vertices.keepUnselected(options.timeouts))
    .to(vertices.approveClusters(options.timeouts))
    .to(vertices.approveUninstall(options.timeouts))
    .to(new vertices.ConfirmInventory(client))
    .to(vertices.rememberProfiles())
    .to(vertices.noteUnknownAnnotations())
    .to(vertices.allowDowngrade())
    .to(vertices.rollBack())
    .to(options.pacing ?? vertices.planWaves())
    .to(vertices.resolveHops(others))
    .to(vertices.waitForWave())
    .to(new vertices.OfferRepair(globalNamespace))
    .to(new vertices.ReadTakeover(others, client))
    .to(new vertices.RestoreBundle(others, client))
    .to(new vertices.FetchBundle(catalogs, client))
    .to(vertices.refuseFailed())
    .to(new vertices.KeepNewerCrds(client))
    .to(vertices.adoptRunningVersion())
    .to(vertices.renderBundle(defaultServiceAccount))
    .to(options.transforms)
    .to(new vertices.CheckRights(client, { globalNamespace, defaultServiceAccount }))
    .to(new vertices.CompareProvided(others, client))
    .to(vertices.packOperatorSet())
    .to(new vertices.CheckCluster(others, client))
    .to(new vertices.CheckStoredResources(others, client, defaultServiceAccount))
    .to(new vertices.ChooseHop(options.hints))
    .to(vertices.placeDependencies(others));
}
