import type { BundleRecord } from './model.js';

/** Most versions of a package provide and require the same, and those lists are most of a graph. Equal ones are shared. */
export function compactor(): (record: BundleRecord) => BundleRecord {
  const pool = new Map<string, unknown>();
  const shared = <T>(value: T): T => {
    const key = JSON.stringify(value);
    if (!pool.has(key)) pool.set(key, value);
    return pool.get(key) as T;
  };
  return (record) => ({
    ...record,
    package: shared(record.package),
    providedApis: shared(record.providedApis),
    requiredApis: shared(record.requiredApis),
    requiredPackages: shared(record.requiredPackages),
    constraints: shared(record.constraints),
  });
}
