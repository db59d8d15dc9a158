import type { Lane } from "../../checkers/pipeline/app/shape.js";
import { type AppCalls, type Client, nameOf, type Partition } from "../../src/clients/client.js";
import { UserError } from "../../src/env/errors.js";
import { failureText } from "../../src/harness/failures.js";
import { persist } from "../../src/harness/recovery.js";
import type { RunContext } from "../../src/harness/workload.js";
import { type AppDefinition, topicsOf } from "../../src/systems/app/schema.js";
import type { Entry } from "./backlog.js";
import type { Standing } from "./settle.js";

/** The application's own topics: it makes them, and asks how far they have been consumed. */
export class AppTopics {
  private before: readonly string[] = [];

  constructor(
    private readonly run: RunContext,
    private readonly app: AppDefinition,
  ) {}

  async create(): Promise<void> {
    const { topics } = this.app;
    this.before = await this.insist("list the topics", (client) => callsOf(client).listTopics());
    const taken = Object.keys(topics).filter((topic) => this.before.includes(topic));
    if (taken.length > 0) {
      throw new UserError(
        `the cluster already has ${taken.join(", ")}, and weirtest writes only to topics that it has made. Give the application other names for this run, or delete those topics if an earlier run left them`,
      );
    }
    await this.insist("create the application's topics", async (client) => {
      for (const [topic, partitions] of Object.entries(topics)) await client.createTopic(topic, partitions);
    });
  }

  async standingOf(owed: readonly Entry[], lanes: readonly Lane[]): Promise<Standing> {
    const partitions = lanes.flatMap(({ at }) => at ?? []);
    if (partitions.length === 0) return "unknown";
    const client = this.run.openClient(this.run.newProcess());
    try {
      const committed = await callsOf(client).offsetsOfGroups(partitions);
      const standings = owed.map(({ lane, offset = 0 }): Standing => {
        const { at } = lanes[lane];
        const offsets = committed.filter((each) => at && nameOf(each) === nameOf(at as Partition));
        if (offsets.length === 0) return "unknown";
        return offsets.some((each) => each.offset <= offset) ? "held" : "consumed";
      });
      if (standings.includes("held")) return "held";
      return standings.includes("unknown") || (await this.mayPark(client)) ? "unknown" : "consumed";
    } catch (error) {
      // An open transaction keeps a group's offsets from being read, and that transaction may hold the outputs.
      failureText(error);
      return "held";
    } finally {
      await client.close();
    }
  }

  /** Whether an input that has been consumed may be waiting elsewhere: in a topic for retries, or in a database. */
  private async mayPark(client: Client): Promise<boolean> {
    const { input, output, services } = this.app;
    if (Object.keys(services).length > 0 && output.some((end) => "topic" in end)) return true;
    const known = [...this.before, ...[...input, ...output].flatMap(topicsOf)];
    const isOther = (topic: string) =>
      !known.includes(topic) && !topic.startsWith("__") && !topic.startsWith(this.run.prefix);
    return (await callsOf(client).listTopics()).some(isOther);
  }

  private async insist<T>(what: string, work: (client: Client) => Promise<T>): Promise<T> {
    const outcome = await persist(this.run, () => this.run.openClient(this.run.newProcess()), work);
    if ("error" in outcome) throw new UserError(`cannot ${what}: ${outcome.error}`);
    return outcome.result;
  }
}

/** The workload has refused any client that lacks them. */
export function callsOf({ app }: Client): AppCalls {
  return app as AppCalls;
}
