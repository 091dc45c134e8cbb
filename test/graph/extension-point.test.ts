import { expect } from 'chai';
import {
  chain,
  Context,
  DeadlineError,
  done,
  ExtensionPoint,
  Graph,
  hold,
  observer,
  RetryQueue,
  step,
  Subject,
  TerminalError,
} from '../../src/index.js';
import { Recorder, TestSource, VirtualTime } from '../../src/testing/index.js';
import { boom } from './support.js';

/** A subject whose `handle` gets the item, a way to pass one on, and the context. */
class Scripted extends Subject {
  constructor(name, script) {
    super(name);
    this.handle = (item, context) => script(item, (next) => this.emit(next, context), context);
  }
}

const never = () => new Promise(() => {});
const passing = (name) => new Scripted(name, (item, pass) => pass(item));

function pointWith(subjects, options = {}) {
  const time = new VirtualTime();
  const point = new ExtensionPoint('gates', {
    itemsOf: (event) => event.items,
    withVerdicts: (event, verdicts) => ({ ...event, verdicts }),
    scheduler: time,
    ...options,
  });
  for (const subject of subjects) point.add(subject);
  const sink = point.to(new Recorder());
  const ask = async (...items) => ({ outcome: await point.notify({ items }), ...sink.events.at(-1) });
  return { time, point, sink, ask };
}

