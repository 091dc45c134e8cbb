import type { RunRecord } from '../history.js';
import type { Explanation } from '../inspector.js';
import type { State } from '../protocol.js';
import { choice, linkTo } from './address.js';
import { element, span, type Content } from './dom.js';
import { hint } from './parts.js';
import { ago, count, duration } from './text.js';

/** The run that the picture traces: the one that was picked, or else the latest. */
export function tracedRun({ runs }: Explanation): RunRecord | undefined {
  return runs.find(({ id }) => String(id) === choice().run) ?? runs[0];
}

/** Why a key ran, what each run wrote, and when it runs next. */
export function explanationOf(explanation: Explanation, { now, leading }: State): Content {
  const { queue, runs, notes } = explanation;
  const none = leading ? 'No run is on record.' : 'This replica stands by. The runs are on the leader’s page.';
  return [
    notes.map(({ object, text }) => [element('h3', {}, object), element('p', { class: 'note' }, text)]),
    element('h3', {}, `Why it ran, in ${queue}`),
    element(
      'p',
      { class: 'hint next' },
      runs.length > 0 || explanation.runningFor !== undefined ? nextRunOf(explanation, now) : none,
    ),
    runs.length > 0 &&
      element(
        'ol',
        { class: 'runs' },
        runs.map((run) => runItem(run, explanation, now)),
      ),
  ];
}

function nextRunOf({ runs: [last], runningFor }: Explanation, now: number): string {
  if (runningFor !== undefined) return `Running now, for ${duration(runningFor)}.`;
  if (last?.nextAt === undefined) return `${last?.failure ? 'No retry. ' : ''}It runs again at the next event.`;
  const what = last.failure ? 'Next retry' : 'Next run';
  return last.nextAt > now ? `${what} in ${duration(last.nextAt - now)}.` : `${what} is due, and waits for a worker.`;
}

function runItem(run: RunRecord, explanation: Explanation, now: number): HTMLElement {
  const { id, outcome, failure, hold, wrote, attempt, times, startedAt, waited, took } = run;
  const { queue, key } = explanation;
  const facts = [
    `took ${duration(took)}`,
    waited >= 1 && `queued ${duration(waited)}`,
    attempt > 1 && `attempt ${attempt}`,
    times > 1 && `${count(times)} like this in a row`,
    `run ${id}`,
  ];
  const isTraced = choice().view === 'graph' && run === tracedRun(explanation);
  const unlisted = wrote ? wrote.count - wrote.first.length : 0;
  return element(
    'li',
    { class: `run ${outcome}`, 'aria-current': isTraced && 'true', 'data-key': id },
    element(
      'a',
      { href: linkTo({ view: 'graph', queue, key, run: String(id) }), title: 'Trace this run in the graph' },
      span('trigger', triggerOf(run)),
      span('outcome', hold ? 'held' : outcome),
      span('when', ago(now - startedAt)),
    ),
    failure && element('p', { class: 'message' }, failure.vertex && `At ${failure.vertex}: `, failure.message),
    hold && element('p', { class: 'message' }, `${hold.reason}: ${hold.message}`),
    wrote && [
      element(
        'ul',
        { class: 'wrote', 'aria-label': 'What it wrote' },
        wrote.first.map((write) => element('li', {}, write)),
      ),
      unlisted > 0 && hint(`and ${count(unlisted)} more writes`),
    ],
    element('p', { class: 'facts' }, facts.filter(Boolean).join(' · ')),
  );
}

function triggerOf({ cause }: RunRecord): Content {
  if (!cause) return 'A direct call';
  const { source, event, key } = cause;
  if (event === 'retry') return 'Retry after an error';
  if (event === 'requeue') return 'It asked to run again';
  return [element('b', {}, source), key ? ` ${key} ` : ' ', element('i', {}, event)];
}
