/** Everything that Weir reads from, or stores on, OLM's kinds and their sets. Every later release has to read these. */

export const annotations = {
  /** On a Subscription: the fleet clusters to install on, joined by commas. */
  clusters: 'weir.dev/clusters',
  /** On a Subscription: the range of versions to stay in. */
  version: 'weir.dev/version',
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
