import { Statistic } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { Entry } from "../../order/entry";
import { Sorter } from "../../order/sorter";
import { Batch } from "../../vector/batch";
import { spanLength, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { Group } from "./group";

/** The byte after a group's key in the entry that holds its states. */
export const STATES_TAG: u8 = 0;
/** In an entry of details, another byte comes there, and then the place of their accumulator as a u16. */
export const DETAILS_TAG_BYTES: usize = 3;

/**
 * What one or more statistics keep for each group. Rows are added to groups in a table; the groups are saved as entries
 * in sorted runs; and the entries of each key are merged into one group again, from which the results come.
 */
export abstract class Accumulator {
  /** Where the state is within a group. */
  offset: usize = 0;
  /** Its place among those whose values are too many for a state, and which save them as further entries. */
  detailPlace: u16 = 0;

  /** Appends the state of a new group: a multiple of eight bytes. */
  abstract pushInitialState(template: ByteList): void;

  /** Whether the batch's values have another scale than the table's states. */
  changesScale(): bool {
    return false;
  }

  /** `rowGroups` holds the group of each row of the batch. */
  abstract update(batch: Batch, rowGroups: usize): void;

  abstract save(group: Group, payload: ByteList): void;

  /** Adds a saved state to the group, and returns the end of it. */
  abstract merge(group: Group, saved: usize): usize;

  /** Sets a row of the result. `detail` selects among results of one kind, such as percentiles. */
  abstract finish(group: Group, statistic: Statistic, detail: i32, result: Vector, row: u32): void;

  /** `key` is the span of the group's encoded key. After the last group comes `endDetails`. */
  saveDetails(_group: Group, _key: u64, _sorter: Sorter): void {}

  endDetails(_sorter: Sorter): void {}

  /** Details come in key order, after all the group's states. */
  mergeDetail(_group: Group, _entry: Entry): void {}

  /** Memory that it holds outside the arena, or will need in order to save. */
  extraBytes(): usize {
    return 0;
  }

  /** Forgets all groups. */
  clear(): void {}

  @inline protected stateOf(group: Group): usize {
    return changetype<usize>(group) + this.offset;
  }

  /** Starts an entry of a group's details; what the caller pushes next extends its key. */
  protected beginDetail(sorter: Sorter, key: u64): void {
    sorter.begin();
    sorter.out.pushBytes(spanStart(key), spanLength(key));
    sorter.endGroup();
    sorter.out.push<u8>(STATES_TAG + 1);
    sorter.out.push<u16>(this.detailPlace);
  }
}

export function groupOfRow(rowGroups: usize, row: u32): Group {
  return load<Group>(rowGroups + (row << 2));
}

export function addTo(address: usize, amount: i64): void {
  store<i64>(address, load<i64>(address) + amount);
}
