import type { Row, State } from '../protocol.js';
import { choice, linkToObject, linkWith } from './address.js';
import { byId, element, fill, span } from './dom.js';
import { badge, healthFilter, hint, nameOf, rest, stateOf } from './parts.js';

const list = byId('list');

export function showList({ objects, counts, picked }: State): void {
  const { kind = '', search, health } = choice();
  const current =
    picked?.type === 'found'
      ? [...picked.above, picked.object].findLast(({ id }) => objects.rows.some((row) => row.id === id))?.id
      : undefined;
  const kinds = [...new Set(['', ...objects.kinds, kind])].map((each) =>
    element('option', { value: each, 'data-key': each }, each || 'Top-level objects'),
  );
  fill(
    list,
    element(
      'div',
      { class: 'controls' },
      healthFilter(search || kind ? undefined : counts),
      element('select', { id: 'kind', 'aria-label': 'Filter by kind' }, kinds),
    ),
    element(
      'ul',
      { id: 'rows' },
      objects.rows.map((row) => rowOf(row, row.id === current)),
    ),
    objects.total === 0 && hint(search || kind || health ? 'No object matches.' : 'This controller has no objects.'),
    rest(objects),
  );
  (byId('kind') as HTMLSelectElement).value = kind;
}

function rowOf(row: Row, isCurrent: boolean): HTMLElement {
  const link = element(
    'a',
    { href: linkToObject(row.id), 'aria-current': isCurrent && 'true', 'data-id': row.id },
    badge(row.health),
    span('title', nameOf(row), stateOf(row)),
    row.cause && span('cause', row.cause),
  );
  return element('li', { 'data-key': row.id }, link);
}

list.addEventListener('change', ({ target }) => {
  location.hash = linkWith({ kind: (target as HTMLSelectElement).value, limit: undefined });
});
