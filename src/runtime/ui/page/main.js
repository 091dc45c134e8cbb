import { showNumbers, showPicture } from './canvas.js';
import { picked, showExplanation, showObjects, showViews, tracedRun } from './objects.js';
import { count, fill, terms } from './text.js';

const refreshEvery = 1000;
const rateWindow = 5000;
const [search, connection, notice, totals] = ['search', 'connection', 'notice', 'totals'].map((id) =>
  document.getElementById(id),
);

/** The states within the rate window, oldest first. They all have the wiring that the picture shows. */
let recent = [];
let latestRequest = 0;
let timer;

const wiringOf = ({ shown, vertices, edges }) =>
  JSON.stringify([shown, vertices.map(({ id }) => id), edges.map(({ from, to, port }) => [from, to, port])]);

async function load(extra) {
  const query = new URLSearchParams({ ...picked(), search: search.value, ...extra });
  const response = await fetch(`state?${query}`, { signal: AbortSignal.timeout(10_000) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function refresh() {
  const request = ++latestRequest;
  clearTimeout(timer);
  const state = await load()
    .then((state) => (recent[0] && wiringOf(recent[0]) === wiringOf(state) ? state : load({ picture: '' })))
    .catch(() => undefined);
  if (request !== latestRequest) return;
  timer = setTimeout(refresh, refreshEvery);
  document.body.classList.toggle('offline', !state);
  connection.textContent = state ? 'Live' : 'No answer. Retrying';
  if (state) show(state);
}

function show(state) {
  if (state.picture) showPicture(state.picture);
  recent = [...(state.picture ? [] : recent.filter(({ now }) => state.now - now < rateWindow)), state];
  const numbers = withRates(recent[0], state);
  const isShown = (id) => state.shown.includes(id);
  const vertices = numbers.vertices.filter(({ id }) => isShown(id));
  const edges = numbers.edges.filter(({ from, to }) => isShown(from) && isShown(to));
  const queues = numbers.vertices.filter(({ role }) => role === 'queue');

  showNumbers({ vertices, edges }, tracedRun(state.explanation));
  showViews(queues.toSorted((a, b) => a.id.localeCompare(b.id)));
  showObjects(state.listing, state.now);
  showExplanation(state.explanation, state.now);
  showTotals(numbers.vertices, queues, state.listing);

  const caches = state.waitingFor.map(({ name, problem }) => (problem ? `${name} (${problem})` : name));
  notice.hidden = caches.length === 0;
  notice.textContent = `Waiting for a first list of ${caches.join(', ')}`;
}

function withRates(then, now) {
  const seconds = (now.now - then.now) / 1000;
  const rate = (before, after) => (seconds > 0 ? Math.max(0, after - before) / seconds : 0);
  return {
    vertices: now.vertices.map((vertex, index) => {
      const [before, after] = [then.vertices[index].counters, vertex.counters];
      const events = Math.max(rate(before.received, after.received), rate(before.emitted, after.emitted));
      return { ...vertex, rate: events, errorRate: rate(before.errors, after.errors) };
    }),
    edges: now.edges.map((edge, index) => ({ ...edge, rate: rate(then.edges[index].events, edge.events) })),
  };
}

function showTotals(vertices, queues, { failing }) {
  const sum = (some, value) => count(some.reduce((total, vertex) => total + value(vertex), 0));
  const sources = vertices.filter(({ counters }) => counters.received === 0);
  fill(
    totals,
    terms([
      ['events/s', sum(sources, ({ rate }) => rate)],
      ['waiting', sum(queues, ({ gauges }) => gauges.waiting)],
      ['running', sum(queues, ({ gauges }) => gauges.running)],
      ['delayed', sum(queues, ({ gauges }) => gauges.delayed)],
      ['failing', count(failing), failing > 0 ? 'failing' : ''],
    ]),
  );
}

search.addEventListener('input', refresh);
addEventListener('hashchange', refresh);
refresh();
