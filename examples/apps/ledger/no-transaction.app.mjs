import app from "./app.mjs";

export default { ...app, command: "node no-transaction.mjs" };
