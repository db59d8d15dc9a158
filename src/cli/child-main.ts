/** The command line, for a run that another process started. If that process dies, the run stops as if interrupted. */

process.once("disconnect", () => process.kill(process.pid, "SIGTERM"));
process.channel?.unref();
await import("./main.js");

export {};
