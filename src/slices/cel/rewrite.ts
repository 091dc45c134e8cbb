import type { CelEnv } from '@bufbuild/cel';
import { optionalMark, type Expr } from './parse.js';

type Kind = Expr['exprKind'];
type Of<Case extends Kind['case']> = Extract<Kind, { case: Case }>['value'];

/** The names that an expression may read. */
type Scope = readonly string[];

const typeNames = ['int', 'uint', 'double', 'bool', 'string', 'bytes', 'list', 'map', 'null_type', 'type'];
const qualifiedTypeNames = ['google.protobuf.Timestamp', 'google.protobuf.Duration'];
/** The library evaluates these itself, and skips the arguments that it does not need. */
const lazyOperators = ['_&&_', '_||_', '_?_:_', '@not_strictly_false'];
/** What the parser calls the result so far of a macro such as `map`. No expression can spell a name with `@`. */
const accumulator = '@result';
/** A chain such as `a + b + c` is a level for each operator, and each level takes room on the stack. */
const deepestTree = 1000;

const node = (kind: Kind['case'], value: object): Expr => ({ id: 0n, exprKind: { case: kind, value } }) as Expr;
const call = (name: string, args: Expr[], target?: Expr): Expr => node('callExpr', { function: name, args, target });
const ident = (name: string): Expr => node('identExpr', { name });
const constant = (kind: string, value: unknown): Expr => node('constExpr', { constantKind: { case: kind, value } });
const emptyList = node('listExpr', { elements: [], optionalIndices: [] });

function fold(parts: Partial<Of<'comprehensionExpr'>>): Expr {
  const always = constant('boolValue', true);
  return node('comprehensionExpr', {
    iterVar: '@item',
    iterRange: emptyList,
    loopCondition: always,
    loopStep: always,
    ...parts,
  });
}

/** A loop over nothing is how CEL's syntax tree gives a value a name. */
const bind = (name: string, value: Expr, body: Expr): Expr => fold({ accuVar: name, accuInit: value, result: body });

function variableOf({ exprKind }: Expr): string {
  if (exprKind.case !== 'identExpr') throw new Error('a variable must be a plain name');
  return exprKind.value.name;
}

const subject = ident('@subject');
const subjectValue = call('value', [], subject);
const ifPresent = (optional: Expr, present: Expr, absent: Expr): Expr =>
  bind('@subject', optional, call('_?_:_', [call('hasValue', [], subject), present, absent]));

/** The macros that the parser lacks, by name and number of arguments. */
const macros: Record<string, (target: Expr, first: Expr, second: Expr) => Expr> = {
  'or/1': (optional, other) => ifPresent(optional, subject, other),
  'orValue/1': (optional, other) => ifPresent(optional, subjectValue, other),
  'optMap/2': (optional, name, body) =>
    ifPresent(optional, call('optional.of', [bind(variableOf(name), subjectValue, body)]), subject),
  'optFlatMap/2': (optional, name, body) => ifPresent(optional, bind(variableOf(name), subjectValue, body), subject),
  'sortBy/2': (list, name, key) => {
    const result = ident(accumulator);
    const loopStep = call('@append', [result, key]);
    const keys = fold({
      iterVar: variableOf(name),
      iterRange: subject,
      accuVar: accumulator,
      accuInit: emptyList,
      loopStep,
      result,
    });
    return bind('@subject', list, call('@sortBy', [subject, keys]));
  },
};

/** `a.b.c` as text, if the expression is no more than that. */
function dottedName({ exprKind }: Expr, parts = 3): string | undefined {
  if (exprKind.case === 'identExpr') return exprKind.value.name;
  if (exprKind.case !== 'selectExpr' || exprKind.value.testOnly || parts === 1) return undefined;
  const start = dottedName(exprKind.value.operand!, parts - 1);
  return start && `${start}.${exprKind.value.field}`;
}

/**
 * Makes a parsed expression ready for the library. It refuses unknown names, expands the macros that the parser lacks,
 * and turns each step whose work depends on its data into a call of a function that counts its cost (see `core.ts`).
 */
export class Rewriter {
  /** Of evaluating once each node that has been rewritten so far. */
  #cost = 0;
  #depth = 0;

  constructor(private readonly functions: CelEnv['funcs']) {}

