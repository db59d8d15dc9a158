import { ignore } from "../../env/wait.js";
import { Workspace } from "../workspace.js";
import { UNDO, undoAll } from "./undo.js";

// Nobody is left to tell. What cannot be undone stays in the ledger, and `weirtest clean` says why.
await undoAll(new Workspace(process.argv[2]), UNDO, ignore);
