import { isDeepStrictEqual } from 'node:util';
import { createPatch } from 'rfc6902';
import type { VoidableDiff } from 'rfc6902/diff.js';
import { z } from 'zod';
import type { Logger } from '../../graph/logger.js';
import type { Admission } from '../../types/admission.js';
import type { DefinedKind } from '../../types/custom-kind.js';
import { embedded } from '../../types/embedded.js';
import { messageOf } from '../../types/errors.js';
import { kindOf } from '../../types/kind.js';
import type { KubeObject } from '../../types/object.js';
import { explainedBySchema, faultsOf, withDefaults } from './admit.js';
import type { AdmissionWebhook } from './registry.js';

// The two protocols in which the API server calls a webhook. Each function throws a `ZodError` for a body that is no review.

const AdmissionReview = z.object({
  request: z.object({
    uid: z.string(),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE']),
    userInfo: z.object({ username: z.string().default(''), groups: z.array(z.string()).optional() }).prefault({}),
    dryRun: z.boolean().default(false),
    object: embedded<KubeObject>().nullish(),
    oldObject: embedded<KubeObject>().nullish(),
  }),
});

const ConversionReview = z.object({
  request: z.object({ uid: z.string(), desiredAPIVersion: z.string(), objects: z.array(embedded<KubeObject>()) }),
});

export async function reviewAdmission(
  webhook: AdmissionWebhook,
  body: unknown,
  signal: AbortSignal,
  log: Logger,
): Promise<object> {
  const { uid, operation, userInfo: user, dryRun, object, oldObject } = AdmissionReview.parse(body).request;
  const warnings: string[] = [];
  const old = (object && oldObject) ?? undefined;
  const admission = { operation, old, user, dryRun, signal, warn: (message: string) => void warnings.push(message) };
  const verdict = await verdictOn(webhook, (object ?? oldObject)!, admission).catch((err: unknown) => {
    log.warn({ webhook: webhook.path, err }, `A hook threw, and so refused a request: ${messageOf(err)}`);
    return denial(messageOf(err));
  });
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, warnings, ...verdict } };
}

async function verdictOn(
  webhook: AdmissionWebhook,
  object: KubeObject,
  admission: Admission<KubeObject>,
): Promise<object> {
  if (webhook.type === 'Validating') {
    const faults = await faultsOf(webhook, object, admission);
    return faults.length > 0 ? denial(faults.join('; ')) : { allowed: true };
  }
  // By way of JSON, so that an undefined is no field, and a Date is its text.
  const patch = createPatch(
    object,
    JSON.parse(JSON.stringify(await withDefaults(webhook, object, admission))),
    replaceLists,
  );
  if (patch.length === 0) return { allowed: true };
  return { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
}

/** The shortest edit of a list takes cubic time to find. */
const replaceLists: VoidableDiff = (before: unknown, after: unknown, pointer) => {
  if (!Array.isArray(before)) return undefined;
  return isDeepStrictEqual(before, after) ? [] : [{ op: 'replace', path: pointer.toString(), value: after }];
};

function denial(message: string): object {
  return { allowed: false, status: { code: 403, reason: 'Forbidden', message } };
}

export function reviewConversion(kinds: readonly DefinedKind[], body: unknown, log: Logger): object {
  const { uid, desiredAPIVersion, objects } = ConversionReview.parse(body).request;
  const reply = (response: object): object => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'ConversionReview',
    response: { uid, ...response },
  });
  try {
    const convertedObjects = objects.map((object) => convert(kinds, object, desiredAPIVersion));
    return reply({ convertedObjects, result: { status: 'Success' } });
  } catch (err) {
    log.warn({ err }, `Cannot convert to ${desiredAPIVersion}: ${messageOf(err)}`);
    return reply({ result: { status: 'Failure', message: messageOf(err) } });
  }
}

function convert(kinds: readonly DefinedKind[], object: KubeObject, apiVersion: string): KubeObject {
  const to = kindOf({ apiVersion, kind: object.kind });
  const kind = kinds.find(({ name }) => name === to.name);
  if (!kind) throw new Error(`This program has no versions of ${to.name}.`);
  try {
    return kind.convert(object, to);
  } catch (error) {
    const from = kind.otherVersions.find((other) => other.kind.matches(object))?.kind ?? kind;
    throw new Error(
      `${object.kind} "${object.metadata.name ?? ''}": ${messageOf(explainedBySchema(from, object, error))}`,
      {
        cause: error,
      },
    );
  }
}
