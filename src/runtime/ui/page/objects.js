import { ago, count, duration, element, fill, plural } from './text.js';

const list = document.querySelector('#objects');
const views = document.querySelector('#views');
const panel = document.querySelector('#explanation');

/** What is picked lives in the address, so that a link to it can be shared. */
export const picked = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const linkTo = (choice) => `#${new URLSearchParams(choice)}`;
const span = (className, ...children) => element('span', { className }, ...children);

export function showViews(queues) {
  const view = (name, choice) =>
    element('a', { href: linkTo(choice), ariaCurrent: String(choice.queue === picked().queue) }, name);
  fill(
    views,
    view('Whole graph', {}),
    queues.map(({ id }) => view(id, { queue: id })),
  );
}

export function showObjects({ objects, total }, now) {
  const choice = picked();
  const rows = objects.map(({ queue, key, health, ranAt }) => {
    const current = queue === choice.queue && key === choice.key;
    const link = element(
      'a',
      { href: linkTo(current ? { queue } : { queue, key }), className: health, ariaCurrent: String(current) },
      element('span', { className: 'dot', role: 'img', ariaLabel: health }),
      span('key', key),
      span('queue', queue),
      span('when', ago(now - ranAt)),
    );
    return element('li', {}, link);
  });
  const more = total > objects.length && `${count(total - objects.length)} more. Search to narrow them down.`;
  const note = total === 0 ? 'No object of that name has run lately.' : more;
  fill(list, rows, note && element('li', { className: 'hint' }, note));
}

/** The run that the picture traces: the one that was clicked, or else the latest. */
export function tracedRun({ runs, queue } = { runs: [] }) {
  const run = runs.find(({ id }) => String(id) === picked().run) ?? runs[0];
  return run && { ...run, queue };
}

export function showExplanation(explanation, now) {
  if (!explanation) {
    return fill(panel, element('p', { className: 'hint' }, 'Pick an object to see why it ran, and what it waits for.'));
  }
  const { key, queue, runs, errors, errorCount, notes, conditions } = explanation;
  const traced = tracedRun(explanation);
  fill(
    panel,
    element('h2', {}, span('key', key), span('queue', queue)),
    verdict(explanation, now),
    conditions.length > 0 && element('ul', { className: 'conditions' }, conditions.map(condition)),
    errorCount > 0 && [
      element('h3', {}, `What is wrong (${count(errorCount)})`),
      element('ul', { className: 'errors' }, errors.map(statusError)),
    ],
    notes.flatMap(({ object, text }) => [element('h3', {}, object), element('p', { className: 'note' }, text)]),
    element('h3', {}, 'Why it ran'),
    element(
      'ol',
      { className: 'runs' },
      runs.map((run) => runItem(run, { queue, key }, run.id === traced.id, now)),
    ),
  );
}

function verdict({ health, runs: [last], runningFor, errorCount, obstacle }, now) {
  const headline = () => {
    if (last?.failure) return `The last run failed at ${last.failure.vertex}.`;
    if (errorCount > 0) return `Not ready: its status holds ${plural(errorCount, 'error')}.`;
    if (obstacle) return `Not ready: its condition ${obstacle.type} is ${obstacle.status}.`;
    return last ? 'The last run succeeded.' : 'No run is on record.';
  };
  const next = () => {
    if (runningFor !== undefined) return `Running now, for ${duration(runningFor)}.`;
    if (last?.nextAt === undefined) return `${last?.failure ? 'No retry. ' : ''}It runs again at the next event.`;
    const what = last.failure ? 'Next retry' : 'Next run';
    return last.nextAt > now ? `${what} in ${duration(last.nextAt - now)}.` : `${what} is due, and waits for a worker.`;
  };
  return element('p', { className: `verdict ${health}` }, element('strong', {}, headline()), span('next', next()));
}

function condition({ type, status, reason }) {
  return element('li', {}, element('b', {}, type), ` ${status}`, reason && ` · ${reason}`);
}

function statusError({ stage, object, message }) {
  return element(
    'li',
    {},
    element('b', {}, object),
    span('stage', stage),
    element('p', { className: 'message' }, message),
  );
}

function runItem({ id, cause, path, outcome, failure, attempt, times, startedAt, waited, took }, choice, traced, now) {
  const facts = [
    `took ${duration(took)}`,
    waited >= 1 && `queued ${duration(waited)}`,
    attempt > 1 && `attempt ${attempt}`,
    times > 1 && `${count(times)} like this in a row`,
    `run ${id}`,
  ];
  const steps = path.map((vertex) => element('li', { className: vertex === failure?.vertex ? 'blamed' : '' }, vertex));
  return element(
    'li',
    { className: `run ${outcome}`, ariaCurrent: String(traced) },
    element(
      'a',
      { href: linkTo({ ...choice, run: id }) },
      span('cause', causeOf(cause)),
      span('outcome', outcome),
      span('when', ago(now - startedAt)),
    ),
    traced && element('ol', { className: 'path' }, steps),
    failure && element('p', { className: 'message' }, failure.message),
    element('p', { className: 'facts' }, facts.filter(Boolean).join(' · ')),
  );
}

function causeOf(cause) {
  if (!cause) return 'A direct call';
  const { source, event, key } = cause;
  if (event === 'retry') return 'Retry after an error';
  if (event === 'requeue') return 'It asked to run again';
  return [element('b', {}, source), key ? ` ${key} ` : ' ', element('i', {}, event)];
}
