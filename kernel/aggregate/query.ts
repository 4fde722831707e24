import { Condition } from "../filter/condition";
import { ByteList } from "../memory/byte-list";
import { NumberVector } from "../number/number-vector";
import { TextVector } from "../records/text-vector";
import { Accumulator, STATES_TAG } from "./accumulator";
import { GROUP_HEADER_BYTES } from "./group";
import { GroupKey } from "./group-key";

/** What both halves of a group-by, the Aggregator and the Finisher, work from. */
class Query {
  filter: Condition | null = null;
  readonly keys: GroupKey[] = [];
  readonly vectors: NumberVector[] = [];
  readonly texts: TextVector[] = [];
  readonly accumulators: Accumulator[] = [];
  /** Those that save details, in the order of their tags. */
  readonly detailed: Accumulator[] = [];
  /** What a new group starts as. */
  readonly template: ByteList = new ByteList();

  constructor() {
    this.template.pushRepeated(0, <i32>GROUP_HEADER_BYTES);
  }

  add(accumulator: Accumulator, savesDetails: bool): Accumulator {
    accumulator.offset = this.template.length;
    accumulator.pushInitialState(this.template);
    this.accumulators.push(accumulator);
    if (savesDetails) accumulator.detailTag = STATES_TAG + <u8>this.detailed.push(accumulator);
    return accumulator;
  }
}

export const query = new Query();
