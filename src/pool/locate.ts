import { pathToFileURL } from "node:url";
import { invalidOption } from "../common/errors.js";

/** Reads a URL or a path as a URL. */
export function toUrl(location: URL | string, option: string): URL {
  if (location instanceof URL) return location;
  if (typeof location !== "string" || location === "") throw invalidOption(`${option} takes a module's URL or path`);
  // One letter before a colon is a Windows drive.
  return /^[a-z][a-z\d+.-]+:/i.test(location) ? new URL(location) : pathToFileURL(location);
}

export function locateWorker(workerUrl: URL | string | undefined): URL {
  if (workerUrl !== undefined) return toUrl(workerUrl, "workerUrl");
  if (!import.meta.url) throw invalidOption("in a CommonJS bundle, leave millrace external or set workerUrl");
  return new URL("./worker.js", import.meta.url);
}
