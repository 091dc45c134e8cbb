import type { Branch, Rollout, State } from '../protocol.js';
import { linkToObject } from './address.js';
import { byId, element, fill, type Content } from './dom.js';
import { badge, healthFilter, hint, messagesOf, nameOf, rest, stateOf, table } from './parts.js';
import { ago, count, plural } from './text.js';

export function showFleet({ fleet, date }: State): void {
  if (!fleet) return fill(byId('fleet-view'), hint('This controller has no fleet.'));
  const { rollouts, clusters } = fleet;
  const rolloutRows = rollouts.rows.map(
    (row) =>
      [
        row.id,
        linkOn(row, `${row.namespace}/${row.name}`),
        [badge(row.health), stateOf(row)],
        versionsOf(row),
        standingOf(row),
      ] as const,
  );
  const clusterRows = clusters.rows.map((row) => {
    const heard = row.lastHeard
      ? element('time', { datetime: row.lastHeard }, ago(date - Date.parse(row.lastHeard)))
      : 'Never';
    return [
      row.id,
      linkOn(row, row.name),
      [badge(row.health), ' ', element('span', { class: 'state' }, row.state), messagesOf(row.messages)],
      heard,
      operatorsOn(row),
    ] as const;
  });
  fill(
    byId('fleet-view'),
    healthFilter(),
    element(
      'section',
      { id: 'rollouts' },
      rollouts.total > 0 && table('Rollouts', ['Subscription', 'Health', 'Versions', 'Where it stands'], rolloutRows),
      rest(rollouts),
    ),
    element(
      'section',
      { id: 'clusters' },
      clusters.total > 0
        ? table('Clusters', ['Cluster', 'Health', 'Last heard', 'What it has'], clusterRows)
        : hint('No cluster matches.'),
      rest(clusters),
    ),
  );
}

const linkOn = ({ id }: { id: string }, content: Content): HTMLElement =>
  element('a', { href: linkToObject(id) }, content);

function versionsOf({ versions }: Rollout): Content {
  const items = versions.map(({ version, clusters, ready }) =>
    element(
      'li',
      {},
      element('b', {}, version),
      ` on ${plural(clusters, 'cluster')}`,
      ready < clusters && `, ready on ${count(ready)}`,
    ),
  );
  return element('ul', {}, items);
}

function standingOf({ messages, cause }: Rollout): Content {
  return messagesOf(messages.length > 0 ? messages : [cause ?? 'Nothing waits.']);
}

function operatorsOn({ children }: Branch): Content {
  const items = children.rows.map((set) =>
    element('li', { 'data-key': set.id }, badge(set.health), ' ', nameOf({ ...set, cluster: undefined }), stateOf(set)),
  );
  const left = children.total - children.rows.length;
  return [element('ul', {}, items), left > 0 && hint(`${count(left)} more`), children.total === 0 && 'Nothing'];
}
