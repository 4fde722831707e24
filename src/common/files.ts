// Loading node:fs/promises, and the streams that it brings, would cost a small job a tenth of its time.
import fs from "node:fs";
import { promisify } from "node:util";

export const access = promisify(fs.access);
export const appendFile = promisify(fs.appendFile);
export const close = promisify(fs.close);
export const fchmod = promisify(fs.fchmod);
export const fsync = promisify(fs.fsync);
export const ftruncate = promisify(fs.ftruncate);
export const open = promisify(fs.open);
export const readlink = promisify(fs.readlink);
export const realpath = promisify(fs.realpath.native);
export const rename = promisify(fs.rename);
export const rm = promisify(fs.rm);
export const stat = promisify(fs.stat);
