import { expect } from 'chai';
import { z } from 'zod';
import {
  annotationReader,
  packJson,
  unpackJson,
} from '../../../../src/controllers/subscriptions/rules/annotation-reader.js';

describe('a packed record', () => {
  const Note = z.object({ text: z.string() });
  const headWith = (annotations) => ({ metadata: { name: 'app', annotations } });
  const noteOn = annotationReader('note', Note, unpackJson);
  const read = (data) => noteOn(headWith({ note: packJson(data) }));

  it('is unpacked once for all the heads that have it', () => {
    expect(read({ text: 'one' })).to.equal(read({ text: 'one' }));
    expect([read({ text: 'one' }), read({ text: 'two' })]).to.eql([{ text: 'one' }, { text: 'two' }]);
  });

  it('is judged by the schema of its own annotation, each time that it is damaged', () => {
    const packed = packJson({ text: 'one' });
    const head = headWith({ note: packed, list: packed, cut: packed.slice(0, 20) });
    expect(noteOn(head)).to.eql({ text: 'one' });
    const readers = [annotationReader('list', z.array(Note), unpackJson), annotationReader('cut', Note, unpackJson)];
    const damaged = () => readers.map((on) => on(head));
    expect([...damaged(), ...damaged()]).to.eql([undefined, undefined, undefined, undefined]);
  });

  it('is let go when large ones follow, however well they compress', () => {
    const first = read({ text: 'one' });
    for (const letter of 'abc') read({ text: letter.repeat(2_000_000) });
    expect(read({ text: 'one' }))
      .to.eql(first)
      .and.not.equal(first);
  });
});
