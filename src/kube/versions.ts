/**
 * Whether one resource version of a kind comes after another. Kubernetes promises since 1.35 what etcd has always
 * given: they are decimal integers that grow. Versions of any other form are never in order.
 */
export function isNewer(version: string | undefined, than: string | undefined): boolean {
  if (!version || !than || !/^\d+$/.test(version + than)) return false;
  return version.length === than.length ? version > than : version.length > than.length;
}
