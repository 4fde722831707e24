import { readFileSync } from "node:fs";
import { openPostgresSink } from "millrace/postgres";
import pg from "pg";
import { describe, expect, test } from "vitest";
import { POSTGRES, POSTGRES_PASSWORD } from "../support/postgres-server.js";
import { scratchFile } from "../support/scratch.js";
import { load, sharedPostgres } from "./postgres-support.js";
import { closing, eventually, range, runIngest } from "./support.js";

describe.skipIf(!POSTGRES)("the PostgreSQL sink", () => {
  const { server, createTable, hold } = sharedPostgres();

  test("values reach columns of every kind unchanged", async () => {
    const { open, select } = await createTable(
      "s text, b boolean, f float8, at timestamptz, doc jsonb, word json, tags text[], grid int[][], docs jsonb[], no text",
    );
    const row = {
      s: 'tab\t line\r\n\\.\n \\N "quote" 💧',
      b: false,
      f: -1.5e-7,
      at: new Date("2026-03-01T08:00:00Z"),
      doc: { a: ["\n\\", null] },
      word: "just text",
      tags: ["a,b", 'c"\\', null, "NULL"],
      grid: [
        [1, 2],
        [3, 4],
      ],
      docs: [{ a: 1 }, "b"],
      no: null,
    };
    await (await open()).write([row]);
    expect(await select()).toEqual([row]);
  });

  test("long numbers keep every digit", async () => {
    const { address, select, open } = await createTable("id bigint, n numeric, doc jsonb, list numeric[]");
    const long = "0.1234567890123456789012345678";
    const file = scratchFile(`{"id": 9007199254740993,"n":${long},"doc":{"a":[-${long}]},"list":[1e-400,${long}]}\n`);
    expect((await runIngest(file, address)).status).toBe(0);
    await (await open()).write([{ id: 9007199254740995n }]);
    expect(await select("id, n, doc::text, list[1] > 0 as tiny, list[2] as last")).toMatchObject([
      { id: "9007199254740993", n: long, doc: `{"a": [-${long}]}`, tiny: true, last: long },
      { id: "9007199254740995" },
    ]);
  });

  test("bytes, and numbers that JSON lacks, are stored as given", async () => {
    await server.query("create domain blob as bytea; create domain image as blob");
    const { open, select } = await createTable(
      "b bytea, i image, bs bytea[], f float8, n numeric, fs float4[], s text",
    );
    const bytes = Buffer.from([0, 92, 255]);
    const row = { b: bytes, i: bytes, bs: [bytes, null], f: -Infinity, n: NaN, fs: [NaN, Infinity] };
    const reasons = await load(await open(), [{ ...row, i: new Uint8Array(bytes) }, { s: bytes }]);
    expect(await select()).toEqual([{ ...row, n: "NaN", s: null }]);
    expect(reasons).toEqual(['"s" holds bytes, and its column is not a bytea']);
  });

  test("a number keeps its spelling, and 1.0 is still an integer", async () => {
    const { address, select } = await createTable(
      "i int, ints int[], n numeric, s text, ss text[], doc json, f float8",
    );
    const file = scratchFile(
      '{"i":1.0,"ints":[1e3],"n":1.50,"s":1.50,"ss":[1E3,0.0000001,-0,10.05,"1.0"],"doc":[2.0],"f":-0.0}\n',
    );
    expect((await runIngest(file, address)).status).toBe(0);
    expect(await select("i, ints, n, s, ss, doc::text, f")).toEqual([
      { i: 1, ints: [1000], n: "1.50", s: "1.50", ss: ["1E3", "0.0000001", "-0", "10.05", "1.0"], doc: "[2.0]", f: -0 },
    ]);
  });

  test("a long whole number with a point is still an integer", async () => {
    const { address, select } = await createTable("n bigint");
    expect((await runIngest(scratchFile('{"n":9007199254740993.0}'), address)).status).toBe(0);
    expect(await select()).toEqual([{ n: "9007199254740993" }]);
  });

  test("an ArrayBuffer and a DataView are bytes", async () => {
    const { open, select } = await createTable("whole bytea, part bytea");
    const { buffer } = Uint8Array.of(1, 2, 3);
    await (await open()).write([{ whole: buffer, part: new DataView(buffer, 1, 1) }]);
    expect(await select()).toEqual([{ whole: Buffer.of(1, 2, 3), part: Buffer.of(2) }]);
  });

  test("rows that lack different columns keep their order, and the first duplicate is kept", async () => {
    const { address, select } = await createTable(
      "at serial, id int primary key, a text default 'a', b text default 'b'",
    );
    const rows = [{ id: 1, a: "x" }, { id: 2, b: "first" }, { id: 3 }, { id: 2, a: "second" }, { id: 4, a: "x" }];
    const file = scratchFile(rows.map((row) => JSON.stringify(row)).join("\n"));
    expect((await runIngest(file, `${address}&key=id`, "--workers=1")).status).toBe(0);
    expect((await select()).map(({ id, a, b }) => `${id} ${a} ${b}`)).toEqual(["1 x b", "2 a first", "3 a b", "4 x b"]);
  });

  test("such rows keep their order and values in a batch of any size", async () => {
    const { open, select } = await createTable(
      "at int generated always as identity, n int, s text default '-', wait interval hour, no text",
    );
    const text = "it's\t\\N\n$1\\";
    const rows = range(20_000).map((n) => ({ n, wait: n % 3 ? 2 : "2 hours", ...(n % 2 && { s: text }) }));
    await (await open()).write(rows);
    const stored = range(20_000).map((n) => ({ at: n + 1, n, s: n % 2 ? text : "-", wait: "02:00:00", no: null }));
    expect(await select("at, n, s, wait::text, no")).toEqual(stored);
  });

  test("such rows have their intervals read by the column's fields, in arrays and domains too", async () => {
    await server.query("create domain hours as interval hour");
    const { open, select } = await createTable(
      "n int, list interval hour[], own hours, lap interval minute to second, s text default '-'",
    );
    await (await open()).write([
      { n: 1, list: [2], own: 2, lap: "1 day 1:30" },
      { n: 2, s: "x" },
    ]);
    expect(await select("n, list::text, own::text, lap::text")).toEqual([
      { n: 1, list: "{02:00:00}", own: "02:00:00", lap: "1 day 00:01:30" },
      { n: 2, list: null, own: null, lap: null },
    ]);
  });

  test("a table's rules do not apply to such rows either", async () => {
    const { open, select, table } = await createTable("at serial, n int, s text default '-'");
    await server.query(`create rule skip as on insert to ${table} do instead nothing`);
    await (await open()).write([{ n: 1 }, { n: 2, s: "x" }, { n: 3 }]);
    expect((await select()).map(({ n }) => n)).toEqual([1, 2, 3]);
  });

  test.each([
    ["tsvector", "a b", "'open"],
    ["ltree", "a.b", "a..b"],
    ["hstore", "a=>1", "a=>"],
    ["regclass", "pg_class", "absent"],
  ])("a value that %s refuses makes only its row invalid", async (type, good, bad) => {
    await server.query("create extension if not exists ltree; create extension if not exists hstore");
    const { open, select } = await createTable(`n int, v ${type}, s text default ''`);
    const sink = await open();
    expect(
      await load(sink, [
        { n: 1, v: good },
        { n: 2, v: bad },
        { n: 3, v: good, s: "x" },
      ]),
    ).toHaveLength(1);
    expect(await select("n")).toEqual([{ n: 1 }, { n: 3 }]);
  });

  test.each([
    ["an exhausted sequence", "id int generated always as identity (maxvalue 2)", "select"],
    ["a default past its column's range", "id int default nextval('wide')", "create sequence wide start 2147483647"],
  ])("%s is no row's fault", async (_, column, preparation) => {
    await server.query(preparation);
    const { address, select } = await createTable(`n int, ${column}`);
    const deadLetters = scratchFile("");
    const file = scratchFile('{"n":1}\n{"n":2}\n{"n":3}\n');
    const { status, stderr } = await runIngest(file, address, "--attempts=2", "--dead-letter", deadLetters);
    expect([status, await select(), readFileSync(deadLetters, "utf8")]).toEqual([1, [], ""]);
    expect(stderr).toContain("trying again");
  });

  test.each(["", "partition by hash (id)"])("a sequence behind its table is no row's fault (%s)", async (parted) => {
    const table = parted ? "parted" : "plain";
    await server.query(`create table ${table} (id serial primary key, n int) ${parted}`);
    if (parted) await server.query("create table part partition of parted for values with (modulus 1, remainder 0)");
    await server.query(`insert into ${table} values (1), (2)`);
    const sink = await closing(openPostgresSink({ url: server.url, table }));
    await expect(sink.write([{ n: 1 }])).rejects.toMatchObject({ code: "WRITE_FAILED" });
    expect(await load(sink, [{ id: 2, n: 1 }])).toEqual([expect.stringContaining("duplicate key")]);
  });

  test("a duplicate that a trigger writes to another table is its row's fault", async () => {
    const { open, select, table } = await createTable("id serial primary key, n int");
    await server.query(`
      create table seen (id int primary key);
      create function see() returns trigger language plpgsql as $$ begin insert into seen values (new.n); return new; end $$;
      create trigger see before insert on ${table} for each row execute function see()`);
    expect(await load(await open(), [{ n: 1 }, { n: 1 }, { n: 2 }])).toHaveLength(1);
    expect(await select("n")).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test("a key whose constraint is deferrable is refused on opening", async () => {
    const { open } = await createTable("a int primary key, b int, unique (b, a) deferrable");
    await expect(open({ key: ["b", "a"] })).rejects.toMatchObject({
      code: "INVALID_OPTION",
      message: expect.stringContaining("deferrable"),
    });
    await expect(open({ key: "a" })).resolves.toBeDefined();
  });

  test("a trigger that refuses every statement is no row's fault", async () => {
    const { open, table } = await createTable("n int");
    const sink = await open();
    await server.query(`
      create function closed() returns trigger language plpgsql as $$ begin raise 'closed for the night'; end $$;
      create trigger closed before insert on ${table} execute function closed()`);
    await expect(sink.write([{ n: 1 }])).rejects.toMatchObject({ code: "WRITE_FAILED" });
  });

  test("a missing field takes its column's default, and null stays null", async () => {
    const { open, select } = await createTable(
      "n int, id int generated always as identity, kind text default 'plain', twice int generated always as (n * 2) stored",
    );
    await (await open()).write([{ n: 1 }, { n: 2, kind: "rare" }, { n: 3, kind: null }]);
    expect(await select()).toEqual([
      { n: 1, id: 1, kind: "plain", twice: 2 },
      { n: 2, id: 2, kind: "rare", twice: 4 },
      { n: 3, id: 3, kind: null, twice: 6 },
    ]);
  });

  test("bad rows are found, and the good ones stored once", async () => {
    const { open, select } = await createTable("n int not null check (n < 100), s text default ''");
    const bad = [{ n: 3, other: 1 }, [1], { n: 4, s: "\0" }, { n: 5, s: "\ud800" }, { n: "x" }, { s: "" }, { n: 100 }];
    const reasons = await load(await open(), [{ n: 1 }, ...bad, { n: 2, s: "b" }]);
    expect(await select("n")).toEqual([{ n: 1 }, { n: 2 }]);
    expect(reasons).toHaveLength(bad.length);
    for (const words of ['field "other"', "not a JSON object", "NUL", "invalid input syntax", "not-null", "check"]) {
      expect(reasons.join()).toContain(words);
    }
  });

  test("a bad row at the head of a large batch", async () => {
    const { open, select } = await createTable("n int, s text");
    const rows = range(16).map((n) => ({ n: n || "x", s: "y".repeat(1_000_000) }));
    expect(await load(await open(), rows)).toHaveLength(1);
    expect(await select("count(*)")).toEqual([{ count: "15" }]);
  });

  test("a key makes redelivery harmless", async () => {
    const { open, select } = await createTable("a int, b text, note text default '-', unique (a, b)");
    const sink = await open({ key: ["a", "b"] });
    await sink.write([{ a: 1, b: "x", note: "first" }]);
    await sink.write([
      { a: 1, b: "x", note: "second" },
      { a: 2, b: "x" },
      { a: 2, b: "x" },
    ]);
    await sink.write([{ a: 3, b: "x" }]);
    expect(await load(sink, [{ a: 4 }, { a: 3, b: "x" }])).toEqual(['the key field "b" is missing']);
    expect(await select("a, note")).toEqual([
      { a: 1, note: "first" },
      { a: 2, note: "-" },
      { a: 3, note: "-" },
    ]);
  });

  test("names and values never become SQL", async () => {
    const odd = `a"; drop table x; --`;
    await server.query(
      `create schema "My App"; create table "My App"."it's" (${pg.escapeIdentifier(odd)} text unique)`,
    );
    const sink = await closing(openPostgresSink({ url: server.url, table: `"My App"."it's"`, key: odd }));
    const row = { [odd]: "'); drop table x; --" };
    expect(await load(sink, [row, row, { "x) from stdin; --": 1 }])).toHaveLength(1);
    expect(await server.query(`select * from "My App"."it's"`)).toEqual([row]);
  });

  test("a column added meanwhile is used; ignoreUnknown drops the rest", async () => {
    const { open, select, table } = await createTable("n int");
    const sink = await open({ ignoreUnknown: true });
    await sink.write([{ n: 1, late: "lost" }]);
    await server.query(`alter table ${table} add late text`);
    await sink.write([{ n: 2, late: "kept", other: 1 }]);
    expect(await select()).toEqual([
      { n: 1, late: null },
      { n: 2, late: "kept" },
    ]);
  });

  test("ignoreUnknown keeps the field of a column that was just renamed", async () => {
    const { open, select, table } = await createTable("n int, old text default '-'");
    const sink = await open({ ignoreUnknown: true });
    await server.query(`alter table ${table} rename old to fresh`);
    await sink.write([{ n: 1, fresh: "kept" }]);
    expect(await select()).toEqual([{ n: 1, fresh: "kept" }]);
  });

  test("an aborted write lets go of a connection that is blocked", async () => {
    const { open, select, table } = await createTable("n int");
    const sink = await open();
    const unlock = await hold(`lock ${table}`);
    const controller = new AbortController();
    const writing = sink.write([{ n: 1 }], { signal: controller.signal });
    await eventually(() => server.query("select 1 from pg_locks where not granted")).toHaveLength(1);
    controller.abort();
    await expect(writing).rejects.toMatchObject({ code: "ABORTED" });
    await unlock();
    await sink.write([{ n: 2 }]);
    expect(await select()).toEqual([{ n: 2 }]);
  });

  test("a wrong set-up is refused at once", async () => {
    const { open } = await createTable("n int");
    await expect(open({ table: "absent" })).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(open({ key: "absent" })).rejects.toMatchObject({ code: "UNKNOWN_COLUMN" });
    await expect(open({ key: "n" })).rejects.toThrow("needs a unique index");
  });

  test("a dry run meets the server's refusals and keeps nothing", async () => {
    const { address, select } = await createTable("n int");
    const { status, stderr } = await runIngest(scratchFile('{"n":1}\n{"n":"x"}\n'), address, "--dry-run");
    expect(stderr).toContain('line 2: invalid input syntax for type integer: "x"');
    expect([status, await select()]).toEqual([1, []]);
  });

  test("a file stops at a write that keeps failing, and says where", async () => {
    const { address, select, table } = await createTable("n int");
    await server.query(`
      create function fail() returns trigger language plpgsql as $$ begin raise 'full' using errcode = '53100'; end $$;
      create trigger fail before insert on ${table} for each row when (new.n = 3) execute function fail()`);
    const file = scratchFile(
      range(9)
        .map((n) => `{"n":${n + 1}}\n`)
        .join(""),
    );
    const { status, stderr } = await runIngest(file, address, "--max-items=2", "--workers=1", "--attempts=2");
    expect(stderr).toContain(`full; stopped at ${file}, line 3`);
    expect([status, await select()]).toEqual([1, [{ n: 1 }, { n: 2 }]]);
  });

  test("a password is never shown", async () => {
    const address = `${server.url.replace(POSTGRES_PASSWORD, "hunter2")}?table=t0`;
    const { status, stderr } = await runIngest(scratchFile(""), address);
    expect(status).toBe(1);
    expect(stderr).toMatch(/loader:\*\*\*@.*authentication failed/);
    expect(stderr).not.toContain("hunter2");
  });
});