describe('ExtensionPoint', () => {
  it('passes an event on untouched while nothing is added', async () => {
    const { point, sink } = pointWith([]);
    const event = { items: [1] };
    expect(await point.notify(event)).to.equal(done);
    expect(sink.events[0]).to.equal(event);
  });

  it('sends each item through the subjects in the order in which they were added', async () => {
    const suffix = (text) => step(text, (item) => item + text);
    const { ask, time } = pointWith([
      suffix('a'),
      chain('both', (items) => items.to(suffix('b')).to(suffix('c'))),
      suffix('d'),
    ]);
    const { outcome, verdicts } = await ask('1', '2');
    expect(verdicts).to.deep.equal(['1abcd', '2abcd'].map((item) => ({ type: 'passed', item })));
    expect([outcome, time.timers]).to.deep.equal([done, 0]);
  });

  it('reports a hold, asks no later subject about that item, and comes back when the hold says', async () => {
    const freeze = new Scripted('Freeze', (n, pass) => (n === 1 ? hold('Frozen', 'Wait.', { after: 60 }) : pass(n)));
    const later = passing('Later');
    const { outcome, verdicts } = await pointWith([freeze, later]).ask(1, 2);
    const why = { reason: 'Frozen', message: 'Wait.' };
    expect(verdicts).to.deep.equal([
      { type: 'held', hold: why },
      { type: 'passed', item: 2 },
    ]);
    expect(outcome).to.deep.equal({ type: 'requeue', after: 60, hold: why });
    expect(later.counters.received).to.equal(1);
  });

  it('holds an item that a subject drops, and names that subject', async () => {
    const { verdicts } = await pointWith([passing('First'), new Scripted('Silent', () => {}), passing('Last')]).ask(1);
    expect(verdicts[0].hold).to.deep.equal({
      reason: 'Held',
      message: 'Silent did not pass it on, and gave no reason.',
    });
  });

  it('fails only the item for which a subject throws, and counts the error there once', async () => {
    const picky = new Scripted('Picky', (n, pass) => (n === 1 ? Promise.reject(boom) : pass(n)));
    const first = passing('First');
    const { point, ask } = pointWith([first, picky]);
    const { outcome, verdicts } = await ask(1, 2);
    expect(verdicts.map(({ type }) => type)).to.deep.equal(['failed', 'passed']);
    expect(verdicts[0].error).to.include({ message: 'Picky failed: boom', cause: boom });
    expect(outcome).to.include({ type: 'error', vertex: 'Picky' });
    expect([point, first, picky].map(({ counters }) => counters.errors)).to.deep.equal([0, 0, 1]);
  });

  it('emits nothing when withVerdicts gives undefined, and still ends with the verdicts', async () => {
    const { sink, ask } = pointWith([new Scripted('No', () => Promise.reject(boom))], {
      withVerdicts: () => undefined,
    });
    expect((await ask(1)).outcome.error.message).to.equal('No failed: boom');
    expect(sink.events).to.deep.equal([]);
  });

  it('does not ask for a retry after a terminal error', async () => {
    const { outcome } = await pointWith([new Scripted('No', () => Promise.reject(new TerminalError('never')))]).ask(1);
    expect(outcome.type).to.equal('terminal');
  });

  const refuseZero = (item) => expect(item, 'zero').not.to.equal(0);
  const slips = {
    'passes on two events for one': [(n, pass) => void [pass(n), pass(n)], 'It passed on 2 events for one.'],
    'emits its hold': [(_, pass) => pass(hold('Frozen', 'Wait.')), 'It emitted a hold.'],
    'passes on what the check refuses': [(_, pass) => pass(0), 'zero'],
    'gives a hold a sentence for its reason': [() => hold('Not now', 'Wait.'), 'A hold needs a reason of one word'],
  };
  for (const [what, [script, message]] of Object.entries(slips)) {
    it(`fails an item whose subject ${what}`, async () => {
      const { verdicts } = await pointWith([new Scripted('Slip', script)], { check: refuseZero }).ask(1);
      expect(verdicts[0].error.message).to.include(`Slip failed: ${message}`);
    });
  }

  it('says so when a subject emits without the context', async () => {
    const forgetful = new (class extends Subject {
      handle = (item) => this.emit(item);
    })();
    const { verdicts } = await pointWith([forgetful]).ask(1);
    expect(verdicts[0].error.message).to.match(/^unnamed subject failed: emit takes the event and then the context/);
  });

  it('gives up on an item after 10 s, aborts its signal alone, and ignores what it passes on later', async () => {
    const [signals, run] = [[], new Context()];
    const slow = new Scripted('Slow', async (n, pass, { signal }) => {
      signals.push(signal);
      if (n === 1) await time.sleep(15_000);
      return pass(n);
    });
    const { time, point, sink } = pointWith([passing('First'), slow]);
    const outcome = point.notify({ items: [1, 2] }, run);
    await time.advance(9_999);
    expect(sink.events).to.deep.equal([]);
    await time.advance(60_000);
    expect((await outcome).error.cause).to.be.instanceOf(DeadlineError);
    expect(sink.events).to.have.length(1);
    expect(sink.events[0].verdicts.map(({ error, item }) => error?.message ?? item)).to.deep.equal([
      'Slow failed: Not finished within 10000 ms.',
      2,
    ]);
    expect([...signals, run.signal].map(({ aborted }) => aborted)).to.deep.equal([true, false, false]);
  });

  it('blames the subject that hangs, also when later ones have had the item', async () => {
    const { time, ask } = pointWith([new Scripted('Hangs', (n, pass) => pass(n).then(never)), passing('Innocent')]);
    const [{ verdicts }] = await Promise.all([ask(1), time.advance(10_000)]);
    expect(verdicts[0].error.message).to.match(/^Hangs failed/);
  });

  it('frees the worker for other keys when a subject hangs, and still lets the graph stop', async () => {
    const hangs = new Scripted('Hangs', (key, pass) => (key === 'bad' ? never() : pass(key)));
    const { time, point, sink } = pointWith([passing('First'), hangs]);
    const graph = new Graph();
    const keys = graph.add(new TestSource());
    keys
      .to(new RetryQueue('keys', { scheduler: time, backoff: { first: 60_000, max: 60_000 } }))
      .to(step('wrap', (key) => ({ items: [key] })))
      .to(point);
    graph.start();
    await Promise.all([keys.push('bad'), keys.push('good'), time.advance(10_000)]);
    expect(sink.events.map(({ verdicts }) => verdicts[0].type)).to.deep.equal(['failed', 'passed']);

    let stopped = false;
    void graph.stop().then(() => (stopped = true));
    await time.advance();
    expect(stopped).to.equal(true);
  });

  it('refuses what is not a subject of its own', () => {
    const used = passing('Used');
    const { point } = pointWith([used]);
    for (const wrong of [Scripted, () => {}, undefined, observer('sink', () => {})])
      expect(() => point.add(wrong)).to.throw(TypeError, 'The gates take an instance of a Subject');
    expect(() => point.add(used)).to.throw('Used is in a graph already');
  });
});
