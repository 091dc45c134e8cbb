import { expect } from 'chai';
import { draw } from '../../../src/runtime/ui/draw.js';
import { layout } from '../../../src/runtime/ui/layout.js';
import { shop } from './shop.js';

const awkward = {
  vertices: [
    { id: 'say "hi" <b> #1', role: 'informer' },
    { id: '__proto__', role: 'constructor' },
  ],
  edges: [
    { from: 'say "hi" <b> #1', to: '__proto__' },
    { from: 'say "hi" <b> #1', to: '__proto__', port: 'a&b' },
  ],
};

describe('draw', () => {
  it('writes Mermaid, with names as text', () => {
    expect(draw(awkward, 'mermaid').split('\n')).to.deep.equal([
      'flowchart LR',
      '  v0(["say #34;hi#34; #60;b#62; #35;1"])',
      '  v1["__proto__"]',
      '  v0 --> v1',
      '  v0 -.->|"a#38;b"| v1',
      '',
    ]);
  });

  it('writes DOT, with names as text', () => {
    expect(draw(awkward, 'dot').split('\n')).to.deep.equal([
      'digraph {',
      '  rankdir=LR;',
      '  "say \\"hi\\" <b> #1" [shape=ellipse];',
      '  "__proto__" [shape=box];',
      '  "say \\"hi\\" <b> #1" -> "__proto__";',
      '  "say \\"hi\\" <b> #1" -> "__proto__" [label="a&b", style=dashed];',
      '}',
      '',
    ]);
  });

  it('writes SVG, with names as text', () => {
    const svg = draw(awkward, 'svg');
    expect(svg).to.include('>say &#34;hi&#34; &#60;b&#62; #1</text>').and.include('>a&#38;b</text>');
    expect(svg.match(/class="edge"/g)).to.have.length(2);
    expect(svg).not.to.match(/NaN|undefined/);
  });

  it('shortens a name on its card, and keeps the whole as its title', () => {
    const svg = draw({ vertices: [{ id: 'Ingress.networking.k8s.io lookup', role: 'lookup' }], edges: [] }, 'svg');
    expect(svg).to.include('>Ingress lookup</text>').and.include('<title>Ingress.networking.k8s.io lookup</title>');
  });

  it('draws a graph with no vertices', () => {
    expect(draw({ vertices: [], edges: [] }, 'svg')).to.include('viewBox="0 0 0 0"');
  });

  it('stacks a long chain in columns, in its order, and keeps a branch beside it', () => {
    const ids = Array.from({ length: 30 }, (_, index) => `step ${index}`);
    const chain = ids.slice(1).map((to, index) => ({ from: ids[index], to }));
    const { vertices, edges } = layout({
      vertices: [...ids, 'aside'].map((id) => ({ id, role: 'subject' })),
      edges: [...chain, { from: 'step 3', to: 'aside', port: 'gone' }],
    });
    const steps = vertices.slice(0, 30);
    expect(steps.toSorted((a, b) => a.x - b.x || a.y - b.y).map(({ id }) => id)).to.eql(ids);
    expect(new Set(steps.map(({ x }) => x)).size).to.equal(3);
    expect(vertices.at(-1).x).to.be.above(steps[3].x + steps[3].width);
    expect(edges[0].points.map(({ y }) => y)).to.eql([steps[0].y + steps[0].height, steps[1].y]);
  });

  it('lays every edge out to the right, and no vertex over another', () => {
    const { vertices, edges, width, height } = layout(shop().graph.describe());
    const at = Object.fromEntries(vertices.map((vertex) => [vertex.id, vertex]));
    for (const { from, to } of edges) expect(at[from].x + at[from].width).to.be.below(at[to].x);
    for (const a of vertices) {
      expect(a.x >= 0 && a.y >= 0 && a.x + a.width <= width && a.y + a.height <= height, a.id).to.equal(true);
      const overlaps = (b) => b !== a && b.x === a.x && b.y < a.y + a.height && a.y < b.y + b.height;
      expect(vertices.filter(overlaps)).to.deep.equal([]);
    }
  });
});
