export * from "./api/index.js";
export * from "./batch/index.js";
export { type ErrorCode, type ErrorPosition, MillraceError } from "./common/errors.js";
export * from "./connectors/index.js";
export { type GenerateOptions, generate } from "./generate/generate.js";
export * from "./merge/index.js";
export * from "./pool/index.js";
