import type { State } from '../protocol.js';
import { choice, linkWith } from './address.js';
import { showDetail } from './detail.js';
import { byId } from './dom.js';
import { showFleet } from './fleet.js';
import { currentView, showFrame, showFreshness } from './frame.js';
import { needsPicture, showGraph } from './graph.js';
import { showList } from './list.js';

const refreshEvery = 1000;
/** A controller that hangs gives no error, so silence for this long counts as one. */
const overdueAfter = 5000;
const noAnswer = 'The controller does not answer.';
const search = byId('search') as HTMLInputElement;

let latest: { state: State; at: number } | undefined;
let request: { abort: AbortController; at: number } | undefined;
/** Why the last request brought no state. */
let failure: string | undefined;
/** What the reader had picked when the page was last drawn. */
let shownPick: string | undefined;

/** The state, or else the error that the controller answers with. */
async function load(signal: AbortSignal, extra = {}): Promise<State | string> {
  const query = new URLSearchParams({ ...choice(), view: currentView(), ...extra });
  const response = await fetch(`state?${query.toString()}`, { signal });
  return response.ok
    ? ((await response.json()) as State)
    : `The controller answers with an error: ${await response.text()}`;
}

async function refresh(): Promise<void> {
  request?.abort.abort();
  const own = (request = { abort: new AbortController(), at: Date.now() });
  const state = await load(own.abort.signal)
    .then((state) =>
      typeof state === 'object' && currentView() === 'graph' && needsPicture(state)
        ? load(own.abort.signal, { picture: '' })
        : state,
    )
    .catch(() => noAnswer);
  if (request !== own) return;
  [request, failure] = [undefined, typeof state === 'string' ? state : undefined];
  if (typeof state === 'object') show((latest = { state, at: Date.now() }).state);
  showAge();
}

function show(state: State): void {
  showFrame(state);
  const view = currentView();
  if (view === 'fleet') showFleet(state);
  if (view === 'graph') showGraph(state);
  if (view === 'objects') for (const draw of [showList, showDetail]) draw(state);
  followPick(view === 'graph' ? 'picked-key' : 'picked');
}

/** Focus goes to what was picked, which on a phone also brings it into view, and back to its row afterwards. */
function followPick(heading: string): void {
  const { object, key } = choice();
  const [before, pick] = [shownPick, (object ?? key) && `${heading} ${object ?? key}`];
  shownPick = pick;
  if (pick === before || document.activeElement === search) return;
  const rows = [...document.querySelectorAll<HTMLElement>('#rows a')];
  const target = pick
    ? document.getElementById(heading)
    : rows.find(({ dataset }) => before === `picked ${dataset.id}`);
  if (target?.checkVisibility()) target.focus();
}

function showAge(): void {
  if (request && Date.now() - request.at > overdueAfter) failure = noAnswer;
  const age = latest && Date.now() - latest.at + (latest.state.stale?.age ?? 0);
  if (failure) showFreshness({ cause: failure, age });
  else if (latest) showFreshness(latest.state.stale && { cause: latest.state.stale.cause, age });
}

function tick(): void {
  showAge();
  if (!request || Date.now() - request.at > 2 * overdueAfter) void refresh();
}

function follow(): void {
  search.value = choice().search ?? '';
  void refresh();
}

search.addEventListener('input', () => {
  // On a phone the picked object covers the list, so a search lets it go.
  const unpicked =
    byId('list').checkVisibility() || currentView() !== 'objects'
      ? {}
      : { object: undefined, queue: undefined, key: undefined };
  history.replaceState(null, '', linkWith({ search: search.value, limit: undefined, ...unpicked }));
  void refresh();
});
addEventListener('hashchange', follow);
setInterval(tick, refreshEvery);
follow();
