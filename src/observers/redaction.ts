import { ApiError } from '../kube/errors.js';
import { Secret } from '../types/builtin.js';
import type { KubeObject } from '../types/object.js';

/** Phrases of the API server that hold names, and never a value. */
const harmless = [
  /secrets "[a-z\d.-]+" is forbidden/,
  /User "[^"]+" cannot \w+ resource "\w+" in API group "[\w.]*"( in the namespace "[a-z\d-]+"| at the cluster scope)?/,
  /namespaces "[a-z\d-]+" not found/,
  /namespace [a-z\d-]+ because it is being terminated/,
  /exceeded quota: [a-z\d.-]+/,
  /admission webhook "[a-z\d.-]+" denied the request/,
  /failed calling webhook "[a-z\d.-]+"/,
  /ValidatingAdmissionPolicy '[a-z\d.-]+'/,
  /illegal base64 data/,
  /field is immutable/,
  /field not declared in schema/,
  /expected (string|boolean|map|list)/,
  /\b(data|type|immutable|metadata(\.\w+)?)(\[[\w./-]+\])?: (Invalid value|Required value|Forbidden|Too long)/,
  /request is too large|[Rr]equest entity too large/,
  /the object has been modified/,
];

/**
 * A server's message about an object, made fit for a status or a log. A server, a webhook or a policy can quote a
 * Secret's values in any encoding, so no search for them is safe: only phrases that are known to hold none are kept.
 */
export function redact(message: string, object: Pick<KubeObject, 'apiVersion' | 'kind'>): string {
  if (!Secret.matches(object)) return message;
  const kept = harmless.flatMap((phrase) => phrase.exec(message)?.[0] ?? []);
  return `${kept.join('; ') || 'the request failed'} (the rest is withheld, since it may quote the Secret)`;
}

/** A new error, because the stack and the causes of the old one repeat its message. */
export function redactError(error: ApiError, object: Pick<KubeObject, 'apiVersion' | 'kind'>): ApiError {
  if (!Secret.matches(object)) return error;
  const causes = error.details.causes?.map(({ reason, field, message = '' }) => ({
    reason,
    field,
    message: redact(message, object),
  }));
  const status = {
    reason: error.reason,
    message: redact(error.message, object),
    details: { ...error.details, causes },
  };
  return new ApiError(error.code, status);
}
