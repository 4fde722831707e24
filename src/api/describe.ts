import { checkOptions } from "../common/check-options.js";
import { scanRequestOf } from "../engine/compile.js";
import { JOB_OPTIONS, withInputs } from "../engine/job.js";
import { runPlan } from "../engine/run-plan.js";
import type { ResourceOptions } from "../engine/workspace.js";
import { openDataset } from "../formats/open-dataset.js";
import type { InputFormat, ReadOptions } from "../formats/options.js";
import type { RowOutput } from "../formats/row-output.js";
import { parseRows } from "../formats/text/row-format.js";
import type { Input } from "../io/input/source.js";
import { type DescribePlan, FACT_COUNT, planDescribe } from "../query/plan/describe.js";
import { FILTER_OPTIONS, type FilterOptions, nameHintsOf, parseQuery } from "../query/query.js";

export interface ColumnDescription {
  name: string;
  /** `number` and `time` hold for every value that is not missing. */
  kind: "text" | "number" | "time" | "empty";
  missing: number;
  min: string | null;
  max: string | null;
  example: string | null;
}

export interface Description {
  format: InputFormat;
  /** For CSV and TSV. */
  delimiter: string | undefined;
  header: boolean;
  /** A comma if any column of numbers has that mark. */
  decimal: "." | ",";
  rows: number;
  /** For JSON Lines, the paths of the first records. */
  columns: ColumnDescription[];
}

export interface DescribeOptions extends FilterOptions, ReadOptions, ResourceOptions {}

type Facts = (string | null)[];

/** Reads all of the input, and tells its format and what each column holds. */
export async function describe(inputs: Input | readonly Input[], options: DescribeOptions = {}): Promise<Description> {
  checkOptions(options, [...FILTER_OPTIONS, ...JOB_OPTIONS]);
  const query = parseQuery(options);
  return withInputs(inputs, options, async (job) => {
    const dataset = await openDataset(job.sources, job.settings, {
      hints: nameHintsOf(query, false),
      signal: job.workspace.signal,
    });
    let [columns, facts, hasCommas]: [DescribePlan["columns"], Facts, boolean] = [[], [], false];
    const output: RowOutput = {
      rowFormat: { style: "arrays", names: [] },
      async add(bytes) {
        [facts] = parseRows<Facts>(bytes);
      },
      end: async () => {},
    };
    await runPlan(job, {
      dataset,
      query,
      isJsonOutput: false,
      async prepare(context) {
        const plan = planDescribe(query, context);
        const scan = await dataset.scan(scanRequestOf(plan));
        [columns, hasCommas] = [plan.columns, scan.decimalMarks.includes(",")];
        return { plan, scan, output };
      },
    });
    const rows = Number(facts[0]);
    const { syntax, delimiter, hasHeader } = await dataset.formOf();
    return {
      format: syntax === "delimited" ? (delimiter === "\t" ? "tsv" : "csv") : syntax,
      delimiter: syntax === "delimited" ? delimiter : undefined,
      header: hasHeader,
      decimal: hasCommas ? "," : ".",
      rows,
      columns: columns.map((column, place) =>
        describeColumn(column, rows, facts.slice(1 + place * FACT_COUNT, 1 + (place + 1) * FACT_COUNT)),
      ),
    };
  });
}

function describeColumn(column: DescribePlan["columns"][number], rows: number, facts: Facts): ColumnDescription {
  const [example, present, leastText, greatestText, valid, min, max] = facts;
  const common = { ...column, missing: rows - Number(present), min, max, example };
  if (present === "0") return { ...common, kind: "empty" };
  return valid === present ? common : { ...common, kind: "text", min: leastText, max: greatestText };
}
