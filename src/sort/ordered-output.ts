import { RowOutput } from "../output/row-output.js";
import { type Output, writeOutput } from "../output/sink.js";
import { distinctNames } from "../records/columns.js";
import { deferStreamErrors } from "../records/input/source.js";
import type { Input, ReadOptions } from "../records/options.js";
import { type OpenJob, withInputs } from "../records/read/with-inputs.js";
import type { ResourceOptions } from "../records/workspace.js";
import { type Arranged, arrange } from "./arrange.js";
import type { OrderSummary, Terms } from "./options.js";

/** The bytes may be overwritten once this resolves. */
export type AddRows = (rows: Uint8Array) => Promise<void>;

/** Opens the inputs and the output of a sort or merge, and puts the header above the rows that `produce` adds. */
export function writeOrdered(
  inputs: Input | readonly Input[],
  options: ReadOptions & ResourceOptions & { output: Output },
  terms: Terms,
  produce: (job: OpenJob, arranged: Arranged, add: AddRows) => Promise<OrderSummary>,
): Promise<OrderSummary> {
  deferStreamErrors(inputs);
  return writeOutput(options.output, (write) =>
    withInputs(inputs, options, async (job) => {
      const arranged = await arrange(job, terms);
      const { conversion } = arranged;
      const converted =
        conversion &&
        terms.format &&
        new RowOutput(
          terms.format,
          terms.format === "jsonl" ? distinctNames(conversion.names) : conversion.names,
          write,
        );
      if (converted) arranged.arrangement.rowFormat = converted.rowFormat;
      const isBare = !conversion?.hasHeader && (terms.format === "csv" || terms.format === "tsv");
      const rowOutput = isBare ? undefined : converted;
      // The header waits for the first rows, so that a job that fails before them writes nothing.
      let header = converted ? undefined : arranged.header;
      const add: AddRows = async (rows) => {
        if (header) await write(header);
        header = undefined;
        await (rowOutput ? rowOutput.add(rows) : write(rows));
      };
      const summary = await produce(job, arranged, add);
      await (rowOutput ? rowOutput.end() : add(new Uint8Array(0)));
      return summary;
    }),
  );
}
