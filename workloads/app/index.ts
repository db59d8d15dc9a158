import { UserError } from "../../src/env/errors.js";
import { repeatedly } from "../../src/harness/generators.js";
import type { Workload } from "../../src/harness/workload.js";
import type { WorkloadContext } from "../../src/parts/workload.js";
import { loadApp } from "../../src/systems/app/load.js";
import { watchLogs } from "../../src/systems/app/log-watch.js";
import { appSystem } from "../../src/systems/app/system.js";
import { drawInput } from "./inputs.js";
import { AppSession } from "./session.js";
import { shapeOf } from "./shape.js";

/** Gives the user's application inputs in its own form, and reads what it makes of them. */
export async function appWorkload(
  { app: path, abortChance }: { readonly app: string | undefined; readonly abortChance: number },
  context: WorkloadContext,
): Promise<Workload> {
  if (path === undefined) throw new UserError("the app workload needs --app FILE; weirtest init --app writes one");
  if (context.clientName !== "kafkajs") {
    throw new UserError(
      "--app writes and reads through kafkajs, since no other of weirtest's clients carries keys, headers and bytes. Leave out the client: your application brings its own",
    );
  }
  const file = await loadApp(path, context);
  const { app } = file;
  const { acks, idempotence } = context.settings;
  const transactions = app.input.some((input) => "topic" in input && input.transactions === true);
  if (transactions && !idempotence) throw new UserError(`the transactions of ${path} need --acks all and idempotence`);

  const nodes = await appSystem(file, context);
  const shape = shapeOf(app, context.command ?? "weirtest run");
  // The checker must not blame the broker for what these permit.
  const weaknesses = { ...(acks !== -1 && { acks: String(acks) }), ...(!idempotence && { idempotence }) };
  return {
    system: nodes.system,
    model: app.guarantee === "exactly-once" ? undefined : app.guarantee,
    options: { transactions, ...weaknesses, app: shape },
    operations: repeatedly(({ random }) => drawInput(app, abortChance, random)),
    async start(run) {
      watchLogs(
        run.lateNodes().map(({ name }) => name),
        context,
      );
      const session = new AppSession(run, file, shape, nodes, context.giveUp);
      await session.start();
      return session;
    },
  };
}
