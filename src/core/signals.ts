/** Each asks a command to stop what it started, and to save what it has. */
export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
