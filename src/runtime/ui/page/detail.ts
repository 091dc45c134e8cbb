import type { Branch, Picked, State } from '../protocol.js';
import { linkToObject } from './address.js';
import { byId, element, fill, type Content } from './dom.js';
import { badge, hint, messagesOf, nameOf, rest, stateOf } from './parts.js';
import { explanationOf } from './runs.js';
import { ago, count } from './text.js';

export function showDetail(state: State): void {
  const { picked } = state;
  byId('objects-view').classList.toggle('picked', Boolean(picked));
  if (!picked) return fill(byId('detail'), hint('Pick an object to see what it has led to, and why it ran.'));
  const back = element('a', { class: 'back', href: linkToObject(undefined) }, '← All objects');
  const why = picked.why.map((each) => explanationOf(each, state));
  fill(byId('detail'), back, picked.type === 'found' ? found(picked, state) : absent(picked), why);
}

const heading = (...content: Content[]): HTMLElement => element('h2', { id: 'picked', tabindex: -1 }, content);

const absences = {
  gone: ['Gone', 'It was deleted, or has left what this controller watches.'],
  'not found': ['Not found', 'This controller knows no such object.'],
  'not known yet': ['Not known yet', 'The controller has yet to list all that it watches.'],
  key: ['A key of a queue', 'No row stands for it. These are its runs.'],
};

function absent({ type, id }: Exclude<Picked, { type: 'found' }>): Content {
  const [word, sentence] = absences[type];
  return [
    heading(id.replace(/^([A-Z]\w*)\/\/?/, '$1 ')),
    element('div', { class: 'verdict Unknown' }, element('strong', {}, word), element('p', {}, sentence)),
  ];
}

function found({ object, above }: Picked & { type: 'found' }, { date }: State): Content {
  const { health, messages, cause, lastHeard, children } = object;
  const steps = above.map((row) => element('li', {}, element('a', { href: linkToObject(row.id) }, nameOf(row))));
  const heard = lastHeard && `, last heard ${ago(date - Date.parse(lastHeard))}`;
  return [
    steps.length > 0 &&
      element('nav', { 'aria-label': 'What has led to it' }, element('ol', { class: 'steps' }, steps)),
    heading(nameOf(object)),
    element(
      'div',
      { class: `verdict ${health}` },
      element('p', {}, badge(health), stateOf(object), heard),
      messagesOf(messages.length > 0 || !cause ? messages : [cause]),
    ),
    children.total > 0 && [element('h3', {}, 'What it has led to'), treeOf(children.rows), rest(children)],
  ];
}

function treeOf(branches: readonly Branch[]): HTMLElement {
  const items = branches.map((branch) => {
    const { id, health, messages, children } = branch;
    const left = children.total - children.rows.length;
    return element(
      'li',
      { 'data-key': id },
      element(
        'a',
        { href: linkToObject(id), 'data-id': id },
        badge(health),
        element('span', {}, nameOf(branch), stateOf(branch)),
      ),
      messagesOf(messages),
      children.rows.length > 0 && [
        treeOf(children.rows),
        left > 0 && hint(element('a', { href: linkToObject(id) }, `${count(left)} more`)),
      ],
    );
  });
  return element('ul', { class: 'tree' }, items);
}
