import { ByteList } from "../../memory/byte-list";
import { Accumulator } from "./accumulator";
import { GROUP_HEADER_BYTES } from "./group";
import { GroupKey } from "./group-key";

/** What both halves of a group-by, the AggregateSink and the GroupSource, work from. */
export class Grouping {
  readonly keys: GroupKey[] = [];
  readonly accumulators: Accumulator[] = [];
  /** Those that save details. */
  readonly detailed: Accumulator[] = [];
  /** What a new group starts as. */
  readonly template: ByteList = new ByteList();

  constructor() {
    this.template.pushRepeated(0, <i32>GROUP_HEADER_BYTES);
  }

  add(accumulator: Accumulator, savesDetails: bool = false): void {
    accumulator.offset = this.template.length;
    accumulator.pushInitialState(this.template);
    this.accumulators.push(accumulator);
    if (savesDetails) accumulator.detailPlace = <u16>(this.detailed.push(accumulator) - 1);
  }
}
