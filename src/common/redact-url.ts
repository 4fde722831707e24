const HIDDEN = "***";
/** In these, a name with no password is a token. */
const TOKEN_SCHEMES = /^(?:nats|tls|rediss?):/i;
/** In a query, or in a connection string such as `host=db password=x` that was given for a URL. */
const SECRET_PARAMETER = /((?:^|[?&;\s])[\w-]*(?:pass|pwd|token|secret)[\w-]*\s*=\s*)[^&]*/gi;

/**
 * Hides the password or token of a URL, for showing it. It works on the text, up to the last "@",
 * because the URLs that most need showing are the ones that do not parse.
 */
export function redactUrl(url: string): string {
  const [scheme = ""] = /^[a-z][\w+.-]*:\/+/i.exec(url) ?? [];
  const rest = url.slice(scheme.length).replace(SECRET_PARAMETER, `$1${HIDDEN}`);
  const at = rest.lastIndexOf("@");
  const colon = rest.indexOf(":");
  if (at < 0) return scheme + rest;
  if (colon >= 0 && colon < at) return scheme + rest.slice(0, colon + 1) + HIDDEN + rest.slice(at);
  return scheme + (TOKEN_SCHEMES.test(scheme) ? HIDDEN + rest.slice(at) : rest);
}
