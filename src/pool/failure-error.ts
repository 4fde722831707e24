import { type ErrorCode, type ErrorPosition, MillraceError, messageOf } from "../common/errors.js";
import type { TaskReference } from "./executor.js";
import type { Failure, Thrown } from "./protocol.js";

const BUILT_IN_ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const TYPESCRIPT_FILE = /\.[cm]?tsx?$/;
const TYPESCRIPT_NOT_RUN = /^ERR_(UNKNOWN_FILE_EXTENSION|UNSUPPORTED_(TYPESCRIPT|NODE_MODULES_TYPE))/;

/** The caller's error for a failure in a worker; `subject` is what failed, such as "part 3". */
export function failureError(
  { code, thrown }: Failure,
  task: TaskReference,
  subject: string,
  position: ErrorPosition,
): MillraceError {
  const cause = revive(thrown);
  const message =
    code === "TASK_FAILED"
      ? `${subject} failed: ${messageOf(cause)}`
      : `cannot load the task ${task.module}: ${explainLoading(task, cause)}`;
  return new MillraceError(code, message, { cause, position });
}

function explainLoading(task: TaskReference, cause: unknown): string {
  const code = (cause as NodeJS.ErrnoException | undefined)?.code ?? "";
  return TYPESCRIPT_FILE.test(task.module) && TYPESCRIPT_NOT_RUN.test(code)
    ? "this Node cannot run its TypeScript; start the program with tsx, keep to the syntax that Node 22.18 and later strip, or compile the task to JavaScript"
    : messageOf(cause);
}

export function revive(thrown: Thrown): unknown {
  if ("value" in thrown) return thrown.value;
  const { name, message, stack, fields } = thrown;
  const details = thrown.cause && { cause: revive(thrown.cause) };
  const error =
    name === "MillraceError"
      ? new MillraceError((fields as { code: ErrorCode }).code, message, details)
      : new (BUILT_IN_ERRORS.find((type) => type.name === name) ?? Error)(message, details);
  return Object.assign(error, fields, { stack }, error.name === name ? {} : { name });
}
