import type { State } from '../protocol.js';
import { choice, linkTo, linkWith } from './address.js';
import { showNumbers, showPicture } from './canvas.js';
import { byId, element, fill, span, type Content } from './dom.js';
import { hint, table } from './parts.js';
import { wiringOf, withRates, type RatedVertex } from './rates.js';
import { explanationOf, tracedRun } from './runs.js';
import { ago, count, duration } from './text.js';

const rateWindow = 5000;

/** The states within the rate window, oldest first. They all have the wiring that the picture shows. */
let recent: State[] = [];

export const needsPicture = (state: State): boolean => !recent[0] || wiringOf(recent[0]) !== wiringOf(state);

export function showGraph(state: State): void {
  if (state.picture) showPicture(state.picture);
  recent = [...(state.picture ? [] : recent.filter(({ now }) => state.now - now < rateWindow)), state];
  const { vertices, edges } = withRates(recent[0]!, state);
  const isShown = (id: string): boolean => state.shown.includes(id);
  const shown = vertices.filter(({ id }) => isShown(id));
  const run = state.explanation && tracedRun(state.explanation);
  const traced = run && [run.cause?.source, state.explanation!.queue, ...run.path];
  showNumbers(
    shown,
    edges.filter(({ from, to }) => isShown(from) && isShown(to)),
    traced,
    run?.failure?.vertex,
  );

  const queues = vertices.filter(({ role }) => role === 'queue');
  const tab = (name: string, queue?: string): HTMLElement =>
    element(
      'a',
      { href: linkTo({ view: 'graph', queue }), 'aria-current': queue === choice().queue && 'true', 'data-key': name },
      name,
    );
  fill(
    byId('queues'),
    tab('Whole graph'),
    queues
      .map(({ id }) => id)
      .sort()
      .map((id) => tab(id, id)),
  );
  fill(byId('totals'), totalsOf(vertices, queues));
  fill(
    byId('vertices'),
    table(
      'Since the controller started',
      ['Vertex', 'Role', 'Received', 'Emitted', 'Errors', 'Time for each', 'Holds'],
      shown.map(numbersOf),
    ),
  );
  byId('graph-view').classList.toggle('picked', choice().key !== undefined);
  fill(byId('keys'), choice().key === undefined ? recentKeys(state) : pickedKey(state));
}

function totalsOf(vertices: readonly RatedVertex[], queues: readonly RatedVertex[]): Content {
  const sum = (values: (number | undefined)[]): string =>
    count(values.reduce<number>((total, each) => total + (each ?? 0), 0));
  const sources = vertices.filter(({ counters }) => counters.received === 0);
  const totals = [
    ['events/s', sum(sources.map(({ rate }) => rate))],
    ...['waiting', 'running', 'delayed'].map((name) => [name, sum(queues.map(({ gauges }) => gauges[name]))]),
  ];
  return totals.map(([term, value]) => element('div', {}, element('dt', {}, term), element('dd', {}, value)));
}

function numbersOf({
  id,
  role,
  counters: { received, emitted, errors, seconds },
  gauges,
}: RatedVertex): [string, Content, ...Content[]] {
  const held = Object.entries(gauges).map(([name, value]) => `${count(value)} ${name}`);
  return [
    id,
    id,
    role,
    count(received),
    count(emitted),
    count(errors),
    received > 0 && duration((seconds * 1000) / received),
    held.join(', '),
  ];
}

function recentKeys({ listing, now }: State): Content {
  const { objects, total } = listing!;
  const items = objects.map(({ queue, key, failed, ranAt }) => {
    const link = element(
      'a',
      { href: linkWith({ queue, key }) },
      span('name', key),
      ' ',
      span('kind', queue),
      ' ',
      span(failed ? 'outcome error' : 'when', `${failed ? 'failed' : 'ran'} ${ago(now - ranAt)}`),
    );
    return element('li', { 'data-key': `${queue} ${key}` }, link);
  });
  return [
    element('h2', {}, 'Keys that ran lately'),
    total === 0 ? hint('None.') : element('ul', { class: 'recent' }, items),
    total > objects.length && hint(`Showing ${count(objects.length)} of ${count(total)}. Search to find the others.`),
  ];
}

function pickedKey(state: State): Content {
  const { queue, key } = choice();
  return [
    element('a', { class: 'back always', href: linkTo({ view: 'graph', queue }) }, '← All keys'),
    element('h2', { id: 'picked-key', tabindex: -1 }, key),
    state.explanation ? explanationOf(state.explanation, state) : hint('There is no such queue.'),
  ];
}
