import { skipNumberKey } from "../../order/keys";
import { Merger } from "../../order/merger";
import { Sorter } from "../../order/sorter";
import { GroupKey, TextKey } from "./group-key";

/** Sorts a run again by text in the key columns that turned out not to be numeric: those flagged in `wasNumeric` only. */
export function rekey(merger: Merger, keys: GroupKey[], wasNumeric: usize, sorter: Sorter): void {
  for (let entry = merger.next(); entry; entry = merger.next()) {
    let at = entry.key;
    sorter.begin();
    for (let index = 0; index < keys.length; index++) {
      const key = keys[index];
      if (key instanceof TextKey && load<bool>(wasNumeric + index) && !changetype<TextKey>(key).isNumeric)
        at = skipNumberKey(at);
      const end = key.skip(at);
      sorter.out.pushBytes(at, end - at);
      at = end;
    }
    sorter.endGroup();
    sorter.out.pushBytes(at, entry.payload - at);
    sorter.endKey();
    sorter.out.pushBytes(entry.payload, entry.end - entry.payload);
    sorter.commit();
  }
  sorter.flush();
}
