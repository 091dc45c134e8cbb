import { z } from 'zod';
import { canonicalJson, digest } from '../../../formats/digest.js';
import type { KubeObject } from '../../../index.js';
import { annotations } from '../../../olm/names.js';
import type { Release } from '../../../olm/resolve/requirements.js';
import { embedded } from '../../../types/embedded.js';
import type { SubscriptionConfig } from '../../../types/olm/index.js';
import type { ClusterInstall, Installed } from '../rules/operator.js';
import { annotationReader, packJson, unpackJson } from '../rules/annotation-reader.js';
import { StoredRelease } from '../rules/records.js';
import type { OperatorRun } from '../rules/run.js';

/** What an upgrade or a change of config replaces, and a rollback restores: one bundle with one config. */
export interface OperatorRevision {
  readonly release: Release;
  /** A digest of the bundle. */
  readonly content: string;
  readonly config?: SubscriptionConfig | undefined;
  readonly replaces?: string | undefined;
  /** The digest of the bundle's saved copy, if one was made. */
  readonly saved?: string | undefined;
}

const FailedRevision = z.object({
  name: z.string(),
  version: StoredRelease.shape.version,
  content: z.string(),
  /** A digest of the config. */
  config: z.string(),
  /** Whether the bundle had worked with another config. */
  bundleWorked: z.boolean().optional(),
  /** What went wrong, as a sentence. */
  message: z.string(),
  /** What `weir.dev/retry` was. The record counts until that changes. */
  retry: z.string().optional(),
});
/** A revision that has failed, and is not to be tried again. */
export type FailedRevision = z.output<typeof FailedRevision>;

const StoredRevision = z.object({
  release: StoredRelease,
  content: z.string(),
  config: embedded<SubscriptionConfig>().optional(),
  replaces: z.string().optional(),
  saved: z.string().optional(),
});
const StoredHistory = z.object({ previous: z.array(StoredRevision), failed: z.array(FailedRevision) });

/** Stored on a head, in the same write as the set that it explains, so that no crash can part the two. */
export interface History {
  /** What has succeeded here before, latest first. It is kept while the installed revision is on trial, and no longer. */
  readonly previous: readonly OperatorRevision[];
  /** Latest first. Each holds for all of the operator's clusters. */
  readonly failed: readonly FailedRevision[];
}

/** More failures than `choose hop` passes over, or the first would be forgotten and tried again without end. */
const kept = { previous: 5, failed: 20 };

const storedHistoryOn = annotationReader(annotations.history, StoredHistory, unpackJson);

export function historyOn(head: KubeObject | undefined): History {
  return (head && storedHistoryOn(head)) ?? { previous: [], failed: [] };
}

/** Null for an empty one, which is how a patch removes an annotation. */
export function encodeHistory({ previous, failed }: History): string | null {
  if (previous.length + failed.length === 0) return null;
  return packJson({ previous: previous.slice(0, kept.previous), failed: failed.slice(0, kept.failed) });
}

export function revisionOf({ release, rendered: { content, config, replaces } }: Installed): OperatorRevision {
  return { release, content, config, replaces };
}

/** No config and an empty one are the same. */
export function configDigest(config: SubscriptionConfig | undefined): string {
  return digest(canonicalJson(config ?? {}));
}

export function isSameConfig(one: SubscriptionConfig | undefined, other: SubscriptionConfig | undefined): boolean {
  return one === other || configDigest(one) === configDigest(other);
}

/** Whether two have the same version and config. A bundle that was published again is still its version. */
export function isSameRevision(one: OperatorRevision, other: OperatorRevision): boolean {
  return one.release.name === other.release.name && isSameConfig(one.config, other.config);
}

/** Whether a config has worked with the installed version, and was left for the one that is on trial. */
export function hadConfig({ head, installed }: ClusterInstall, config: SubscriptionConfig | undefined): boolean {
  return historyOn(head).previous.some((each) => isSameRevision(each, { ...revisionOf(installed!), config }));
}

export function failureOf(revision: OperatorRevision, failures: readonly FailedRevision[]): FailedRevision | undefined {
  const { release, content, config } = revision;
  return failures.find(
    (failure) =>
      failure.name === release.name && failure.content === content && failure.config === configDigest(config),
  );
}

export function retryRequestOf({ operator }: OperatorRun): string | undefined {
  const text = operator.subscription?.metadata.annotations?.[annotations.retry];
  return text === undefined ? undefined : digest(text);
}

/** The failures that any of the operator's sets records, less those that the user has asked to try again. */
export function recordedFailures(run: OperatorRun): FailedRevision[] {
  const retry = retryRequestOf(run);
  const all = run.operator.heads.flatMap((head) => historyOn(head).failed).filter((each) => each.retry === retry);
  return distinct(all);
}

export function distinct(failures: readonly FailedRevision[]): FailedRevision[] {
  return [...new Map(failures.map((each) => [[each.name, each.content, each.config].join(), each])).values()];
}
