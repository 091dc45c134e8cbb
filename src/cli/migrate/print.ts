import { keyOf, type KubeObject } from '../../index.js';
import { listOf } from '../../olm/refusal.js';
import { plain } from '../../formats/plain.js';
import type { Changes } from './changes.js';
import type { Preview } from './preview.js';

type Row = readonly [label: string, text: string];

export function reportLines(previews: readonly Preview[], clusterNotes: readonly string[]): string[] {
  const sections = previews.map(({ key, running, outcome, changes, notes }) =>
    section(`${key}: ${outcome}${running ? `, at ${running}` : ''}`, [
      ...(changes ? rowsOf(changes) : []),
      ...notes.map((note): Row => ['Note', note]),
    ]),
  );
  const notes = clusterNotes.map((note): Row => ['Note', note]);
  return [...sections.flat(), ...(notes.length > 0 ? section('The cluster', notes) : []), summaryOf(previews)];
}

/** A label is shown once for the rows that share it. */
function section(title: string, rows: readonly Row[]): string[] {
  const lines = rows.map(([label, text], at) => `  ${(label === rows[at - 1]?.[0] ? '' : label).padEnd(9)} ${text}`);
  return [title, ...lines, ''].map(plain);
}

function rowsOf({ kept, made, removed, reset, restarted }: Changes): Row[] {
  return [
    ['Restarts', restarted.length > 0 ? `the pods of ${listOf(restarted)}` : 'nothing'],
    ...reset.map(({ object, paths }): Row => ['Resets', `${object.kind} ${object.metadata.name}: ${listOf(paths)}`]),
    ...byKind(kept).map((text): Row => ['Keeps', text]),
    ...byKind(made).map((text): Row => ['Makes', text]),
    ...byKind(removed).map((text): Row => ['Removes', text]),
  ];
}

function byKind(objects: readonly KubeObject[]): string[] {
  return [...new Set(objects.map(({ kind }) => kind))].sort().map((kind) => {
    const names = objects.filter((object) => object.kind === kind).map(({ metadata }) => keyOf(metadata));
    return `${kind} ${names.sort().join(', ')}`;
  });
}

function summaryOf(previews: readonly Preview[]): string {
  if (previews.length === 0) return 'OLM has no operator here to take over. Nothing was written.';
  const outcomes = previews.map(({ outcome }) => outcome);
  const counts = [...new Set(outcomes)].map((each) => `${outcomes.filter((other) => other === each).length} ${each}`);
  return `Once OLM stops: ${counts.join(', ')}. Nothing was written.`;
}
