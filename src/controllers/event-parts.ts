// The types that the vertices' events and options are made of, so that every signature can be written down.
export type { CatalogView, Catalogs } from '../olm/catalog/catalogs.js';
export type {
  Bundle,
  BundleRecord,
  BundleSummary,
  Catalog,
  CatalogPackage,
  Channel,
  ChannelEntry,
  Constraint,
  PackageRequirement,
  Property,
} from '../olm/catalog/model.js';
export type { Refusal } from '../olm/refusal.js';
export type { ParsedCsv } from '../olm/render/csv.js';
export type { Version } from '../olm/resolve/channel.js';
export type { Dependencies } from '../olm/resolve/dependencies.js';
export type { Neighbour, Neighbourhood } from '../olm/resolve/neighbourhood.js';
export type { Offer, SubscribedPackage } from '../olm/resolve/offers.js';
export type { Range } from '../olm/resolve/range.js';
export type { Release } from '../olm/resolve/requirements.js';
export type { Program } from '../slices/cel.js';
export type { CelBudget, CostMeter } from '../slices/cel/cost.js';
export type { FieldPath, PathStep } from '../slices/field-path.js';
export type { Mark } from '../slices/mark.js';
export type { Override } from '../slices/overrides.js';
export type { Patch, PatchOperation } from '../slices/patch.js';
export type { Entry, Plan, Stage } from '../slices/plan.js';
export type { Check } from '../slices/readiness.js';
export type { Rules, Share } from '../slices/rules.js';
export type { ListedObject, SetContent, SliceSet } from '../slices/set.js';
export type { ReadyReason, SetState } from '../slices/state.js';
export type { ManifestConfig, ResourceId } from '../types/manifest-bundle.js';
export type { InstallPlanStep } from '../types/olm/install-plan.js';
export type { CsvDescription } from '../types/olm/package-manifest.js';
export type { SubscriptionConfig, SubscriptionStatus } from '../types/olm/subscription.js';
export type { ResourceState } from '../types/resource-slice.js';
export type { RemoteReport } from './slices/remote-status.js';
export type { Observation } from './slices/rules/observation.js';
export type { Leftover } from './slices/rules/deletion.js';
export type { Instant, EntryState, NextStep, ObjectWrite } from './slices/rules/entry-state.js';
export type { JobPhase } from './slices/rules/jobs.js';
export type { Applied } from './slices/rules/managed-fields.js';
export type { Repairs, Retry } from './slices/rules/pacing.js';
export type { Search } from './slices/rules/refusals.js';
export type { EntryStatus, Outline, OutlinedSlice } from './slices/rules/status.js';
export type { Removal, Revision, ServedKind, SetMemory, WatchedKind } from './slices/set-run.js';
export type { SliceScope } from './slices/slice-cache.js';
export type { FailedRevision, OperatorRevision } from './subscriptions/rollout/history.js';
export type { Wave } from './subscriptions/rollout/waves.js';
export type { CertificateRequest, Certificates } from './subscriptions/rules/certificates.js';
export type { Scope } from './subscriptions/rules/group.js';
export type { Health } from './subscriptions/rules/health.js';
export type { ClusterInstall, Installed } from './subscriptions/rules/operator.js';
export type { Inventory } from './subscriptions/rules/placement.js';
export type { RenderRecord } from './subscriptions/rules/records.js';
export type { BundleContent, HeldConfig, RenderedBundle, RenderInputs } from './subscriptions/rules/run.js';
export type {
  CsvReport,
  PlanReport,
  Report,
  SubscriptionReport,
  UndatedCondition,
} from './subscriptions/rules/status/report.js';
export type { Takeover } from './subscriptions/takeover/decide.js';
export type { OlmInstall, OlmOperator } from './subscriptions/takeover/read.js';
export type { OlmObjects } from './subscriptions/takeover/sort.js';
export type { ClusterContact } from './cluster-contact.js';
