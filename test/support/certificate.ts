import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { findProgram } from "./server.js";

export const OPENSSL = findProgram("openssl", "openssl");

/** A self-signed certificate for one name, such as `IP:127.0.0.1`, made by `user` in `folder`. */
export function makeCertificate(folder, name, user) {
  const [cert, key] = ["server.crt", "server.key"].map((file) => join(folder, file));
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1", "-subj", "/CN=test"];
  execFileSync(OPENSSL, [...request, "-addext", `subjectAltName=${name}`, "-out", cert, "-keyout", key], {
    ...user,
    stdio: "pipe",
  });
  return { cert, key };
}
