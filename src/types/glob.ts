/** `*` stands for any run of characters. A regular expression made from a peer's text could take for ever. */
export function matchesGlob(glob: string, text: string): boolean {
  const [first = '', ...middle] = glob.split('*');
  const last = middle.pop();
  if (last === undefined) return glob === text;
  let end = first.length;
  for (const piece of middle) {
    const at = text.indexOf(piece, end);
    if (at < 0) return false;
    end = at + piece.length;
  }
  return text.startsWith(first) && text.slice(end).endsWith(last);
}
