import { abridged, summaryLines } from '../../controllers/diff/summary.js';
import { plain } from '../../formats/plain.js';
import type { Report } from './report.js';

/** Every summary comes first, and then every full diff. */
export function asText(reports: readonly Report[]): string {
  const summaries = reports.map(({ title, notes, sections }) => [
    title,
    ...[...notes, ...summaryLines(sections)].map((line) => `  ${line}`),
  ]);
  const diffs = reports
    .filter(({ patches }) => patches.length > 0)
    .map(({ title, patches }) => [`# ${title}`, ...patches.flat()]);
  return [...summaries, ...diffs].map(linesOf).join('\n');
}

/** GitHub refuses a comment of more than 65,536 characters. */
const longestMarkdown = 64_000;

/** Text from a cluster or a catalog is only ever in a code span or a fence, where it is no markup and mentions nobody. */
export function asMarkdown(reports: readonly Report[]): string {
  const whole = reports.map(summaryOf).join('\n');
  const summaries =
    whole.length < longestMarkdown
      ? whole
      : reports.map((report) => summaryOf({ ...report, sections: abridged(report.sections) })).join('\n');
  const reportsWithDiffs = reports.filter(({ patches }) => patches.length > 0);
  let room =
    longestMarkdown - reportsWithDiffs.reduce((used, { title }) => used + title.length + 200, summaries.length);
  const diffs = reportsWithDiffs.map(({ title, patches }) => {
    const shown = patches.map(fenced).filter(({ length }) => length <= room && (room -= length) >= 0);
    const left = patches.length - shown.length;
    const note =
      left > 0 ? `\n${left} of ${patches.length} objects are left out for length. The text output has them.\n` : '';
    return `<details><summary>Full diff</summary>\n\n${code(title)}\n${shown.join('')}${note}\n</details>\n`;
  });
  return [summaries, ...diffs].join('\n');
}

function summaryOf({ title, notes, sections }: Report): string {
  const list = (lines: readonly string[]): string => lines.map((line) => `- ${code(line)}\n`).join('');
  const parts = sections.map(({ title, lines }) => `**${title}**\n\n${list(lines)}`);
  return [`### ${code(title)}\n`, list(notes), ...parts].filter(Boolean).join('\n');
}

const linesOf = (lines: readonly string[]): string => lines.map((line) => `${plain(line)}\n`).join('');

/** More backticks than the text has in a row, so that nothing in it can close them. */
function backticksFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));
}

function code(line: string): string {
  const text = plain(line);
  const ticks = backticksFor(text, 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text || ' '}\``;
}

function fenced(lines: readonly string[]): string {
  const text = linesOf(lines);
  const fence = backticksFor(text, 3);
  return `\n${fence}diff\n${text}${fence}\n`;
}
