import { messageOf } from '../../types/errors.js';
import type { BundleRecord, Catalog, CatalogPackage, Channel } from './model.js';

export interface Deprecation {
  readonly of: 'package' | 'channel' | 'bundle';
  readonly name?: string | undefined;
  readonly message: string;
}

/** One thing that a catalog says about a package. Every kind of source is reduced to these. */
export type Declaration = { readonly package: string } & (
  | { readonly defaultChannel: string }
  | { readonly channel: Channel }
  | { readonly bundle: BundleRecord }
  | { readonly deprecations: readonly Deprecation[] }
  | { readonly fault: string }
);

/** Builds each package by itself, so that a fault in one leaves the others usable. */
export function assemble(declarations: Iterable<Declaration>): Catalog {
  const byPackage = new Map<string, Declaration[]>();
  for (const declaration of declarations) {
    if (!byPackage.has(declaration.package)) byPackage.set(declaration.package, []);
    byPackage.get(declaration.package)!.push(declaration);
  }
  const packages = new Map<string, CatalogPackage>();
  const broken = new Map<string, string>();
  for (const name of [...byPackage.keys()].sort()) {
    try {
      packages.set(name, packageOf(name, byPackage.get(name)!));
    } catch (error) {
      broken.set(name, messageOf(error));
    }
  }
  return { packages, broken };
}

/** A package that has broken since the last load keeps what it had then. It is still listed as broken. */
export function withLastGood(next: Catalog, last: Catalog | undefined): Catalog {
  const kept = [...(last?.packages ?? [])].filter(([name]) => next.broken.has(name));
  return { packages: new Map([...next.packages, ...kept]), broken: next.broken };
}

function packageOf(name: string, declarations: readonly Declaration[]): CatalogPackage {
  const defaults: string[] = [];
  const channels = new Map<string, Channel>();
  const bundles = new Map<string, BundleRecord>();
  const deprecations: Deprecation[] = [];
  for (const declared of declarations) {
    if ('fault' in declared) throw new Error(declared.fault);
    else if ('channel' in declared) addOnce(channels, declared.channel, 'channel');
    else if ('bundle' in declared) addOnce(bundles, declared.bundle, 'bundle');
    else if ('deprecations' in declared) deprecations.push(...declared.deprecations);
    else defaults.push(declared.defaultChannel);
  }

  if (defaults.length !== 1) throw new Error(`it needs one olm.package document, and has ${defaults.length}`);
  if (channels.size === 0) throw new Error('it has no channel');
  const names = [...channels.keys()].sort();
  const defaultChannel = defaults[0] || (names.length === 1 ? names[0]! : '');
  if (!channels.has(defaultChannel)) {
    throw new Error(`its default channel "${defaultChannel}" is not among its channels (${names.join(', ')})`);
  }
  for (const channel of channels.values()) checkEntries(channel, bundles);

  let deprecation: string | undefined;
  for (const { of, name = '', message } of deprecations) {
    if (of === 'package') deprecation = message.trim();
    else deprecate(of === 'channel' ? channels : bundles, name, message.trim());
  }
  return { name, defaultChannel, channels, bundles, ...(deprecation && { deprecation }) };
}

function addOnce<T extends { name: string }>(map: Map<string, T>, item: T, what: string): void {
  if (map.has(item.name)) throw new Error(`${what} ${item.name} is declared twice`);
  map.set(item.name, item);
}

function checkEntries({ name, entries }: Channel, bundles: ReadonlyMap<string, BundleRecord>): void {
  if (entries.length === 0) throw new Error(`channel ${name} has no entries`);
  const seen = new Set<string>();
  for (const entry of entries) {
    if (!bundles.has(entry.name)) throw new Error(`channel ${name} lists ${entry.name}, and there is no such bundle`);
    if (seen.has(entry.name)) throw new Error(`channel ${name} lists ${entry.name} twice`);
    seen.add(entry.name);
  }
}

function deprecate(map: Map<string, { deprecation?: string }>, name: string, deprecation: string): void {
  if (map.has(name)) map.set(name, { ...map.get(name), deprecation });
}
