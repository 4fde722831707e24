import { MillraceError } from "../common/errors.js";
import { VALUE_KIND } from "../records/kernel/exports.js";
import { RecordKernel } from "../records/read/record-kernel.js";
import { newRowWriter } from "../records/row-format.js";
import type { ArrangedInput, Arrangement } from "./arrange.js";

/** The enum of kernel/sort/payload.ts. */
const MODE = { none: 0, record: 1, fields: 2, cells: 3 };

/** A kernel that knows an arrangement. */
export class OrderKernel extends RecordKernel {
  #input: ArrangedInput | undefined;

  constructor({ plan, keys, isCrLf, rowFormat, cellColumns }: Arrangement) {
    super(plan);
    const { call, columns } = this;
    for (const { column, kind, descending } of keys)
      call.addSortKey(column === undefined ? 0 : columns[column], VALUE_KIND[kind], descending);
    call.setLineEnd(isCrLf);
    if (rowFormat) call.setRowWriter(newRowWriter(this, rowFormat));
    for (const column of cellColumns) call.addPayloadColumn(columns[column]);
  }

  override useInput(input: ArrangedInput): void {
    if (input === this.#input) return;
    this.#input = input;
    super.useInput(input);
    this.call.setPayload(MODE[input.mode], input.keepsCr, ...this.put(input.label));
    this.call.setLogStyle(input.logStyle.place, input.logStyle.hasOffsets);
  }

  /** JSON records get the columns that the first ones show, and a value outside those must not be lost in silence. */
  checkNothingIsLost(): void {
    if (this.#input?.mode !== "cells") return;
    const key = this.take(this.call.strayKey()).toString("utf8", 0, 100);
    if (key === "") return;
    const { name: file } = this.#input;
    const message = `${file} has the key ${key}, which the first records lack, so it has no column: leave out --format`;
    throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file } });
  }
}
