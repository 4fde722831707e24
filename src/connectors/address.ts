// Sources and sinks named by text, as on the command line. Each connector loads only when it is named.
import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { redactUrl } from "../common/redact-url.js";
import { openJsonLinesSource } from "./json-lines-source.js";
import { parseUrl } from "./opening.js";
import { Parameters } from "./parameters.js";
import type { OpenOptions, Sink, Source } from "./types.js";

export interface OpenSourceOptions extends OpenOptions {
  /** Leaves a NATS consumer as it is. */
  peek?: boolean;
  /** The batcher's limits, for a queue that must be told how much to lease. */
  maxLeased?: number;
  maxLeasedBytes?: number;
}

const SOURCES = "a file, -, nats://HOST/STREAM/CONSUMER or pubsub://PROJECT/SUBSCRIPTION";
const SINKS = "store:FOLDER, postgres://HOST/DATABASE?table=TABLE or bigquery://PROJECT/DATASET/TABLE";

/** A letter and a colon is a Windows drive. */
function schemeOf(address: string): string | undefined {
  return /^([a-z][\w+.-]+):\//i.exec(address)?.[1].toLowerCase();
}

function namesIn(url: URL, address: string, form: string): string[] {
  const names = [url.host, ...url.pathname.split("/").slice(1)];
  // Only a server takes a login or a port.
  const hasStrayPart = !form.startsWith("HOST") && (url.username || url.password || url.port);
  if (names.length === form.split("/").length && !names.includes("") && !hasStrayPart)
    return names.map(decodeURIComponent);
  throw invalidOption(`${redactUrl(address)} is not of the form ${url.protocol}//${form}`);
}

function refuseClient(options: OpenOptions, place: string): void {
  if ("client" in options && options.client !== undefined)
    throw invalidOption(`the option "client" is for a service, and has no use with ${place}`);
}

export async function openSource(address: string, options: OpenSourceOptions = {}): Promise<Source> {
  checkOptions(options, ["peek", "maxLeased", "maxLeasedBytes", "onNotice", "client"]);
  const { peek, maxLeased, maxLeasedBytes, ...common } = options;
  const scheme = schemeOf(address);
  if (!scheme) {
    refuseClient(options, "a file or a pipe");
    return openJsonLinesSource(address === "-" ? process.stdin : address);
  }
  const url = parseUrl(address);
  const parameters = new Parameters(url.searchParams);
  if (scheme === "nats" || scheme === "tls") {
    const [, stream, consumer] = namesIn(url, address, "HOST/STREAM/CONSUMER");
    const credentialsFile = parameters.text("creds");
    parameters.refuseTheRest();
    url.pathname = "";
    const { openNatsSource } = await import("./nats/source.js");
    return openNatsSource({ ...common, peek, url: url.href, stream, consumer, credentialsFile });
  }
  if (scheme === "pubsub") {
    const [project, subscription] = namesIn(url, address, "PROJECT/SUBSCRIPTION");
    parameters.refuseTheRest();
    const { openPubSubSource } = await import("./pubsub/source.js");
    return openPubSubSource({ ...common, maxLeased, maxLeasedBytes, project, subscription });
  }
  throw invalidOption(`${redactUrl(address)} is not a source; use ${SOURCES}`);
}

export async function openSink(address: string, options: OpenOptions = {}): Promise<Sink> {
  checkOptions(options, ["onNotice", "client"]);
  if (address.startsWith("store:")) return openStoreAddress(address, options);
  const scheme = schemeOf(address);
  if (scheme === "postgres" || scheme === "postgresql") return openPostgresAddress(address, options);
  if (scheme === "bigquery") return openBigQueryAddress(address, options);
  throw invalidOption(`${redactUrl(address)} is not a sink; use ${SINKS}`);
}

async function openStoreAddress(address: string, options: OpenOptions): Promise<Sink> {
  refuseClient(options, "a store");
  const [path, ...query] = address.slice("store:".length).split("?");
  const parameters = new Parameters(new URLSearchParams(query.join("?")));
  const topics = { topic: parameters.text("topic"), topicField: parameters.text("topic-field") };
  parameters.refuseTheRest();
  const { openStoreSink } = await import("./store-sink.js");
  return openStoreSink({ store: path, ...topics });
}

async function openPostgresAddress(address: string, options: OpenOptions): Promise<Sink> {
  const url = parseUrl(address);
  const parameters = new Parameters(url.searchParams);
  const table = parameters.text("table");
  if (!table) throw invalidOption(`${redactUrl(address)} needs ?table=TABLE`);
  const key = parameters.text("key")?.split(",");
  const ignoreUnknown = parameters.flag("ignore-unknown");
  // The sink checks the parameters that are left.
  const { openPostgresSink } = await import("./postgres/sink.js");
  return openPostgresSink({ ...options, url: url.href, table, key, ignoreUnknown });
}

async function openBigQueryAddress(address: string, options: OpenOptions): Promise<Sink> {
  const url = parseUrl(address);
  const parameters = new Parameters(url.searchParams);
  const [project, dataset, table] = namesIn(url, address, "PROJECT/DATASET/TABLE");
  const choices = {
    key: parameters.text("key"),
    create: parameters.flag("create"),
    addColumns: parameters.flag("add-columns"),
    ignoreUnknown: parameters.flag("ignore-unknown"),
  };
  parameters.refuseTheRest();
  const { openBigQuerySink } = await import("./bigquery/sink.js");
  return openBigQuerySink({ ...options, project, dataset, table, ...choices });
}
