import type { Command } from "commander";
import { ALL_FAULTS, FAULTS } from "../parts/faults.js";
import { HOSTS } from "../parts/hosts.js";

export function register(program: Command): void {
  program
    .command("doctor")
    .description("say which hosts and faults work on this machine, and what to install for the rest")
    .action(async () => {
      console.log(`Node ${process.versions.node} on ${process.platform}`);
      for (const [name, { obstacle }] of Object.entries(HOSTS)) {
        const blocked = await obstacle({});
        console.log(`\n--hosts ${name}: ${verdict(blocked)}`);
        for (const fault of blocked ? [] : ALL_FAULTS) {
          const { needs } = FAULTS[fault];
          console.log(`  ${fault.padEnd(10)} ${verdict(needs && (await obstacle({ [needs]: true })))}`);
        }
      }
    });
}

function verdict(obstacle: string | undefined): string {
  return obstacle ? `no: ${obstacle}` : "works";
}
