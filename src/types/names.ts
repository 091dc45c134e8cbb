const word = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;

/** A DNS subdomain, which is what most kinds take as a name. */
export function isObjectName(name: string): boolean {
  return /^(?=.{1,253}$)[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/.test(name);
}

/** What a namespace or a Service takes as a name. */
export function isDnsLabel(name: string): boolean {
  return /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name);
}

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return word.test(key.slice(slash + 1)) && (slash < 0 || isObjectName(key.slice(0, slash)));
}

export function isLabelValue(value: string): boolean {
  return value === '' || word.test(value);
}

/** The user that a ServiceAccount is, to impersonation and to RBAC. */
export function serviceAccountUser(namespace: string | undefined, name: string): string {
  return `system:serviceaccount:${namespace}:${name}`;
}
