import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The built package runs as Node loads it, so that its workers and kernel are the real ones.
    server: { deps: { external: [/\/dist\//] } },
  },
});
