import app from "./app.mjs";

export default { ...app, command: "node swallows-errors.mjs" };
