import { structuredPatch } from 'diff';
import { compareSets, type Manifests, type ObjectChange } from '../../controllers/diff/compare-sets.js';
import { summarize, type Section } from '../../controllers/diff/summary.js';
import { canonicalJson, digest } from '../../formats/digest.js';
import { printYaml } from '../../formats/documents.js';
import { masker, withDataEncoded, type Mask } from './mask.js';

/** Two revisions of what one cluster has. A side that is left out is empty. */
export interface Comparison {
  /** Undefined for the cluster that Weir runs on. */
  readonly cluster?: string | undefined;
  /** What happens if they differ, such as `install app.v1.0.0`. */
  readonly headline: string;
  readonly notes?: readonly string[];
  readonly before?: Manifests | undefined;
  readonly after?: Manifests | undefined;
}

/** One heading of the output. It holds no value of a Secret. */
export interface Report {
  readonly title: string;
  readonly notes: readonly string[];
  readonly sections: readonly Section[];
  /** The lines of a unified diff, for each object. */
  readonly patches: readonly (readonly string[])[];
  readonly differs: boolean;
}

const nothing: Manifests = { objects: [] };

/** Clusters whose diff reads the same share a report. */
export function reportsOf(subject: string, comparisons: readonly Comparison[]): Report[] {
  const groups = new Map<string, { report: Report; clusters: string[] }>();
  for (const comparison of comparisons) {
    const report = reportOf(comparison);
    const { cluster } = comparison;
    const key = digest(JSON.stringify([report, cluster === undefined]));
    if (!groups.has(key)) groups.set(key, { report, clusters: [] });
    if (cluster) groups.get(key)!.clusters.push(cluster);
  }
  const isTelling = ({ report, clusters }: { report: Report; clusters: string[] }): boolean =>
    report.differs || report.notes.length + clusters.length > 0;
  const all = [...groups.values()];
  return (all.some(isTelling) ? all.filter(isTelling) : all).map(({ report, clusters }) => {
    const where =
      clusters.length > 0 ? ` on cluster${clusters.length > 1 ? 's' : ''} ${clusters.sort().join(', ')}` : '';
    const isAside = !report.differs && !where && all.some(({ report }) => report.differs);
    return { ...report, title: `${subject}${where}: ${isAside ? 'note' : report.title}` };
  });
}

function reportOf({ headline, notes = [], ...sides }: Comparison): Report {
  const asStored = (side = nothing): Manifests => ({ ...side, objects: side.objects.map(withDataEncoded) });
  const [before, after] = [asStored(sides.before), asStored(sides.after)];
  const changes = compareSets(before, after);
  const mask = masker([before, after].flatMap(({ objects, tombstones = [] }) => [...objects, ...tombstones]));
  const kept = changes.filter(({ type }) => type === 'kept').map(({ identity }) => identity);
  return {
    title: changes.length > 0 ? headline : 'no change',
    notes,
    sections: [
      ...summarize(before, after),
      ...(kept.length > 0 ? [{ title: 'No longer managed, and left in place', lines: kept }] : []),
    ],
    patches: changes.filter(({ type }) => type !== 'kept').map((change) => patchOf(change, mask)),
    differs: changes.length > 0,
  };
}

/** Past this many changed lines an object is shown as replaced, since the time to find a diff grows with their square. */
const maxEditLength = 5000;

function patchOf({ identity, before, after }: ObjectChange, mask: Mask): string[] {
  const [old, next] = [before && mask(before, after, 'before'), after && mask(after, before, 'after')].map((object) =>
    object ? printYaml([JSON.parse(canonicalJson(object))]) : '',
  ) as [string, string];
  const header = [`--- ${before ? identity : '/dev/null'}`, `+++ ${after ? identity : '/dev/null'}`];
  const patch = old && next && structuredPatch('', '', old, next, '', '', { context: 3, maxEditLength });
  const hunks = patch ? patch.hunks : [replacement(old, next)];
  return header.concat(
    hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) =>
      [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`].concat(lines),
    ),
  );
}

function replacement(old: string, next: string): ReturnType<typeof structuredPatch>['hunks'][number] {
  const marked = (mark: string, text: string): string[] =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => mark + line);
  const [removed, added] = [marked('-', old), marked('+', next)];
  return {
    oldStart: Math.min(1, removed.length),
    oldLines: removed.length,
    newStart: Math.min(1, added.length),
    newLines: added.length,
    lines: removed.concat(added),
  };
}
