// The tables and insertAll methods of BigQuery's REST API, with their documented limits and errors.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { useGoogleFake } from "./google-env.js";
import { HOST } from "./server.js";

const failure = (code, reason, message = reason) => [code, { error: { code, message, errors: [{ reason, message }] } }];
const isDecimal = (value) => /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(value);
const ACCEPTS = {
  INTEGER: (value) => /^-?\d+$/.test(value),
  FLOAT: (value) => isDecimal(value) || /^(nan|[+-]?inf(inity)?)$/i.test(value),
  BYTES: (value) => typeof value === "string",
  BIGNUMERIC: isDecimal,
  BOOLEAN: (value) => typeof value === "boolean",
  STRING: (value) => typeof value !== "object",
  JSON: (value) => typeof value === "string",
  RECORD: (value) => typeof value === "object",
};

const DEDUPLICATION_MS = 60_000;

function errorsIn(record, fields) {
  const lacking = fields.find(
    ({ name, mode, defaultValueExpression }) =>
      mode === "REQUIRED" && (record[name] === null || (record[name] === undefined && !defaultValueExpression)),
  );
  if (lacking) return [{ reason: "invalid", location: lacking.name, message: "Missing required field" }];
  return Object.entries(record).flatMap(([location, value]) => {
    const field = fields.find(({ name }) => name.toLowerCase() === location.toLowerCase());
    const invalid = (message) => [{ reason: "invalid", location, message }];
    if (!field) return invalid(`no such field: ${location}.`);
    if (value === null && field.mode !== "REPEATED") return [];
    if (Array.isArray(value) !== (field.mode === "REPEATED")) return invalid("the mode is wrong");
    return [value].flat().flatMap((element) => {
      if (element === null || !ACCEPTS[field.type](element))
        return invalid(`Cannot convert value to ${field.type.toLowerCase()}`);
      return field.fields ? errorsIn(element, field.fields) : [];
    });
  });
}

/** A column that a row leaves out takes its default, which here is a string literal. */
function withDefaults(json, fields) {
  const defaults = fields.filter((field) => field.defaultValueExpression);
  return {
    ...Object.fromEntries(defaults.map((field) => [field.name, JSON.parse(field.defaultValueExpression)])),
    ...json,
  };
}

/** Holds one table, `test-project.logs.clicks`, which exists if `fields` is given. */
export async function startFakeBigQuery(fields) {
  const fake = {
    fields,
    rows: [],
    /** The rows of each insertAll request. */
    requests: [],
    /** For the next requests: `[status, reason]`, "lose the reply", or "backendError" for each row. */
    faults: [],
    /** How many inserts still see the table as it was before a change. */
    lag: 0,
    /** How many of the next requests, by method, take effect and are never answered. */
    unanswered: { GET: 0, POST: 0 },
    /** Requests whose connection is still open, with no answer. */
    hanging: 0,
    /** Drops the table. With `newFields` it is made again at once. */
    drop(newFields) {
      fake.fields = newFields;
      fake.rows = [];
      creationTime++;
      isRemade = true;
    },
  };
  const insertedAt = new Map();
  let creationTime = 1;
  /** Streaming has yet to see the new table: rows are taken, and vanish. */
  let isRemade = false;
  let streamingFields = fields;
  let staleInserts = 0;
  let version = 1;

  function change({ schema }) {
    fake.fields = schema.fields;
    staleInserts = fake.lag;
    version++;
    return describe();
  }

  const describe = () => [
    200,
    {
      tableReference: { tableId: "clicks" },
      etag: `v${version}`,
      creationTime: `${creationTime}`,
      schema: { fields: fake.fields },
    },
  ];

  function insertAll(body) {
    if (Buffer.byteLength(body) > 10_000_000) return failure(413, "requestTooLarge");
    const { rows } = JSON.parse(body);
    fake.requests.push(rows);
    if (staleInserts-- <= 0) streamingFields = fake.fields;
    if (!streamingFields) return failure(404, "notFound");
    if (rows.length > 50_000 || rows.some((row) => row.insertId?.length > 128)) return failure(400, "invalid");
    const fault = fake.faults.shift();
    if (Array.isArray(fault)) return failure(...fault);
    const errors = rows.map(({ json }) =>
      fault === "backendError" ? [{ reason: fault }] : errorsIn(json, streamingFields),
    );
    if (errors.some((list) => list.length > 0)) {
      const stopped = [{ reason: "stopped", message: "" }];
      return [200, { insertErrors: errors.map((list, index) => ({ index, errors: list.length ? list : stopped })) }];
    }
    for (const { insertId, json } of rows) {
      const isDuplicate = Date.now() - insertedAt.get(insertId) < DEDUPLICATION_MS;
      if (!isDuplicate && !isRemade) fake.rows.push(withDefaults(json, streamingFields));
      insertedAt.set(insertId, Date.now());
    }
    return fault ? failure(502, "badGateway") : [200, {}];
  }

  function route({ method, url, headers }, body) {
    const path = url.split("?")[0].replace("/projects/test-project/datasets/logs/tables", "");
    if (method === "POST" && path === "") return fake.fields ? failure(409, "duplicate") : change(JSON.parse(body));
    if (method === "POST" && path === "/clicks/insertAll") return insertAll(body);
    if (path !== "/clicks" || !fake.fields) return failure(404, "notFound");
    if (method === "GET") return describe();
    return headers["if-match"] === `v${version}` ? change(JSON.parse(body)) : failure(412, "conditionNotMet");
  }

  const server = createServer(async (request, response) => {
    const [status, reply] = route(request, await text(request));
    if (fake.unanswered[request.method] > 0) {
      fake.unanswered[request.method]--;
      fake.hanging++;
      return response.on("close", () => fake.hanging--);
    }
    response.writeHead(status, { "content-type": "application/json; charset=UTF-8" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, HOST), "listening");
  useGoogleFake("BIGQUERY_EMULATOR_HOST", `http://${HOST}:${server.address().port}`);
  onTestFinished(() => server.close().closeAllConnections());
  return fake;
}
