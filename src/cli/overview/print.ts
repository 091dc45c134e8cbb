import { keyOf } from '../../types/object.js';
import { plain } from '../../formats/plain.js';
import { causeOf, type Health, type ObjectHealth } from '../../types/health.js';

const marks: Record<Health, string> = { Ready: '✓', Progressing: '…', Paused: '‖', Unknown: '?', Failed: '✗' };
const mostChildren = 20;
/** A Subscription's conditions that come and go beside others, while its state stays the same. */
const rolloutNews = /^(RolloutHeld|RolledBack|RollbackFailed|InvalidAnnotation): /;

function title(
  { health, kind, name, namespace, cluster, version, state, lastHeard }: ObjectHealth,
  parent?: ObjectHealth,
): string {
  const place = namespace === parent?.namespace ? name : keyOf({ namespace, name });
  const what = [marks[health], kind, place, version, cluster && parent?.kind !== 'Cluster' && `on ${cluster}`];
  const heard = lastHeard ? `, last heard ${ageOf(Date.now() - Date.parse(lastHeard))} ago (${lastHeard})` : '';
  return plain(`${what.filter(Boolean).join(' ')}: ${state}${heard}`);
}

const secondsIn = { d: 86_400, h: 3_600, m: 60 };

/** In the largest unit of which there are at least two. */
export function ageOf(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds / 1000);
  const [unit, size] = Object.entries(secondsIn).find(([, size]) => seconds >= 2 * size) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function treeLines(node: ObjectHealth, parent?: ObjectHealth): string[] {
  const most = node.kind === 'Cluster' ? Infinity : mostChildren;
  const branches = node.children.slice(0, most).map((child) => treeLines(child, node));
  if (node.children.length > most) branches.push([`${node.children.length - most} more (see -o json)`]);
  return [
    title(node, parent),
    ...node.messages.map((message) => `${branches.length > 0 ? '│' : ' '} ${plain(message)}`),
    ...branches.flatMap((lines, index) => {
      const [first, rest] = index === branches.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      return lines.map((line, at) => (at === 0 ? first : rest) + line);
    }),
  ];
}

/**
 * A line for each thing whose state differs between two overviews, causes before their effects. A set speaks for its
 * objects, of which there may be thousands.
 */
export function progressLines(before: readonly ObjectHealth[], after: readonly ObjectHealth[]): string[] {
  const seen = new Set(before.flatMap((node) => stepsOf(node)));
  return [...new Set(after.flatMap((node) => stepsOf(node)))].filter((line) => !seen.has(line));
}

function stepsOf(node: ObjectHealth, parent?: ObjectHealth): string[] {
  const children = node.kind === 'ResourceSlice' ? [] : node.children;
  const isUnderWay = ['Pending', 'Progressing', 'Installing'].includes(node.state) && node.health !== 'Failed';
  const isNews = (message: string): boolean => node.kind === 'Subscription' && rolloutNews.test(message);
  const messages = node.messages.filter((each) => !isNews(each));
  const why = isUnderWay || messages.length === 0 ? undefined : causeOf({ ...node, messages });
  // A held upgrade is in InstallPlanPending too.
  const news = node.messages.filter((each) => isNews(each) && !why?.includes(each.replace(rolloutNews, '')));
  return [
    ...children.flatMap((child) => stepsOf(child, node)),
    title(node, parent) + (why ? ` (${plain(why)})` : ''),
    ...news.map((message) => `  ${plain(`${node.name}: ${message}`)}`),
  ];
}
