import { invalidOption } from "./errors.js";

const OTHER_COMPRESSION =
  /\.(7z|bgz|br|bz2?|gzip|lz4?|lzma|lzo|rar|snappy|sz|tar|tar\.gz|tbz2?|tgz|txz|xz|z|zip|zstd?)$/i;

export function isGzipName(path: string): boolean {
  return /\.gz$/i.test(path);
}

/** Plain text under such a name would pass for a damaged archive. */
export function checkCompression(path: string): void {
  const [extension] = OTHER_COMPRESSION.exec(path) ?? [];
  if (extension) throw invalidOption(`cannot write ${path}: millrace compresses to .gz, and not to ${extension}`);
}
