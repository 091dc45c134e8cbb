import { expect } from 'chai';
import fc from 'fast-check';
import { Context, done, hold, observer, requeueAfter, WriteStages } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { boom, seeded } from '../graph/support.js';

const write = (name, more = {}) => ({ verb: 'apply', object: { kind: 'ConfigMap', metadata: { name } }, ...more });
const typesIn = ({ attempts }) => attempts.map(({ result }) => result.type);

function staged(options = {}, script = []) {
  const stages = new WriteStages('writes', options);
  const [server, sink] = [stages.writes.to(new Recorder({ script })), stages.to(new Recorder())];
  return { stages, server, sink };
}

describe('WriteStages', () => {
  it('emits the event with each result, and each result by itself as progress', async () => {
    const { stages, sink } = staged();
    const progress = stages.progress.to(new Recorder({ script: [boom] }));
    const [apply, remove] = [write('a'), write('b', { verb: 'delete' })];
    const event = { key: 'k', stages: [[apply], [], [remove]] };
    const attempts = [
      { write: apply, result: { type: 'written', object: apply.object } },
      { write: remove, result: { type: 'written', object: undefined } },
    ];
    expect(await stages.notify(event)).to.deep.equal(done);
    expect(sink.events).to.deep.equal([{ ...event, attempts }]);
    expect(progress.events).to.deep.equal(attempts.map((attempt) => ({ ...event, attempts: [attempt] })));
  });

  it("lets go of the server's replies if it is told to", async () => {
    const resultWith = async (options) => {
      const stages = new WriteStages('writes', options);
      stages.writes.to(observer('server', (_, context) => context.reply({ type: 'written', object: 'reply' })));
      const sink = stages.to(new Recorder());
      await stages.notify({ stages: [[write('a')]] });
      return sink.events[0].attempts[0].result;
    };
    expect(await resultWith({})).to.deep.equal({ type: 'written', object: 'reply' });
    expect(await resultWith({ keepReplies: false })).to.deep.equal({ type: 'written', object: undefined });
  });

  it('leaves it to the next vertex whether a failed write is retried', async () => {
    const { stages, sink } = staged({}, [boom]);
    expect(await stages.notify({ stages: [[write('a')], [write('b')]] })).to.deep.equal(done);
    expect(sink.events[0].attempts.map(({ result }) => result)).to.deep.equal([
      { type: 'failed', error: boom },
      { type: 'skipped' },
    ]);
  });

  it('fails a write that no observer takes', async () => {
    const stages = new WriteStages('writes');
    stages.writes.to(observer({ name: 'patches', matches: ({ verb }) => verb === 'patch' }, () => {}));
    const sink = stages.to(new Recorder());
    await stages.notify({ stages: [[write('a')]] });
    expect(sink.events[0].attempts[0].result.error.message).to.equal('No observer behind "writes" took the apply.');
  });

  it('does not take a write that was put off for one that was made', async () => {
    for (const later of [requeueAfter(40), hold('Quota', 'Not now.')]) {
      const { stages, sink } = staged({}, [later]);
      expect(await stages.notify({ stages: [[write('a')], [write('b')]] })).to.deep.equal(later);
      expect(typesIn(sink.events[0])).to.deep.equal(['skipped', 'skipped']);
    }
  });

  it('sends nothing more once the event is unwanted, even if it is wanted again', async () => {
    const answers = [true, false];
    const { stages, sink } = staged({ isWanted: () => answers.shift() ?? true });
    await stages.notify({ stages: [[write('a'), write('b'), write('c')], [write('d')]] });
    expect(typesIn(sink.events[0])).to.deep.equal(['written', 'skipped', 'skipped', 'skipped']);
  });

  it('waits for the writes under way when isWanted throws', async () => {
    const [time, answers] = [new VirtualTime(), [true]];
    const isWanted = () => answers.shift() ?? expect.fail('no cache');
    const { stages, sink } = staged({ isWanted }, [() => time.sleep(100)]);
    const ended = stages
      .notify({ stages: [[write('a'), write('b')]] })
      .then(({ error }) => [error.message, time.now()]);
    await time.advance(1000);
    expect(await ended).to.deep.equal(['no cache', 100]);
    expect(typesIn(sink.events[0])).to.deep.equal(['written', 'skipped']);
  });

  it('sends nothing more once the run is aborted', async () => {
    const context = new Context();
    const { stages, sink } = staged({ width: 1 }, [() => context.abort()]);
    await stages.notify({ stages: [[write('a'), write('b')], [write('c')]] }, context);
    expect(typesIn(sink.events[0])).to.deep.equal(['written', 'skipped', 'skipped']);
  });

  it('keeps its order for any stages, sequences, delays and results', async () => {
    const anyWrite = fc.record({
      sequence: fc.constantFrom(undefined, 'a', 'b'),
      takes: fc.integer({ min: 0, max: 3 }),
      ends: fc.constantFrom(...Array(10).fill('written'), 'failed', 'failed', 'stale'),
      interrupts: fc.constantFrom(...Array(14).fill(false), true),
    });
    const anyStages = fc.array(fc.array(anyWrite, { maxLength: 6 }), { maxLength: 4 });
    const property = fc.asyncProperty(anyStages, fc.integer({ min: 1, max: 4 }), async (plan, width) => {
      const event = { stages: plan.map((stage, at) => stage.map((each) => write('x', { ...each, at }))) };
      const [time, running, sent] = [new VirtualTime(), new Set(), []];
      const stages = new WriteStages('writes', {
        width,
        interrupts: ({ interrupts }, { type }) => interrupts && type !== 'skipped',
      });
      const server = async (each, context) => {
        sent.push({ each, beside: [...running] });
        running.add(each);
        await time.sleep(each.takes);
        running.delete(each);
        if (each.ends === 'failed') throw boom;
        context.reply({ type: each.ends });
      };
      stages.writes.to(observer('server', server));
      const sink = stages.to(new Recorder());
      const [outcome] = await Promise.all([stages.notify(event), time.advance(100)]);

      const due = [];
      for (const each of event.stages.flat()) {
        const blocks = ({ at, ends, interrupts, sequence }) =>
          at < each.at && (ends === 'stale' || interrupts || (ends === 'failed' && sequence === each.sequence));
        if (!due.some(blocks)) due.push(each);
      }
      expect(sent.map(({ each }) => each)).to.have.ordered.members(due);
      for (const { each, beside } of sent) {
        expect(
          beside.filter(({ at }) => at !== each.at),
          'stages never overlap',
        ).to.deep.equal([]);
        expect(beside.length).to.be.below(width);
      }
      for (const at of plan.keys()) {
        const counts = sent.filter(({ each }) => each.at === at).map(({ beside }) => beside.length + 1);
        expect(Math.max(0, ...counts), 'a stage uses its width').to.equal(Math.min(width, counts.length));
      }
      expect(sink.events[0].attempts.map((attempt) => attempt.write)).to.have.ordered.members(event.stages.flat());
      expect(typesIn(sink.events[0])).to.deep.equal(
        event.stages.flat().map((w) => (due.includes(w) ? w.ends : 'skipped')),
      );
      expect(outcome).to.deep.equal(due.some(({ ends }) => ends === 'stale') ? requeueAfter(250) : done);
    });
    await fc.assert(property, seeded);
  });
});
