import { chmod, mkdir, realpath, rename, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { invalidOption, throwIfAborted } from "../common/errors.js";
import { ioError } from "../common/io-error.js";
import { syncFolder } from "../common/sync-folder.js";
import { temporary, uniqueName } from "../common/temporary.js";
import { createFolder, listFolder } from "../rocksdb/files.js";
import { type FamilyView, readPages } from "../rocksdb/pages.js";
import { familyOf } from "./catalog.js";
import { openStoreWritable } from "./folder.js";

const READ_AHEAD = { bytes: 4 * 2 ** 20, entries: 256 };
const OWNER_ONLY = 0o700;

/**
 * Writes a snapshot's entries to a new store under a hidden name, and then renames it. Copying entries, and not files,
 * verifies their checksums, and works beside a writer in any process.
 */
export async function backUp(view: FamilyView, path: string, signal: AbortSignal | undefined): Promise<void> {
  throwIfAborted(signal);
  if ((await listFolder(path)).length > 0) throw invalidOption(`cannot back up to ${path}: the folder is not empty`);
  const existing = await realpath(path).catch(() => undefined);
  const target = existing ?? resolve(path);
  await createFolder(dirname(target));
  const draft = join(dirname(target), `.${basename(target)}.${uniqueName()}.tmp`);
  const removeDraft = temporary(draft);
  try {
    await mkdir(draft, OWNER_ONLY);
    await copyEntries(view, draft, signal);
    // Nobody may read the copy who could not read the store, or the empty folder that it replaces.
    const [copy, ...models] = await Promise.all(
      [draft, view.binding.folder, existing ?? []].flat().map((at) => stat(at)),
    );
    const modes = models.map(({ mode, gid }) => (gid === copy.gid ? mode : mode & ~0o070));
    await chmod(draft, OWNER_ONLY | modes.reduce((all, mode) => all & mode, 0o777));
    throwIfAborted(signal);
    // Windows cannot rename a folder over an empty one.
    if (existing && process.platform === "win32") await rmdir(existing);
    await rename(draft, target);
    await syncFolder(dirname(target));
  } catch (cause) {
    throw ioError("back up to", path, cause);
  } finally {
    removeDraft();
  }
}

async function copyEntries(view: FamilyView, path: string, signal: AbortSignal | undefined): Promise<void> {
  const copy = await openStoreWritable(path, true, { salvage: false, signal });
  try {
    const { binding } = copy;
    const family = familyOf(binding);
    for await (const page of readPages(view, {}, READ_AHEAD)) {
      throwIfAborted(signal);
      await binding.write(page.map(({ key, value }) => binding.put(family, key, value)));
    }
    await copy.finish();
  } finally {
    await copy.close();
  }
}
