import { test } from "vitest";
import { EXPECTED, tryCommand } from "../readme.js";

test.for(Object.keys(EXPECTED).filter((command) => EXPECTED[command].tools))("%s", tryCommand);
