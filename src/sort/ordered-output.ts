import { RowOutput } from "../output/row-output.js";
import { type Output, writeOutput } from "../output/sink.js";
import { distinctNames } from "../records/columns.js";
import { deferStreamErrors } from "../records/input/source.js";
import type { Input, ReadOptions } from "../records/options.js";
import { type OpenJob, withInputs } from "../records/read/with-inputs.js";
import type { ResourceOptions } from "../records/workspace.js";
import type { Arranged } from "./arrange.js";
import { arrangeForOutput } from "./arrange-for-output.js";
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
      const { arranged, format } = await arrangeForOutput(job, terms, inputs, options.output);
      const { conversion } = arranged;
      const rowOutput =
        conversion &&
        format &&
        new RowOutput(format, format === "jsonl" ? distinctNames(conversion.names) : conversion.names, write, {
          hasHeader: conversion.hasHeader,
        });
      if (rowOutput) arranged.arrangement.rowFormat = rowOutput.rowFormat;
      // The header waits for the first rows, so that a job that fails before them writes nothing.
      let header = rowOutput ? undefined : arranged.header;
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
