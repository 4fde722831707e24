import type { Plugin } from "esbuild";

/** Importing one of these loads dozens of Node's modules, at start-up and again on every thread, that few jobs use. */
const SLOW_TO_IMPORT =
  /^node:(child_process|crypto|fs|fs\/promises|net|os|perf_hooks|stream|timers\/promises|util|worker_threads|zlib)$/;

/** Makes a bundle load each of them when one of its members is first used. */
export const lazyBuiltIns: Plugin = {
  name: "lazy-built-ins",
  setup(build) {
    build.onResolve({ filter: SLOW_TO_IMPORT }, ({ path, kind }) =>
      kind === "dynamic-import" ? undefined : { path, namespace: "lazy", sideEffects: false },
    );
    // esbuild copies a CommonJS module's own members at once, but keeps its prototype.
    build.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `let loaded;
        const get = (_, name) => name !== "__esModule" && (loaded ??= process.getBuiltinModule("${path}"))[name];
        module.exports = Object.create(new Proxy({}, { get }));`,
    }));
  },
};
