import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "default",
          include: ["test/**/*.test.js"],
          exclude: ["test/systems/**"],
          testTimeout: 120_000,
          maxWorkers: "100%",
        },
      },
      {
        test: {
          name: "systems",
          include: ["test/systems/**/*.test.js"],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          // Each file starts whole clusters, and two at once starve each other on a small machine.
          fileParallelism: false,
        },
      },
    ],
  },
});
