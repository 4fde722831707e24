import { useDialect } from "../dialect.js";
import type { Address } from "../kernel/exports.js";
import { Kernel } from "../kernel/kernel.js";
import type { PlannedInput, ReadPlan } from "../plan.js";

/** A kernel that knows a plan's columns. */
export class RecordKernel extends Kernel {
  readonly columns: Address[];

  constructor(plan: Pick<ReadPlan, "columns" | "timezone">) {
    super(plan.timezone);
    this.columns = plan.columns.map(({ jsonPaths }) => {
      const column = this.call.addColumn();
      for (const keys of jsonPaths) {
        const addKey = (parent: Address, key: string): Address =>
          this.call.addJsonKey(parent, ...this.put(key), /^\d{1,9}$/.test(key) ? Number(key) : -1);
        this.call.setJsonColumn(keys.reduce(addKey, 0), column);
      }
      return column;
    });
  }

  /** For each column, whether a JSON record had it. */
  get seenColumns(): boolean[] {
    return this.columns.map((column) => Boolean(this.call.wasSeen(column)));
  }

  useInput({ dialect, fields }: Pick<PlannedInput, "dialect" | "fields">): void {
    useDialect(this, dialect);
    for (let place = 0; place < this.columns.length; place++)
      this.call.setField(this.columns[place], fields[place] ?? 0);
  }
}
