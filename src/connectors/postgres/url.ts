// The client passes over parameters and values that it does not know, so each one is checked here first.
import type { PoolConfig } from "pg";
import { invalidOption } from "../../common/errors.js";
import { redactUrl } from "../../common/redact-url.js";
import { LONGEST_TIMER_MS } from "../../common/timers.js";
import { parseUrl } from "../opening.js";
import { Parameters } from "../parameters.js";

const TEXTS = ["host", "user", "password", "options", "application_name", "fallback_application_name"];
/** A URL sets these even where it leaves them out. */
const LOGIN = ["host", "port", "database", "user", "password"];
const TIMEOUTS = ["statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"];
const VERIFY_FULL_ALIASES = ["prefer", "require", "verify-ca"];
const SSL_MODES = ["disable", ...VERIFY_FULL_ALIASES, "verify-full", "no-verify"];
const MODE_BY_SSL: Record<string, string> = {
  true: "verify-full",
  1: "verify-full",
  false: "disable",
  0: "disable",
  "no-verify": "no-verify",
};

type Settings = Record<string, string | number | undefined>;

/** The client's options for a connection URL. `client` has those that the caller gives beside it. */
export function clientOptionsOf(address: string, client: Record<string, unknown> = {}): PoolConfig {
  const url = parseUrl(address);
  if (!/^postgres(ql)?:$/.test(url.protocol)) {
    throw invalidOption(`a PostgreSQL server's URL is postgres://HOST/DATABASE, not "${redactUrl(address)}"`);
  }
  const parameters = new Parameters(url.searchParams);
  const tls = tlsSettings(parameters);
  const setsTls = tls.sslmode || tls.sslcert || tls.sslrootcert || tls.sslnegotiation === "direct";
  if (setsTls && client.ssl !== undefined)
    throw invalidOption("give TLS settings in the URL or as client.ssl, not both");
  const settings: Settings = { ...tls, port: parameters.wholeNumber("port", 65_535) };
  for (const name of TEXTS) settings[name] = parameters.text(name);
  for (const name of TIMEOUTS) settings[name] = parameters.wholeNumber(name, LONGEST_TIMER_MS);
  // The client's own timer would leave the statement running, so the server keeps this limit.
  const queryMs = parameters.wholeNumber("query_timeout", LONGEST_TIMER_MS);
  if (queryMs) settings.statement_timeout = Math.min(queryMs, Number(settings.statement_timeout) || Infinity);
  const connectSeconds = parameters.wholeNumber("connect_timeout", Math.floor(LONGEST_TIMER_MS / 1000));
  const channelBinding = parameters.choice("channel_binding", ["disable", "prefer", "require"]);
  if (channelBinding === "require") {
    throw invalidOption("channel_binding=require cannot be enforced; use channel_binding=prefer&sslmode=verify-full");
  }
  parameters.refuseTheRest();
  for (const [name, value] of Object.entries(client)) {
    if (value === undefined || !(LOGIN.includes(name) || settings[name] !== undefined)) continue;
    throw invalidOption(`the URL would override client.${name}; put it in the URL, or give no url`);
  }

  for (const [name, value] of Object.entries(settings)) if (value !== undefined) url.searchParams.set(name, `${value}`);
  const config: PoolConfig = {
    connectionString: url.href,
    ...(channelBinding !== undefined && { enableChannelBinding: channelBinding === "prefer" }),
    ...(connectSeconds !== undefined && { connectionTimeoutMillis: connectSeconds * 1000 }),
  };
  const clash = Object.keys(config).find((name) => client[name] !== undefined);
  if (clash) throw invalidOption(`client.${clash} would override the URL; give the setting in one place`);
  return config;
}

function tlsSettings(parameters: Parameters): Settings {
  const ssl = parameters.choice("ssl", Object.keys(MODE_BY_SSL));
  const implied = ssl && MODE_BY_SSL[ssl];
  const sslmode = parameters.choice("sslmode", SSL_MODES) ?? implied;
  const [sslcert, sslkey, sslrootcert] = ["sslcert", "sslkey", "sslrootcert"].map((name) => parameters.text(name));
  const followsLibpq = parameters.flag("uselibpqcompat");
  const agrees = implied === "verify-full" ? sslmode !== "disable" : implied === sslmode;
  if (ssl && !agrees) throw invalidOption(`ssl=${ssl} contradicts sslmode=${sslmode}`);
  if (!sslcert !== !sslkey) throw invalidOption("sslcert and sslkey go together");
  if (sslcert && sslmode === "disable") throw invalidOption("sslcert has no use without TLS");
  if (sslrootcert && (sslmode === "disable" || sslmode === "no-verify" || (followsLibpq && sslmode === "prefer"))) {
    throw invalidOption(`sslrootcert has no use with sslmode=${sslmode}, which checks no certificate`);
  }
  if (followsLibpq && sslmode === "no-verify") throw invalidOption("with uselibpqcompat, no-verify is sslmode=require");
  return {
    // The client means the same by these, but prints a long warning, and plans to check less.
    sslmode: !followsLibpq && VERIFY_FULL_ALIASES.includes(sslmode ?? "") ? "verify-full" : sslmode,
    sslcert,
    sslkey,
    sslrootcert,
    sslnegotiation: parameters.choice("sslnegotiation", ["postgres", "direct"]),
    uselibpqcompat: followsLibpq ? "true" : undefined,
  };
}
