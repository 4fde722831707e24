import { join } from "node:path";
import { createBatcher } from "millrace";
import { describe, expect, onTestFinished, test } from "vitest";
import { OPENSSL } from "../support/certificate.js";
import { POSTGRES } from "../support/postgres-server.js";
import { scratchFile } from "../support/scratch.js";
import { sharedPostgres } from "./postgres-support.js";
import { eventually, range, runIngest } from "./support.js";

describe.skipIf(!POSTGRES || !OPENSSL)("the PostgreSQL sink's connections", () => {
  const { server, createTable, hold } = sharedPostgres({ tls: true });
  const verified = () => `sslmode=verify-full&sslrootcert=${join(server.folder, "data/server.crt")}`;
  const backends = async () =>
    (await server.query("select 1 from pg_stat_activity where application_name = 'millrace'")).length;
  const rows = range(100).map((n) => ({ n, parent: 1 }));

  async function createChild(when = "") {
    const { table: parent } = await createTable("id int primary key");
    await server.query(`insert into ${parent} values (1)`);
    const child = await createTable(`n int, parent int references ${parent} ${when}`);
    return { ...child, lockParent: () => hold(`select from ${parent} for update`) };
  }

  test.each([
    ["", () => "sslmode=disable"],
    ["deferrable initially deferred", () => "sslmode=disable"],
    ["deferrable", verified],
  ])("a write that times out on a locked parent row is cancelled, and does not land (%s)", async (when, tls) => {
    const { address, select, lockParent } = await createChild(when);
    const unlock = await lockParent();
    const file = scratchFile(rows.map((row) => JSON.stringify(row)).join("\n"));
    const flags = ["--timeout=300ms", "--attempts=3", "--retry-min=1ms"];
    const { status, stderr } = await runIngest(file, `${address}&${tls()}`, ...flags);
    expect([status, stderr]).toEqual([1, expect.stringContaining("took more than 300 ms; stopped at")]);
    await expect.poll(backends, { timeout: 5000 }).toBe(0);
    await unlock();
    expect(await select()).toEqual([]);
  });

  test("retries on a locked table hold a connection for each worker, and write each row once", async () => {
    const { open, select, table } = await createChild();
    const { write } = await open();
    const unlock = await hold(`lock ${table}`);
    const retry = { attempts: Infinity, minDelayMs: 0, maxDelayMs: 0 };
    const batcher = createBatcher({ write, workers: 3, maxItems: 25, timeoutMs: 100, retry });
    onTestFinished(() => batcher.close({ timeoutMs: 0 }));
    const adding = Promise.all(rows.map((row) => batcher.add(row)));
    let most = 0;
    while (batcher.metrics().faults < 30) most = Math.max(most, await backends());
    await unlock();
    await adding;
    expect([most, await select()]).toEqual([3, rows]);
  });

  test("a commit that outlasts the timeout is awaited by the retry, and not repeated", async () => {
    const { open, select } = await createTable("n int");
    const { write } = await open();
    const waitFor = async (standby) => {
      await server.query(`alter system set synchronous_standby_names = '${standby}'`);
      await server.restart();
    };
    await waitFor("absent");
    const retry = { attempts: Infinity, minDelayMs: 0, maxDelayMs: 0 };
    const batcher = createBatcher({ write, maxItems: 1, timeoutMs: 300, retry });
    onTestFinished(() => batcher.close({ timeoutMs: 0 }));
    const adding = batcher.add({ n: 1 });
    await eventually(() => server.query("select 1 from pg_stat_activity where wait_event = 'SyncRep'")).not.toEqual([]);
    const { faults } = batcher.metrics();
    await eventually(() => batcher.metrics().faults).toBeGreaterThan(faults + 2);
    await server.query("alter system reset synchronous_standby_names");
    await server.query("select pg_reload_conf()");
    await adding;
    expect(await select()).toEqual([{ n: 1 }]);
  });

  test.each([
    [() => "ssl=false", { tls: false }],
    [() => "ssl=no-verify", { tls: true }],
    [() => `${verified()}&ssl=true&channel_binding=prefer`, { tls: true }],
    [() => "uselibpqcompat=true&sslmode=require", { tls: true }],
    [() => "query_timeout=4000&statement_timeout=9000", { limit: "4s" }],
    [() => "application_name=a%20b&options=-c%20statement_timeout%3D7s", { name: "a b", limit: "7s" }],
  ])("parameters reach the server (%#)", async (parameters, expected) => {
    await server.query(
      "create or replace function uses_tls() returns bool return (select ssl from pg_stat_ssl where pid = pg_backend_pid())",
    );
    const { address, select } = await createTable(`n int, tls bool default uses_tls(),
      "limit" text default current_setting('statement_timeout'), name text default current_setting('application_name')`);
    expect(await runIngest(scratchFile('{"n":1}'), `${address}&${parameters()}`)).toMatchObject({ status: 0 });
    expect(await select()).toMatchObject([expected]);
  });

  test.each(["prefer", "require", "verify-ca"])("sslmode=%s checks the certificate, with no warning", async (mode) => {
    const { address } = await createTable("n int");
    expect(await runIngest(scratchFile('{"n":1}'), `${address}&sslmode=${mode}`)).toEqual({
      status: 1,
      stderr: expect.stringMatching(/^millrace: .*self-signed certificate.*\n$/),
    });
  });

  test("a certificate that nobody vouches for is refused", async () => {
    const { open } = await createTable("n int");
    await expect(open({ url: `${server.url}?ssl=true` })).rejects.toThrow("self-signed certificate");
  });
});
