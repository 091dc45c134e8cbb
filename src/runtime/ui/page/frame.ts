import type { State } from '../protocol.js';
import { choice, linkTo } from './address.js';
import { byId, element, fill, type Content } from './dom.js';
import { count, duration } from './text.js';

export type View = 'objects' | 'fleet' | 'graph';

/** A link that names only a queue is to its part of the graph. */
export function currentView(): View {
  const { view, queue, key } = choice();
  if (view === 'fleet' || view === 'graph') return view;
  return queue !== undefined && key === undefined ? 'graph' : 'objects';
}

export function showFrame({ counts, fleet, leading, waitingFor }: State): void {
  const current = currentView();
  const tab = (view: View, ...content: Content[]): HTMLElement =>
    element(
      'a',
      {
        href: linkTo(view === 'objects' ? {} : { view }),
        'aria-current': view === current && 'page',
        'data-key': view,
      },
      content,
    );
  const trouble = (amount: number, word: string): Content =>
    amount > 0 && [' ', element('span', { class: 'badge Failed' }, `${count(amount)} ${word}`)];
  fill(
    byId('views'),
    tab('objects', 'Objects', trouble(counts.Failed, 'failing')),
    fleet && tab('fleet', 'Fleet', trouble(fleet.silent, 'silent')),
    tab('graph', 'Graph'),
  );
  for (const view of ['objects', 'fleet', 'graph']) byId(`${view}-view`).hidden = view !== current;
  document.title = `${counts.Failed > 0 ? `${count(counts.Failed)} failing · ` : ''}Weir`;

  const caches = waitingFor.map(({ name, problem }) => (problem ? `${name} (${problem})` : name));
  const notices = [
    caches.length > 0 && `Some objects may be missing. Waiting for a first list of ${caches.join(', ')}.`,
    !leading && 'This replica stands by. It shows what is stored, and the runs are on the leader’s page.',
  ];
  fill(
    byId('notices'),
    notices.map((text) => text && element('p', {}, text)),
  );
}

/** The cause is announced once. The age beside it changes every second, and is not. */
export function showFreshness(stale: { cause: string; age: number | undefined } | undefined): void {
  byId('stale').hidden = !stale;
  document.body.classList.toggle('stale', Boolean(stale));
  fill(byId('connection'), stale ? 'Stale' : 'Live');
  fill(byId('stale-cause'), stale?.cause);
  fill(
    byId('stale-age'),
    stale?.age !== undefined && `What you see is up to ${duration(Math.max(1000, stale.age))} old.`,
  );
}
