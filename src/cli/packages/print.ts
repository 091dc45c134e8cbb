import type { CsvDescription, PackageChannel, PackageManifest } from '../../types/olm/package-manifest.js';
import { plain } from '../../formats/plain.js';

export type Package = NonNullable<PackageManifest['status']>;
type Entry = PackageChannel['entries'][number];

const catalogOf = (each: Package): string => `${each.catalogSourceNamespace}/${each.catalogSource}`;

function described({ channels, defaultChannel }: Package): CsvDescription {
  return channels.find(({ name }) => name === defaultChannel)?.currentCSVDesc ?? {};
}

/** By name and catalog, each once. OLM's own API repeats the global ones in every namespace. */
export function packagesIn(manifests: readonly PackageManifest[]): Package[] {
  const packages = manifests.flatMap(({ status }) => status ?? []);
  const byKey = new Map(packages.map((each) => [`${each.packageName}\n${catalogOf(each)}`, each]));
  return [...byKey.keys()].sort().map((key) => byKey.get(key)!);
}

export function search(packages: readonly Package[], text: string): Package[] {
  return packages.filter((each) => {
    const { displayName, keywords = [], annotations, customresourcedefinitions } = described(each);
    const kinds = customresourcedefinitions?.owned?.map(({ kind }) => kind) ?? [];
    const texts = [each.packageName, displayName, each.provider?.name, annotations?.description, ...keywords, ...kinds];
    return texts.some((candidate) => candidate?.toLowerCase().includes(text.toLowerCase()));
  });
}

export function listLines(packages: readonly Package[]): string[] {
  const rows = packages.map((each) => {
    const { version = '', displayName = '' } = described(each);
    const others = each.channels.length - 1;
    const channel = each.defaultChannel + (others > 0 ? ` (+${others})` : '');
    const title = displayName + (each.deprecation ? ' (deprecated)' : '');
    return [each.packageName, version, channel, catalogOf(each), title];
  });
  return table([['PACKAGE', 'VERSION', 'CHANNEL', 'CATALOG', 'DISPLAY'], ...rows]);
}

export function detailLines(each: Package): string[] {
  const { displayName, annotations, installModes = [] } = described(each);
  const modes = installModes.filter(({ supported }) => supported).map(({ type }) => type);
  const facts = [
    ['Package:', each.packageName],
    ['Catalog:', catalogOf(each)],
    ['Display:', displayName],
    ['Provider:', each.provider?.name],
    ['Summary:', annotations?.description],
    ['Install modes:', modes.join(', ')],
    ['Deprecated:', each.deprecation?.message],
  ].filter((row): row is string[] => Boolean(row[1]));
  const isDefault = ({ name }: PackageChannel): boolean => name === each.defaultChannel;
  const channels = each.channels.toSorted((a, b) => Number(isDefault(b)) - Number(isDefault(a)));
  return [...table(facts), ...channels.flatMap((channel) => ['', ...channelLines(channel, isDefault(channel))])];
}

function channelLines({ name, currentCSV, deprecation, entries }: PackageChannel, isDefault: boolean): string[] {
  const versions = new Map(entries.map(({ name, version }) => [name, version]));
  const versionOf = (name: string): string => versions.get(name) ?? name;
  const edges = ({ replaces, skips = [], skipRange }: Entry): string[] =>
    [
      replaces && `replaces ${versionOf(replaces)}`,
      skips.length > 0 && `skips ${skips.map(versionOf).join(', ')}`,
      skipRange && `skips ${skipRange}`,
    ].filter((edge) => typeof edge === 'string');
  const rows = entries.map((entry) => [
    versionOf(entry.name) + (entry.name === currentCSV ? ' (head)' : ''),
    entry.name,
    [...edges(entry), ...(entry.deprecation ? [`deprecated: ${entry.deprecation.message}`] : [])].join('; '),
  ]);
  const notes = `${isDefault ? ' (default)' : ''}${deprecation ? `, deprecated: ${deprecation.message}` : ''}`;
  return [plain(`Channel ${name}${notes}`), ...table(rows).map((line) => `  ${line}`)];
}

/** One long cell does not widen its column beyond this. */
const widest = 60;

function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widthOf = (column: number): number => cells.reduce((most, row) => Math.max(most, row[column]!.length), 0);
  const widths = (cells[0] ?? []).map((_, column) => Math.min(widest, widthOf(column)));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join('  ')
      .trimEnd(),
  );
}
