import app from "./app.mjs";

export default { ...app, command: "node commits-first.mjs" };
