import type { Health } from '../../../types/health.js';
import type { Row, Rows } from '../protocol.js';
import { choice, linkWith } from './address.js';
import { element, span, type Content } from './dom.js';
import { count } from './text.js';

// The pieces that several views have.

/** The marks of `weir status`, and a word for each. Colour only repeats them. */
const healths: Readonly<Record<Health, { mark: string; word: string }>> = {
  Failed: { mark: '✗', word: 'Failing' },
  Paused: { mark: '‖', word: 'Paused' },
  Progressing: { mark: '…', word: 'Not ready' },
  Unknown: { mark: '?', word: 'Unknown' },
  Ready: { mark: '✓', word: 'Ready' },
};

export function badge(health: Health, ...after: Content[]): HTMLElement {
  const { mark, word } = healths[health];
  return element(
    'span',
    { class: `badge ${health}`, 'data-health': health },
    element('span', { 'aria-hidden': 'true' }, `${mark} `),
    word,
    after,
  );
}

export function nameOf({ kind, namespace, name, version, cluster, on }: Row): Content {
  const place = cluster ?? on;
  return [
    span('kind', kind),
    ' ',
    span('name', namespace ? `${namespace}/${name}` : name),
    version && ` ${version}`,
    place && span('kind', ` on ${place}`),
  ];
}

/** The object's own word, unless the badge has said it. */
export function stateOf({ state, health }: Row): Content {
  return state !== health && [' ', span('state', state)];
}

export const hint = (...content: Content[]): HTMLElement => element('p', { class: 'hint' }, content);

export function messagesOf(messages: readonly string[]): Content {
  return messages.map((message) => element('p', { class: 'message' }, message));
}

const mostRows = 2000;

/** Says that a list is cut short, and how to see the rest. */
export function rest({ rows, total }: Rows<unknown>): Content {
  if (rows.length === total) return undefined;
  const more = element(
    'a',
    { href: linkWith({ limit: String(Math.min(mostRows, 2 * rows.length + 100)) }) },
    'Show more',
  );
  const canGrow = Number(choice().limit ?? 0) < mostRows;
  return element(
    'p',
    { class: 'hint rest' },
    `Showing ${count(rows.length)} of ${count(total)}. `,
    canGrow ? [more, ', or search.'] : 'Search to find the others.',
  );
}

export function table(
  caption: string,
  columns: readonly string[],
  rows: readonly (readonly [key: string, first: Content, ...rest: Content[]])[],
): HTMLElement {
  return element(
    'table',
    {},
    element('caption', {}, caption),
    element(
      'thead',
      {},
      element(
        'tr',
        {},
        columns.map((name) => element('th', { scope: 'col' }, name)),
      ),
    ),
    element(
      'tbody',
      {},
      rows.map(([key, first, ...cells]) =>
        element(
          'tr',
          { 'data-key': key },
          element('th', { scope: 'row' }, first),
          cells.map((cell, index) => element('td', { 'data-label': columns[index + 1] }, cell)),
        ),
      ),
    ),
  );
}

export function healthFilter(counts?: Readonly<Record<Health, number>>): HTMLElement {
  const chosen = choice().health;
  const link = (health: string | undefined, ...content: Content[]): HTMLElement =>
    element(
      'a',
      {
        href: linkWith({ health, limit: undefined }),
        'aria-current': health === chosen && 'true',
        'data-key': health ?? '',
      },
      content,
    );
  const offered = (Object.keys(healths) as Health[]).filter(
    (health) => health === chosen || health === 'Failed' || (counts ? counts[health] > 0 : health !== 'Unknown'),
  );
  return element(
    'nav',
    { class: 'chips filters', 'aria-label': 'Filter by health' },
    link(undefined, 'All'),
    offered.map((health) => link(health, badge(health, counts && ` ${count(counts[health])}`))),
  );
}
