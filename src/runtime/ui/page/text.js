/** Makes an element. Strings become text nodes, so no name or message is ever read as markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

/** Replaces only the children that changed, so that focus, a click under way and selected text survive a refresh. */
export function fill(parent, ...content) {
  const children = content.flat().filter(Boolean);
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) patch(old, child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

function patch(old, next) {
  const holdsOnlyElements = (node) => node.childNodes.length === node.children.length;
  const sameShell = old.cloneNode().isEqualNode(next.cloneNode());
  if (sameShell && holdsOnlyElements(old) && holdsOnlyElements(next)) fill(old, ...next.children);
  else old.replaceWith(next);
}

/** The terms and values of a description list. */
export function terms(entries) {
  return entries.map(([term, value, className = '']) =>
    element('div', { className }, element('dt', {}, term), element('dd', {}, value)),
  );
}

export const count = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format;

export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;

export function duration(milliseconds) {
  if (milliseconds < 1) return '<1 ms';
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  const seconds = milliseconds / 1000;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const ago = (milliseconds) => (milliseconds < 1000 ? 'just now' : `${duration(milliseconds)} ago`);
