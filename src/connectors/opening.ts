import { invalidOption } from "../common/errors.js";
import { redactUrl } from "../common/redact-url.js";

/** Parses a server's URL without ever putting its password into an error. */
export function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped "/", "?" or "#" in a password would send the rest of it out as a host or a path.
  const strayAt = url && /@/.test(url.pathname + [...url.searchParams.keys()].join());
  // No client reads what follows a "#".
  if (url && !strayAt && !text.includes("#") && isDecodable(text)) return url;
  throw invalidOption(
    `${redactUrl(text)} is not a valid URL; write / ? # % in a password or a value as %2F %3F %23 %25`,
  );
}

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

export function requireText(value: unknown, option: string): void {
  if (typeof value !== "string" || value === "") throw invalidOption(`${option} is required, as text`);
}
