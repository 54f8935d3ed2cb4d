import type { Features } from "@runcast/model";
import jsep from "jsep";

const MAX_CHARACTERS = 500;

const OPERATORS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "^": (a, b) => a ** b,
} satisfies Record<string, (a: number, b: number) => number>;

/** A logarithm of zero counts as zero, so that `N*log(N)` holds for an empty input. */
const FUNCTIONS = {
  log: (x) => x && Math.log(x),
  log2: (x) => x && Math.log2(x),
  log10: (x) => x && Math.log10(x),
  sqrt: Math.sqrt,
  exp: Math.exp,
} satisfies Record<string, (x: number) => number>;

/** Arithmetic as plain data. It is interpreted here, and never run as code. */
export type Expression =
  | { kind: "number"; value: number }
  | { kind: "variable"; name: string; meaning: Expression | string }
  | { kind: "call"; name: keyof typeof FUNCTIONS; argument: Expression }
  | { kind: "operation"; operator: keyof typeof OPERATORS; left: Expression; right: Expression };

/** What a name stands for: a parameter of the runs, or another expression. Throws for an unknown name. */
export type Resolve = (name: string) => Expression | string;

// In JavaScript `^` is a loosely binding exclusive or. Here it is the power, as in a formula.
jsep.addBinaryOp("^", 11, true);

export function parseExpression(text: string, resolve: Resolve): Expression {
  if (text.length > MAX_CHARACTERS) throw new Error(`it is longer than ${MAX_CHARACTERS} characters`);
  return convert(jsep(text), resolve);
}

function convert(parsed: jsep.Expression, resolve: Resolve): Expression {
  const node = parsed as jsep.CoreExpression;
  const name = nameOf(node);
  if (name !== undefined) return { kind: "variable", name, meaning: resolve(name) };
  if (node.type === "Literal" && typeof node.value === "number") return { kind: "number", value: node.value };
  if (node.type === "UnaryExpression" && node.operator === "-") {
    return operation("-", { kind: "number", value: 0 }, convert(node.argument, resolve));
  }
  if (node.type === "BinaryExpression") {
    const operator = node.operator === "**" ? "^" : node.operator;
    // The parser reads -N^2 as (-N)^2, which no formula does.
    if (operator === "^" && node.left.type === "UnaryExpression") throw new Error("write -(a^b), not -a^b");
    if (isKey(OPERATORS, operator))
      return operation(operator, convert(node.left, resolve), convert(node.right, resolve));
  }
  if (node.type === "CallExpression" && node.arguments.length === 1) {
    const called = nameOf(node.callee) ?? "";
    if (isKey(FUNCTIONS, called)) return { kind: "call", name: called, argument: convert(node.arguments[0]!, resolve) };
  }
  throw new Error(`only numbers, names, + - * / ^ and ${Object.keys(FUNCTIONS).join("(), ")}() are allowed`);
}

/** `rows`, `machine.vcpus`, or any name in quotes. */
function nameOf(parsed: jsep.Expression): string | undefined {
  const node = parsed as jsep.CoreExpression;
  if (node.type === "Identifier") return node.name;
  if (node.type === "Literal") return typeof node.value === "string" ? node.value : undefined;
  if (node.type !== "MemberExpression" || node.computed) return undefined;
  const owner = nameOf(node.object);
  return owner && `${owner}.${nameOf(node.property)}`;
}

function isKey<T extends object>(table: T, key: PropertyKey): key is keyof T {
  return Object.hasOwn(table, key);
}

export function operation(operator: keyof typeof OPERATORS, left: Expression, right: Expression): Expression {
  return { kind: "operation", operator, left, right };
}

/** NaN where a parameter is missing. */
export function valueAt(expression: Expression | string, parameters: Features): number {
  if (typeof expression === "string") return Number(parameters.get(expression));
  switch (expression.kind) {
    case "number":
      return expression.value;
    case "variable":
      return valueAt(expression.meaning, parameters);
    case "call":
      return FUNCTIONS[expression.name](valueAt(expression.argument, parameters));
    case "operation":
      return OPERATORS[expression.operator](
        valueAt(expression.left, parameters),
        valueAt(expression.right, parameters),
      );
  }
}

export function textOf(expression: Expression, isOperand = false): string {
  switch (expression.kind) {
    case "number":
      return String(expression.value);
    case "variable":
      return expression.name;
    case "call":
      return `${expression.name}(${textOf(expression.argument)})`;
    case "operation": {
      const text = textOf(expression.left, true) + expression.operator + textOf(expression.right, true);
      return isOperand ? `(${text})` : text;
    }
  }
}
