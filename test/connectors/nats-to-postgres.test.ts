import { expect, onTestFinished, test } from "vitest";
import { NATS_SERVER, startNats } from "../support/nats-server.js";
import { POSTGRES, POSTGRES_PASSWORD, startPostgres } from "../support/postgres-server.js";
import { eventually, range, startIngest } from "./support.js";

const PART = 25_000;

test.skipIf(!NATS_SERVER || !POSTGRES)(
  "100,000 messages arrive once, though the loader is killed and each server restarts",
  { timeout: 180_000 },
  async () => {
    const nats = await startNats();
    onTestFinished(() => nats.close());
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    await postgres.query("create table clicks (id int primary key, page text)");
    await nats.createStream("CLICKS");
    const config = { durable_name: "loader", ack_policy: "explicit", ack_wait: 2e9, max_ack_pending: 30_000 };
    await nats.manager.consumers.add("CLICKS", config);
    const count = async () => Number((await postgres.query("select count(*) from clicks"))[0].count);
    const load = () =>
      startIngest(`${nats.url}/CLICKS/loader`, `${postgres.url}?table=clicks&key=id`, "--max-wait=50ms");

    /** Publishes a part and causes a fault once some of it is stored. A lock on its last row keeps it unfinished. */
    async function midwayThrough(part, fault) {
      const ids = range(PART).map((n) => part * PART + n);
      const holding = postgres
        .query(`begin; insert into clicks values (${ids.at(-1)}); select pg_sleep(100); rollback`)
        .catch(() => {});
      const holder = "from pg_stat_activity where wait_event = 'PgSleep'";
      await eventually(() => postgres.query(`select 1 ${holder}`)).toHaveLength(1);
      await nats.publish(
        "CLICKS",
        ids.map((id) => `{"id":${id},"page":"/${id}"}`),
      );
      await eventually(count).toBeGreaterThan(ids[0]);
      await fault();
      await postgres.query(`select pg_terminate_backend(pid) ${holder}`);
      await holding;
    }

    let loader = load();
    await midwayThrough(0, async () => {
      await loader.stop("SIGKILL");
      loader = load();
    });
    // SIGQUIT skips the checkpoint, so the server comes back through crash recovery.
    await midwayThrough(1, () => postgres.restart("SIGQUIT"));
    await midwayThrough(2, () => nats.restart());
    await eventually(() => nats.manager.streams.info("CLICKS")).toMatchObject({ state: { messages: 3 * PART } });
    await midwayThrough(3, async () => {});

    const consumer = () => nats.manager.consumers.info("CLICKS", "loader");
    await eventually(consumer).toMatchObject({ num_pending: 0, num_ack_pending: 0 });
    const { status, stderr } = await loader.stop();
    const totals = "select count(*)::int as rows, min(id), max(id), bool_and(page = '/' || id) as intact from clicks";
    expect(await postgres.query(totals)).toEqual([{ rows: 4 * PART, min: 0, max: 4 * PART - 1, intact: true }]);
    expect(status).toBe(0);
    expect(stderr).toContain("cannot write to clicks");
    expect(stderr).toContain("reconnected to NATS");
    expect(stderr).not.toContain(POSTGRES_PASSWORD);
  },
);
