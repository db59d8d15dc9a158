import { defineConfig } from "vitest/config";

// Each run starts a cluster, and clusters that share a small machine starve each other.
export default defineConfig({ test: { fileParallelism: false } });
