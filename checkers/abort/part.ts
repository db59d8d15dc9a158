import type { CheckerPart } from "../checker.js";
import { QUEUE_CHECKER } from "../queue/part.js";
import { abortChecker } from "./checker.js";

export const ABORT_CHECKER: CheckerPart = { ...QUEUE_CHECKER, create: abortChecker };
