import app, { python } from "./app.mjs";

export default { ...app, command: [python, "offset_outside.py"] };
