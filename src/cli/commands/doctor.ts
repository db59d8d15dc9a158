import type { Command } from "commander";
import { findFaketime } from "../../hosts/tools.js";
import { cacheFolder } from "../../systems/build.js";
import { goObstacle } from "../../systems/go.js";
import { javaObstacle, mavenObstacle } from "../../systems/java.js";
import { ALL_FAULTS, FAULTS } from "../parts/faults.js";
import { accessFlags, HOSTS, type HostOptions } from "../parts/hosts.js";

export function register(program: Command): void {
  const command = program
    .command("doctor")
    .description("say which hosts, faults, systems and clients work on this machine, and what to install for the rest")
    .action(async (options: HostOptions) => {
      console.log(`Node ${process.versions.node} on ${process.platform}`);
      for (const [name, { obstacle }] of Object.entries(HOSTS)) {
        const blocked = await obstacle({}, options);
        console.log(`\n--hosts ${name}: ${verdict(blocked)}`);
        for (const fault of blocked ? [] : ALL_FAULTS) {
          const { needs } = FAULTS[fault];
          console.log(`  ${fault.padEnd(10)} ${verdict(needs && (await obstacle({ [needs]: true }, options)))}`);
        }
      }
      const [java, javac, maven] = await Promise.all([javaObstacle(), javaObstacle("javac"), mavenObstacle()]);
      const skew = findFaketime() ? undefined : "libfaketime is missing; install the faketime package";
      console.log(`\n--system kafka: ${verdict(java ?? (maven && `${maven}, or give --kafka-home`))}`);
      console.log(`  clock      ${verdict(skew)}`);
      console.log(`  partition  ${verdict(await HOSTS.netns.obstacle({ partitions: true }))} (not on local hosts)`);
      const compiled = verdict(java ?? javac ?? maven);
      console.log(`\n--system kafka-streams: ${compiled}\n--system flink: ${compiled}`);
      console.log(`\n--client java: ${compiled}\n--client franz-go: ${verdict(await goObstacle())}`);
      console.log(`\nWhat is fetched or built is kept in ${cacheFolder()}`);
    });
  for (const flag of accessFlags()) command.addOption(flag);
}

function verdict(obstacle: string | undefined): string {
  return obstacle ? `no: ${obstacle}` : "works";
}
