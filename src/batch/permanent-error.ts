import { MillraceError } from "../common/errors.js";

/** Thrown by a sink that can take no more rows, whatever they hold. The write is not tried again, and `ingest` ends. */
export class PermanentError extends MillraceError {}
