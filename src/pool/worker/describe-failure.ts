import type { Failure, Thrown } from "../protocol.js";

const MAX_CAUSES = 8;

/** Puts whatever was thrown in a form that can always be sent. */
export function describeFailure(code: Failure["code"], thrown: unknown): Failure {
  return { code, thrown: describe(thrown, MAX_CAUSES) };
}

function describe(thrown: unknown, causesLeft: number): Thrown {
  if (!(thrown instanceof Error)) return { value: isCloneable(thrown) ? thrown : "a value that cannot be cloned" };
  const { name, message, stack, cause } = thrown;
  return {
    name,
    message,
    stack,
    fields: Object.fromEntries(Object.entries(thrown).filter(([key, value]) => key !== "cause" && isCloneable(value))),
    cause: cause !== undefined && causesLeft > 0 ? describe(cause, causesLeft - 1) : undefined,
  };
}

function isCloneable(value: unknown): boolean {
  try {
    structuredClone(value);
    return true;
  } catch {
    return false;
  }
}
