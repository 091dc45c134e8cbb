import { isMap } from '../../../types/json.js';

type Step = (value: unknown) => unknown[];

const field =
  (name: string): Step =>
  (value) =>
    isMap(value) && Object.hasOwn(value, name) ? [value[name]] : [];
const items = (value: unknown): unknown[] => (Array.isArray(value) ? (value as unknown[]) : []);

/** The forms of Kubernetes' JSONPath that pick values out: each is a pattern, and the step that its groups make. */
const forms: [RegExp, (...groups: string[]) => Step][] = [
  [/\.((?:\\.|[^.[\]\\*\s])+)/y, (name) => field(name.replace(/\\(.)/g, '$1'))],
  [/\[(['"])([^'"]*)\1\]/y, (_, name) => field(name)],
  [/\[(-?\d+)\]/y, (index) => (value) => [items(value).at(Number(index))].filter((item) => item !== undefined)],
  [/\[\*\]/y, () => items],
  [
    /\[\?\(@((?:\.[\w-]+)+) ?([=!])= ?(?:"([^"]*)"|'([^']*)'|([\w.-]+))\)\]/y,
    (path, operator, ...literals) => {
      const [wanted, read] = [literals.find((literal) => literal !== undefined), compileJsonPath(path)];
      return (value) =>
        items(value).filter((item) => read(item).some((found) => (String(found) === wanted) === (operator === '=')));
    },
  ],
];

/** Throws for a path that uses any other form. */
export function compileJsonPath(path: string): Step {
  const steps: Step[] = [];
  for (let at = Number(path.startsWith('$')); at < path.length;) {
    const form = forms.find(([pattern]) => Object.assign(pattern, { lastIndex: at }).test(path));
    if (!form) throw new Error(`the JSONPath ${JSON.stringify(path.slice(0, 80))} is not supported by this agent`);
    const [whole, ...groups] = Object.assign(form[0], { lastIndex: at }).exec(path)!;
    steps.push(form[1](...groups));
    at += whole.length;
  }
  return (value) => steps.reduce((values, step) => values.flatMap(step), [value]);
}
