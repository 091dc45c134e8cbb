export type Content = Node | string | number | false | undefined | readonly Content[];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

export const byId = (id: string): HTMLElement => document.getElementById(id)!;

function nodesOf(content: Content): Node[] {
  if (content instanceof Node) return [content];
  if (typeof content === 'object') return content.flatMap(nodesOf);
  return content === false || content === undefined || content === '' ? [] : [document.createTextNode(String(content))];
}

/** Makes an element. Strings become text nodes, so no name or message is ever read as markup. */
export function element(tag: string, attributes: Attributes = {}, ...content: Content[]): HTMLElement {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) node.setAttribute(name, String(value));
  node.append(...nodesOf(content));
  return node;
}

export const span = (className: string, ...content: Content[]): HTMLElement =>
  element('span', { class: className }, content);

/** Gives an element this content by changing what it has, so that focus, scrolling and selected text survive a refresh. */
export function fill(parent: Element, ...content: Content[]): void {
  const focused = document.activeElement;
  reconcile(parent, nodesOf(content));
  // A row that has moved up or down was taken out for a moment.
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement)
    focused.focus({ preventScroll: true });
}

/** A node with a `data-key` is the same node wherever it moves. Others are matched by their tag, in order. */
const identityOf = (node: Node): string =>
  `${node.nodeName} ${node instanceof HTMLElement ? (node.dataset.key ?? '') : ''}`;

function reconcile(parent: Node, wanted: readonly Node[]): void {
  const spare = new Map<string, Node[]>();
  for (const node of parent.childNodes) spare.set(identityOf(node), [...(spare.get(identityOf(node)) ?? []), node]);
  const kept = wanted.map((node) => {
    const old = spare.get(identityOf(node))?.shift();
    if (old && !old.isEqualNode(node)) update(old, node);
    return old ?? node;
  });
  for (const node of [...spare.values()].flat()) parent.removeChild(node);
  kept.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

function update(old: Node, next: Node): void {
  if (!(old instanceof Element && next instanceof Element)) return void (old.nodeValue = next.nodeValue);
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  reconcile(old, [...next.childNodes]);
}
