import { expect } from 'chai';
import { writeOperator } from '../../../src/controllers/subscriptions/index.js';
import { Recorder } from '../../../src/testing/index.js';
import { through } from './support.js';

describe('write operator', () => {
  async function resultsOf(...sequences) {
    const vertex = writeOperator();
    vertex.writes.to(new Recorder({ script: [new Error('refused')] }));
    const { emitted } = await through(vertex, { stages: sequences.map((sequence) => [{ verb: 'create', sequence }]) });
    return emitted.attempts.map(({ result }) => result.type);
  }

  it("goes on with the other clusters after one's failure, and with none after a failure that concerns all", async () => {
    expect(await resultsOf('east', 'east', 'west')).to.deep.equal(['failed', 'skipped', 'written']);
    expect(await resultsOf(undefined, 'east', 'west')).to.deep.equal(['failed', 'skipped', 'skipped']);
  });
});
