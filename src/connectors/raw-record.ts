import { MillraceError } from "../common/errors.js";

export interface Provenance {
  /** Differs between messages, and is the same each time one is delivered. */
  readonly id: string;
  /** For people: "events.jsonl, line 7". */
  readonly origin: string;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A message's bytes, left unparsed so that no digit is lost before the sink. */
export class RawRecord {
  readonly bytes: Uint8Array;
  readonly #provenance: Provenance;

  constructor(bytes: Uint8Array, provenance: Provenance) {
    this.bytes = bytes;
    this.#provenance = provenance;
  }

  get id(): string {
    return this.#provenance.id;
  }

  get origin(): string {
    return this.#provenance.origin;
  }

  get byteLength(): number {
    return this.bytes.length;
  }

  text(): string {
    try {
      return utf8.decode(this.bytes);
    } catch (cause) {
      throw new MillraceError("BAD_RECORD", "not UTF-8 text", { cause });
    }
  }
}
