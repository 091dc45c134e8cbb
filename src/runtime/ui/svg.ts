import type { GraphDescription } from '../../graph/index.js';
import { layout, type Layout, type Point } from './layout.js';

/** Each role's colour, and its icon as a path in a 16-pixel square. */
const looks = new Map([
  ['source', { colour: '#0284c7', icon: 'M8 1.5C5 5.5 3.5 7.7 3.5 10a4.5 4.5 0 0 0 9 0c0-2.3-1.5-4.5-4.5-8.5z' }],
  ['queue', { colour: '#d97706', icon: 'M2.5 4h11M2.5 8h11M2.5 12h7' }],
  ['lookup', { colour: '#0d9488', icon: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8L14 14' }],
  ['limit', { colour: '#db2777', icon: 'M2 3h12L9.5 8.5v5h-3v-5z' }],
  ['fold', { colour: '#7c3aed', icon: 'M12.5 3h-9l5 5-5 5h9' }],
  ['buffer', { colour: '#4f46e5', icon: 'M2.5 3v10h11V3M2.5 8.5c2-2 3.5 2 5.5 0s3.5 2 5.5 0' }],
  [
    'observer',
    { colour: '#16a34a', icon: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zm0 4.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z' },
  ],
]);
const otherwise = { colour: '#64748b', icon: 'M8 2v11M3.5 9L8 13.5 12.5 9' };
const informer = looks.get('source')!;

const escape = (text: string): string => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
const at = ({ x, y }: Point): string => `${Math.round(x)},${Math.round(y)}`;

/** A picture that stands alone. The live page restyles it by class, and finds its parts in the description's order. */
export function toSvg(description: GraphDescription): string {
  const { width, height, vertices, edges } = layout(description);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" font-family="system-ui, sans-serif">`,
    '<defs><marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 .5L8 4 0 7.5z" fill="#94a3b8"/></marker></defs>',
    `<rect class="paper" width="${width}" height="${height}" fill="#f8fafc"/>`,
    ...edges.map(drawEdge),
    ...vertices.map(drawVertex),
    '</svg>\n',
  ].join('\n');
}

function drawVertex({ id, label, role, width, height, ...corner }: Layout['vertices'][number]): string {
  const { colour, icon } = looks.get(role) ?? (role === 'informer' ? informer : otherwise);
  return [
    `<g class="vertex" transform="translate(${at(corner)})" color="${colour}"><title>${escape(id)}</title>`,
    `<rect class="card" width="${width}" height="${height}" rx="9" fill="#fff" stroke="#cbd5e1"/>`,
    `<path transform="translate(10,9)" d="${icon}" fill="none" stroke="currentColor" stroke-width="1.7" stroke-linecap="round" stroke-linejoin="round"/>`,
    `<text class="name" x="33" y="22" font-size="13" font-weight="600" fill="#0f172a">${escape(label)}</text>`,
    `<text class="detail" x="12" y="39" font-size="11" fill="#64748b">${escape(role)}</text>`,
    '</g>',
  ].join('');
}

function drawEdge({ port, points, label }: Layout['edges'][number]): string {
  const style = `fill="none" stroke="#94a3b8" stroke-width="1.3" marker-end="url(#arrow)"`;
  const line = `<path d="${curve(points)}" ${style}${port ? ' stroke-dasharray="4 3"' : ''}/>`;
  const lettering =
    'text-anchor="middle" y="4" font-size="11" fill="#64748b" stroke="#f8fafc" stroke-width="5" paint-order="stroke"';
  const text = port ? `<text transform="translate(${at(label)})" ${lettering}>${escape(port)}</text>` : '';
  return `<g class="edge">${line}${text}</g>`;
}

/** Rounds each corner of a line, from the middle of one segment to the middle of the next. */
function curve([first, ...rest]: Point[]): string {
  const corners = rest.slice(0, -1).map((corner, index) => {
    const next = rest[index + 1]!;
    const end = index === rest.length - 2 ? next : { x: (corner.x + next.x) / 2, y: (corner.y + next.y) / 2 };
    return `Q${at(corner)} ${at(end)}`;
  });
  return `M${at(first!)}${corners.join('') || `L${at(rest[0]!)}`}`;
}