  rewrite(expr: Expr, scope: Scope): Expr {
    if (++this.#depth > deepestTree) throw new Error('it chains too many operations');
    this.#cost += 2;
    const rewritten = this.#node(expr, scope);
    this.#depth--;
    return rewritten;
  }

  #node(expr: Expr, scope: Scope): Expr {
    const { case: kind, value } = expr.exprKind;
    switch (kind) {
      case 'identExpr':
        if (!scope.includes(value.name) && !typeNames.includes(value.name)) {
          throw new Error(`there is no variable ${value.name}`);
        }
        return expr;
      case 'selectExpr':
        return qualifiedTypeNames.includes(dottedName(expr) ?? '') ? expr : this.#select(value, scope);
      case 'callExpr':
        return this.#call(value, scope);
      case 'listExpr':
        return node(kind, { ...value, elements: value.elements.map((item) => this.rewrite(item, scope)) });
      case 'structExpr':
        return this.#map(value, scope);
      case 'comprehensionExpr':
        return this.#loop(value, scope);
      default:
        return expr;
    }
  }

  #select({ operand, field, testOnly }: Of<'selectExpr'>, scope: Scope): Expr {
    const from = this.rewrite(operand!, scope);
    if (field === optionalMark) return call('@optional', [from]);
    return call(testOnly ? '@has' : '@index', [from, constant('stringValue', field)]);
  }

  #call({ function: name, target, args }: Of<'callExpr'>, scope: Scope): Expr {
    const [first, second, third] = args as [Expr, Expr, Expr];
    const namespace = target?.exprKind.case === 'identExpr' ? target.exprKind.value.name : '';
    if (namespace === 'cel' && name === 'bind' && args.length === 3) {
      return this.rewrite(bind(variableOf(first), second, third), scope);
    }
    if (!scope.includes(namespace) && this.functions.find(`${namespace}.${name}`)) {
      return this.rewrite(call(`${namespace}.${name}`, args), scope);
    }
    const macro = target && macros[`${name}/${args.length}`];
    if (macro) return this.rewrite(macro(target, first, second), scope);
    if (name === '_[_]') return this.rewrite(call('@index', args), scope);
    // `map` and `filter` add one item at a time. Copying the list for each would take quadratic time.
    if (name === '_+_' && dottedName(first) === accumulator && second.exprKind.case === 'listExpr') {
      return this.rewrite(call('@append', [first, ...second.exprKind.value.elements]), scope);
    }

    const fits = [...(this.functions.find(name) ?? [])].some(
      (overload) => !overload.target === !target && overload.arguments.length === args.length,
    );
    // These make an error of their own for an operand that is no boolean.
    if (lazyOperators.includes(name)) this.#cost += 8;
    else if (!fits) {
      throw new Error(`there is no ${target ? 'method' : 'function'} ${name} that takes ${args.length} argument(s)`);
    }
    const rewritten = args.map((arg) => this.rewrite(arg, scope));
    return call(name, rewritten, target && this.rewrite(target, scope));
  }

  #map(literal: Of<'structExpr'>, scope: Scope): Expr {
    if (literal.messageName) throw new Error(`there is no type ${literal.messageName}`);
    const entries = literal.entries.map(({ keyKind, value }) => ({
      // As an argument, a long key is charged for its length.
      keyKind: { case: 'mapKey', value: this.rewrite(call('dyn', [keyKind.value as Expr]), scope) },
      value: this.rewrite(value!, scope),
    }));
    return node('structExpr', { ...literal, entries });
  }

  #loop(loop: Of<'comprehensionExpr'>, scope: Scope): Expr {
    const { accuVar, iterVar } = loop;
    const inner = [...scope, accuVar, iterVar];
    const buildsList = accuVar === accumulator && loop.accuInit!.exprKind.case === 'listExpr';
    const accuInit = this.rewrite(buildsList ? call('@newList', []) : loop.accuInit!, scope);
    const iterRange = this.rewrite(call('@range', [loop.iterRange!]), scope);
    const result = this.rewrite(loop.result!, [...scope, accuVar]);

    const costBefore = this.#cost;
    const condition = this.rewrite(loop.loopCondition!, inner);
    const loopStep = this.rewrite(loop.loopStep!, inner);
    const cost = constant('doubleValue', this.#cost - costBefore);
    // An error in its condition ends a loop, while `all` and `exists` go on past one in a step.
    const loopCondition = call('@iterate', [condition, cost]);
    return fold({ accuVar, iterVar, accuInit, iterRange, loopCondition, loopStep, result });
  }
}
