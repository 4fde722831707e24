export * from "./batch/index.js";
export { type ErrorCode, type ErrorPosition, MillraceError } from "./common/errors.js";
export * from "./merge/index.js";
export * from "./pool/index.js";
