/** Everything that Weir reads from, or stores on, OLM's kinds and their sets. Every later release has to read these. */

export const annotations = {
  /** On a Subscription: the fleet clusters to install on, joined by commas. */
  clusters: 'weir.dev/clusters',
  /** On a Subscription: a label selector over ClusterProfiles, in place of that list. */
  clusterSelector: 'weir.dev/cluster-selector',
  /** On a Subscription: the range of versions to stay in. */
  version: 'weir.dev/version',
  /** On a Subscription: `"true"` goes back to that range when the installed version is above it. */
  allowDowngrade: 'weir.dev/allow-downgrade',
  /** On a Subscription: `rollback` undoes an upgrade, or a change of config, that fails. */
  onFailure: 'weir.dev/on-failure',
  /** On a Subscription: any text. Each change of it asks for what has failed to be tried again. */
  retry: 'weir.dev/retry',
  /** On a Subscription: when a window for upgrades opens, as a five-field cron expression. */
  window: 'weir.dev/window',
  /** On a Subscription: how long a window stays open, as a Go duration. */
  windowDuration: 'weir.dev/window-duration',
  /** On a Subscription: the IANA time zone of its windows. */
  windowTimeZone: 'weir.dev/window-time-zone',
  /** On a Subscription: the stages of a rollout, joined by `;`. Each is a label selector, a count or a percentage. */
  waves: 'weir.dev/waves',
  /** On a Subscription: how long a wave has to be healthy before the next one starts, as a Go duration. */
  soak: 'weir.dev/soak',
  /** On a Subscription: the clusters that a rollout does not wait for, joined by commas. */
  skipClusters: 'weir.dev/skip-clusters',
  /** On a Subscription: `"true"` removes the operator with it. */
  uninstallOnDelete: 'weir.dev/uninstall-on-delete',
  /** On a Subscription: the one hop that may go ahead though its CRDs do not fit the stored resources. */
  acceptDataLoss: 'weir.dev/accept-data-loss',
  /** On what Weir makes for an operator: `namespace/package`. */
  operator: 'weir.dev/operator',
  /** On a head and on an InstallPlan: a `Release`, as JSON. */
  release: 'weir.dev/release',
  /** On a head: a `RenderRecord`, as gzipped JSON in base64. */
  renderRecord: 'weir.dev/recipe',
  /** On a head: a digest of what the set was rendered with, besides its bundle. */
  inputs: 'weir.dev/inputs',
  /** On a head: a `History`, as gzipped JSON in base64. */
  history: 'weir.dev/history',
  /** On a head: a `ProfileRecord`, as JSON. */
  clusterProfile: 'weir.dev/cluster-profile',
  /** On an InstallPlan: what its approval allows, such as `install east, uninstall west`. */
  clusterChanges: 'weir.dev/cluster-changes',
  /** On an InstallPlan: those of its changes that have been made or called off, and so are approved no longer. */
  closedChanges: 'weir.dev/closed-changes',
  /** On a fleet Subscription that Weir made for a dependency: the package that needed it. Weir may add clusters to it. */
  dependencyOf: 'weir.dev/dependency-of',
  /** On a CRD: the operator, as `namespace/package`, that serves its conversion webhook. */
  convertedBy: 'weir.dev/converted-by',
  /** On an operator's Deployments: the bundle's version, which tells what runs while the set is missing. */
  installedVersion: 'weir.dev/installed-version',
  /** On a certificate's Secret: its own UID, from when its operator's set is deleted. A restored copy has another UID. */
  uninstalled: 'weir.dev/uninstalled',
  /** On a pod template: a digest of its webhook certificate, so that a renewal restarts the pods. */
  certificate: 'weir.dev/certificate',
  /** On an OperatorGroup: `"true"` hides the global catalogs from its namespace. */
  excludeGlobalCatalogs: 'olm.operatorframework.io/exclude-global-namespace-resolution',
} as const;

/** On the Secrets that hold webhook certificates, so that Weir watches no others. */
export const certificateLabel = 'weir.dev/webhook-certificate';

/** On the Secrets that hold a bundle to roll back to, so that Weir watches no others. */
export const savedBundleLabel = 'weir.dev/saved-bundle';

/** On a ClusterServiceVersion: a digest of the content that Weir last gave it. */
export const recordLabel = 'weir.dev/record';

/** On the Role and binding that let an operator write its OperatorCondition, so that Weir watches no others. */
export const conditionLabel = 'weir.dev/operator-condition';

/** On a ClusterServiceVersion, and on a Subscription that uninstalls on delete. */
export const finalizer = 'weir.dev/uninstall';

/** How OLM marks what it makes. */
export const olmMarks = {
  managed: 'olm.managed',
  owner: 'olm.owner',
  ownerKind: 'olm.owner.kind',
  ownerNamespace: 'olm.owner.namespace',
  /** On what OLM copies to a target namespace: the operator's own namespace. */
  copiedFrom: 'olm.copiedFrom',
  finalizer: 'operators.coreos.com/csv-cleanup',
  /** Begins the key of a CRD's annotation whose value is `namespace/csv`. */
  alongside: 'operatorframework.io/installed-alongside-',
  /** On a certificate's Secret and on the pods that serve it: the SHA-256 of its authority. */
  authorityHash: 'olmcahash',
} as const;

/** Where OLM keeps the catalogs that serve every namespace. */
export const defaultGlobalNamespace = 'olm';
