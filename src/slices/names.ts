/** Everything that Weir stores on slices and on applied objects. Every later release has to read these. */

/** On a head, written by whoever makes the set. */
export const headAnnotations = {
  /** The names of its parts, in order, joined by commas. */
  parts: 'weir.dev/parts',
  cluster: 'weir.dev/cluster',
  paused: 'weir.dev/paused',
  /** `"true"`: deleting the head keeps every object. Weir writes it when it sees `--cascade=orphan`. */
  orphan: 'weir.dev/orphan',
  /** An account of the head's namespace to write and delete as. */
  serviceAccount: 'weir.dev/service-account',
} as const;

/** On a head, written by Weir. */
export const recordAnnotations = {
  /** The kinds of which the set may own objects, as `apps/v1/Deployment`, joined by commas. */
  kinds: 'weir.dev/kinds',
  /** The Jobs that have been run and are deleted when they finish, as `DIGEST=PHASE`, joined by commas. */
  jobs: 'weir.dev/jobs',
  /** `observedGeneration` and `conditions` as JSON, where the CRD prunes them from the status. */
  status: 'weir.dev/status',
  /** Beside `status`, for `kubectl wait`: the generation, while it is ready. */
  ready: 'weir.dev/ready-generation',
} as const;

/** On a part: the name of its head. */
export const partAnnotation = 'weir.dev/part-of';

export const finalizer = 'weir.dev/objects';

/** On an applied object: the id of the set that owns it. */
export const setLabel = 'weir.dev/set';

/** On an applied object: a `Mark`, as JSON. */
export const markAnnotation = 'weir.dev/applied';

/** On a manifest, beside Eno's annotations. Like them, they never reach the object. */
export const manifestAnnotations = {
  /** `"true"`: the entry is skipped while its kind is not served. */
  optional: 'weir.dev/optional',
  /** `"true"`: when the server refuses to change an immutable field, the object is deleted and made again. */
  recreate: 'weir.dev/recreate',
  /** `"true"`: the object stays when it leaves the set, and when the set is deleted. */
  keep: 'weir.dev/keep',
  /** `"false"`: a field that another manager owns is the entry's error, and is not taken over. */
  force: 'weir.dev/force',
  /** `NAME@VERSION`: among sets that list the object under one name, the highest version owns it. */
  shared: 'weir.dev/shared',
  /** Any text. Edits to the object stay until this text or the manifest changes. */
  editable: 'weir.dev/editable',
  /** `"true"`: while the object is not ready, the set prunes no account, role or binding. */
  holdRights: 'weir.dev/hold-rights',
} as const;

/** On an object that Weir has written with its own rights for an operator, and that no set owns. */
export const providedAnnotations = {
  /** `PACKAGE@VERSION`, which ranks as `shared` does. On the manifest that the operator's set lists, `"true"`. */
  by: 'weir.dev/provided',
  /** A digest of what was written. */
  hash: 'weir.dev/provided-hash',
} as const;
