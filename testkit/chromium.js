import { chromium } from "playwright-core";
import { findTool } from "../dist/src/hosts/tools.js";

/** The system's Chromium, kept from reaching for the network by itself. */
export function launchChromium() {
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  return chromium.launch({ executablePath: findTool("chromium"), args: [...quiet, "--disable-gpu"] });
}
