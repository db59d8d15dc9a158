import app from "./app.mjs";

export default { ...app, command: "node marks-first.mjs" };
