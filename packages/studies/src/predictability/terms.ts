import { byFrequency, type Features } from "@runcast/model";
import { type Expression, operation, textOf, valueAt } from "./expression.ts";

const MAX_TERMS = 100;
/** `N^3` has the lower orders `N^2` and `N`. A greater or fractional power is one factor. */
const MAX_EXPANDED_POWER = 6;

/** A product, which gets one coefficient. */
export interface Term {
  text: string;
  factors: Expression[];
}

/** The summands of the expressions, and every product of some of a summand's factors: `p*N` gives `p`, `N`, `p*N`. */
export function withLowerOrders(expressions: readonly Expression[]): Term[] {
  const terms = new Map<string, Term>();
  for (const summand of expressions.flatMap(summandsOf)) {
    const products = new Map<string, Expression[]>([["", []]]);
    for (const factor of factorsOf(summand)) {
      for (const product of Array.from(products.values(), (factors) => [...factors, factor])) {
        const key = JSON.stringify(product.map((each) => textOf(each)).sort());
        products.set(key, product);
        if (!terms.has(key)) terms.set(key, { text: productText(product), factors: product });
      }
      if (terms.size > MAX_TERMS) throw new Error(`with their lower orders, there are more than ${MAX_TERMS} terms`);
    }
  }
  return [...terms.values()].sort((a, b) => b.factors.length - a.factors.length);
}

/** A term that cannot be computed for a run is a missing value. */
export function termFeatures(terms: readonly Term[], parameters: Features): Features {
  const product = ({ factors }: Term) => factors.reduce((value, factor) => value * valueAt(factor, parameters), 1);
  return new Map(
    terms.map((term) => [term.text, product(term)] as const).filter(([, value]) => Number.isFinite(value)),
  );
}

function summandsOf(expression: Expression): Expression[] {
  const isSum = expression.kind === "operation" && (expression.operator === "+" || expression.operator === "-");
  return isSum ? [expression.left, expression.right].flatMap(summandsOf) : [expression];
}

/** Constants go, since the fitted coefficient takes their place. */
function factorsOf(expression: Expression): Expression[] {
  if (expression.kind === "number") return [];
  if (expression.kind !== "operation") return [expression];
  const { operator, left, right } = expression;
  if (operator === "*") return [left, right].flatMap(factorsOf);
  if (operator === "/") {
    const reciprocals = factorsOf(right).map((factor) => operation("/", { kind: "number", value: 1 }, factor));
    return [...factorsOf(left), ...reciprocals];
  }
  const power = operator === "^" && right.kind === "number" ? right.value : Number.NaN;
  if (!Number.isInteger(power) || power > MAX_EXPANDED_POWER) return [expression];
  // More factors than this give too many terms anyway, and nested powers must not grow without bound.
  const base = factorsOf(left).slice(0, MAX_TERMS + 1);
  return Array.from({ length: power }, () => base).flat();
}

function productText(factors: Expression[]): string {
  return byFrequency(factors.map((factor) => textOf(factor, factors.length > 1)))
    .map(([text, power]) => (power > 1 ? `${text}^${power}` : text))
    .join("*");
}
