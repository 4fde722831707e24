import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { makeCertificate } from "./certificate.js";
import { findProgram, HOST, startServer } from "./server.js";

const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];

export const POSTGRES = findProgram(
  "postgres",
  "postgresql",
  versions.map((version) => join(DEBIAN, version, "bin")),
);
export const POSTGRES_PASSWORD = "sluice-gate";

/** PostgreSQL will not run as root. */
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined;
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "nobody"])));
  return { uid, gid };
}

/**
 * A new cluster. `query` resolves to the rows of a statement, on a connection of its own.
 * With `tls` it offers TLS, by the certificate `data/server.crt` in its folder.
 */
export async function startPostgres({ fsync = false, tls = false } = {}) {
  const user = unprivilegedUser();
  const urlOf = (port) => `postgres://loader:${POSTGRES_PASSWORD}@${HOST}:${port}/postgres`;

  async function queryAt(port, sql, values) {
    const client = new pg.Client(urlOf(port)).on("error", () => {});
    await client.connect();
    return (await client.query(sql, values).finally(() => client.end())).rows;
  }

  const server = await startServer({
    program: POSTGRES,
    user,
    prepare({ folder }) {
      writeFileSync(join(folder, "password"), POSTGRES_PASSWORD);
      const options = ["-D", "data", "-U", "loader", "-A", "password", "--pwfile=password", "-E", "UTF8"];
      const initdb = join(dirname(realpathSync(POSTGRES)), "initdb");
      execFileSync(initdb, [...options, "--no-locale", "--no-sync"], { ...user, cwd: folder, stdio: "pipe" });
      if (tls) makeCertificate(join(folder, "data"), `IP:${HOST}`, user);
    },
    args: ({ port }) => [
      "-D",
      "data",
      "-h",
      HOST,
      "-p",
      `${port}`,
      "-k",
      "",
      "-c",
      `fsync=${fsync}`,
      "-c",
      `ssl=${tls}`,
    ],
    probe: ({ port }) => queryAt(port, "select"),
    stopSignal: "SIGINT",
  });
  return { ...server, url: urlOf(server.port), query: (sql, values) => queryAt(server.port, sql, values) };
}
