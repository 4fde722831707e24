import type { Dialect } from "../formats/text/dialect.js";
import type { Random } from "./random.js";
import type { TextBuilder } from "./text-builder.js";

export type RowWriter = (out: TextBuilder, random: Random, row: number) => void;

export interface Workload extends Pick<Dialect, "syntax" | "delimiter"> {
  /** For JSON Lines, the paths that a conversion to another format keeps. */
  columns: string[];
  /** What ends the header, if there is one. */
  headerEnd?: string;
  /** No row is longer. */
  rowBytes: number;
  /** `random` gives the same numbers for every part of one file. */
  prepare(random: Random, rowCount: number): RowWriter;
}
