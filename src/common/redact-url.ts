const HIDDEN = "***";
/** Also with its colon or a slash left out. */
const SCHEME = /^[a-z][\w+.-]*(?::\/+|\/\/+)/i;
/** In these, a name with no password is a token, which may hold any character. */
const TOKEN_SCHEMES = /^(?:nats|tls|rediss?)\b/i;
/** In these, it is only a name. */
const DATABASE_SCHEMES = /^(?:postgres|mysql)/i;
/** In a query, or in a connection string such as `host=db password=x` that was given for a URL. */
const SECRET_PARAMETER = /((?:^|[?&;\s])[\w-]*(?:pass|pwd|token|secret)[\w-]*\s*=\s*)[^&]*/gi;

// The rest find addresses within a message, where paths, times and users' data must stay as they are.
/** The value ends before the punctuation that the message puts after it. */
const PARAMETER_IN_TEXT =
  /((?:[?&][\w-]*(?:pass|pwd|token|secret)[\w-]*=|(?<![\w/-])[\w-]*(?:(?:password|passwd|pwd) ?= ?|(?:token|secret)=)))(?:'[^']*'|[^&\s]+?(?=["']?[:,]?(?:[&\s]|$)))/gi;
/** After `user:`, which a port would not follow, a password may hold spaces. */
const URL_IN_TEXT =
  /(?<![\w+.-])(?!file:)[a-z][\w+.-]+(?::\/+|\/\/+)(?:[^\s:/@]*:(?!\d+(?:[\s/?"']|[:,]\s))(?:(?!\s\S*:\/\/).){0,4096}|\S{0,4096})@/gi;
const USER_AND_PASSWORD_IN_TEXT = /(?<![^\s"'=/])(?!mailto:)(?:[a-z][\w.%+-]*)?:(?![/\\])[^\s"]{0,4096}[^\s",]@/gi;

/**
 * Hides the password or token of a URL, for showing it. It works on the text, up to the last "@",
 * because the URLs that most need showing are the ones that do not parse.
 */
export function redactUrl(url: string): string {
  const [scheme = ""] = SCHEME.exec(url) ?? [];
  const rest = url.slice(scheme.length).replace(SECRET_PARAMETER, `$1${HIDDEN}`);
  const at = rest.lastIndexOf("@");
  const colon = rest.indexOf(":");
  if (at < 0) return scheme + rest;
  if (colon >= 0 && colon < at) return scheme + rest.slice(0, colon + 1) + HIDDEN + rest.slice(at);
  const hasUser = scheme.endsWith("://") && !rest.slice(0, at).includes("/");
  const hasToken = TOKEN_SCHEMES.test(scheme) || (hasUser && !DATABASE_SCHEMES.test(scheme));
  return scheme + (hasToken ? HIDDEN + rest.slice(at) : rest);
}

/** Hides the passwords and tokens of the addresses anywhere in a message. */
export function redactMessage(message: string): string {
  return message
    .replace(PARAMETER_IN_TEXT, `$1${HIDDEN}`)
    .replace(URL_IN_TEXT, redactUrl)
    .replace(USER_AND_PASSWORD_IN_TEXT, redactUrl);
}
