import { ByteList } from "../memory/byte-list";
import { Entry } from "../order/entry";
import { Sorter } from "../order/sorter";
import { spanLength, spanStart } from "../records/span";
import { Group } from "./group";
import { Result } from "./result";

/** The byte after a group's key in the entry that holds its states. Other bytes name an accumulator's details. */
export const STATES_TAG: u8 = 0;

export enum Statistic {
  Count,
  Sum,
  Min,
  Max,
  Mean,
  Variance,
  Stddev,
  /** The one result of an accumulator that has no others. */
  Value,
}

/**
 * What one or more statistics keep for each group. Rows are added to groups in a table; the groups are saved as entries
 * in sorted runs; and the entries of each key are merged into one group again, from which the results come.
 */
export abstract class Accumulator {
  /** Where the state is within a group. */
  offset: usize = 0;
  /** For one whose values are too many for a state: it saves them as further entries, marked by this. */
  detailTag: u8 = STATES_TAG;

  /** Appends the state of a new group: a multiple of eight bytes. */
  abstract pushInitialState(template: ByteList): void;

  /** Reads and checks the block, and rejects bad rows. It may be called again before `update`. */
  read(): void {}

  /** `rowGroups` holds the group of each row of the block. */
  abstract update(rowGroups: usize): void;

  abstract save(group: Group, payload: ByteList): void;

  /** Adds a saved state to the group, and returns the end of it. */
  abstract merge(group: Group, saved: usize): usize;

  /** `detail` selects among results of one kind, such as percentiles. */
  abstract finish(group: Group, statistic: Statistic, detail: i32, result: Result): void;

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
}

/** Starts an entry of a group's details; what the caller pushes next extends its key. */
export function beginGroupEntry(sorter: Sorter, key: u64, tag: u8): void {
  sorter.begin();
  sorter.out.pushBytes(spanStart(key), spanLength(key));
  sorter.endGroup();
  sorter.out.push<u8>(tag);
}

export function groupOfRow(rowGroups: usize, row: u32): Group {
  return load<Group>(rowGroups + (row << 2));
}

export function addTo(address: usize, amount: i64): void {
  store<i64>(address, load<i64>(address) + amount);
}
