import { CastMode, CellKind, Opcode, Statistic, Storage } from "../../kernel/abi.js";
import type { Expression } from "../../kernel/expression.js";
import { toPresentText, toText } from "../convert.js";
import { GREATEST, LEAST } from "../functions/statistics.js";
import { Grouping } from "../grouping.js";
import { InputScope, type PlanContext } from "../input-scope.js";
import { ONE_KIND } from "../kinds.js";
import type { Query } from "../query.js";
import { type Kind, typed } from "../value.js";
import type { Plan } from "./plan.js";

export interface DescribePlan extends Plan {
  /** Each has FACT_COUNT cells in the one row, after the count of records. */
  columns: { name: string; kind: Kind }[];
}

/** The first value, and then the count, least and greatest: of the texts, and of the values of the column's kind. */
export const FACT_COUNT = 7;

export function planDescribe(query: Query, context: PlanContext): DescribePlan {
  const scope = new InputScope(context);
  const grouping = new Grouping();
  scope.addFilters(query.where);
  const print = (number: Expression): Expression => toText(typed("number", number));
  const count = (values?: Expression): Expression => print(grouping.result(Opcode.Counter, [values], [0]));
  const facts = [count()];
  const columns = context.schema.all(false).map((column) => {
    const value = scope.cellsOf(column);
    const kind = scope.steps.guess([value], ONE_KIND, CastMode.Silent);
    const text = toPresentText(value, false);
    const pick = (order: Expression | undefined, direction: number): Expression =>
      grouping.result(Opcode.Pick, [text, undefined, order], [direction], Storage.Text);
    const factsBy = (order: Expression): Expression[] => [count(order), pick(order, LEAST), pick(order, GREATEST)];
    const numberFacts = (): Expression[] =>
      [Statistic.Count, Statistic.Min, Statistic.Max].map((statistic) =>
        print(grouping.moment(value.read("parse_decimal", CastMode.Silent), statistic)),
      );
    const ofKind =
      kind === "number" ? numberFacts() : factsBy(kind === "time" ? value.read("parse_time", CastMode.Silent) : text);
    facts.push(pick(undefined, LEAST), ...factsBy(text), ...ofKind);
    return { name: column.name, kind };
  });
  const cells = facts.map((expression) => ({ expression, kind: CellKind.Text }));
  return {
    sink: { kind: "aggregate", groups: grouping.finish(facts, false), having: [], orderBy: () => [] },
    projection: { names: cells.map(() => ""), cells, hasHeader: false, wholeRecord: [] },
    offset: 0,
    limit: Infinity,
    columns,
    ...scope.guesses,
  };
}
