import { defineChecker, defineFault, defineView, defineWorkload, NoEffectError, repeatedly } from "weirtest";

/** @typedef {{ from: number, to: number, amount: number }} Transfer */
/** @typedef {{ balances: number[], entries: number }} Audit */

const checker = defineChecker({
  anomalies: {
    "wrong-total": { title: "Wrong total", unit: "audit", guarantee: "A transfer neither makes nor destroys money." },
  },
  check({ operations }) {
    const audit = operations.find(({ f, outcome }) => f === "audit" && outcome === "ok");
    const { balances, entries } = /** @type {Audit} */ (audit?.completed?.value ?? { balances: [], entries: 0 });
    const total = balances.reduce((sum, balance) => sum + balance, 0);
    const sentence = `The balances ${balances.join(", ")} add up to ${total}, and not to 0.`;
    return {
      findings: audit && total !== 0 ? [{ anomaly: "wrong-total", sentence, operations: [["audit", audit]] }] : [],
      // An audit that saw nothing adds up to 0 too. This row keeps it from being a pass.
      checks: [{ name: "The total", judged: entries, unit: "audited record" }],
      summary: balances,
    };
  },
});

const view = defineView({
  sections({ summary }) {
    const rows = /** @type {number[]} */ (summary).map((balance, account) => [account, balance]);
    return [{ title: "Balances", content: [{ headings: ["Account", "Balance"], rows }] }];
  },
});

// Each account is a partition, and its balance is the sum of its records.
const bank = defineWorkload({
  name: "bank",
  options: { accounts: { kind: "integer", min: 2, max: 100, default: 5, help: "accounts to move money between" } },
  checker,
  view,
  needs: () => ({ transactions: true }),
  create: ({ accounts }) => ({
    operations: repeatedly(({ random }) => {
      const from = random.below(accounts);
      const to = (from + random.between(1, accounts - 1)) % accounts;
      return { f: "transfer", value: { from, to, amount: random.between(1, 100) } };
    }),
    async start(run) {
      const topic = `${run.prefix}-bank`;
      const admin = run.openClient(run.newProcess());
      await admin.createTopic(topic, accounts).finally(() => admin.close());
      return {
        openWorker: (slot, process) => teller(run.openClient(process, { transactionalId: `${topic}-${slot}` }), topic),
        async finish() {
          await run.checkRecovery();
          const process = run.newProcess();
          await run.history.perform(process, { f: "audit" }, () => audit(run, process, topic, accounts));
        },
      };
    },
  }),
});

/** @type {(client: import("weirtest").Client, topic: string) => import("weirtest").Worker} */
const teller = (client, topic) => ({
  async invoke(operation) {
    const { from, to, amount } = /** @type {Transfer} */ (operation.value);
    try {
      await client.begin();
      await client.send({ topic, partition: from }, [String(-amount)]);
      await client.send({ topic, partition: to }, [String(amount)]);
      await client.commit();
      return { ...operation, type: "ok" };
    } catch (error) {
      // After `info` the slot gets a new client, whose first transaction aborts what this one left open.
      return { ...operation, type: "info", error: String(error) };
    }
  },
  close: () => client.close(),
});

/** @type {(run: import("weirtest").RunContext, process: number, topic: string, accounts: number) => Promise<import("weirtest").Completion>} */
async function audit({ env: { clock }, openClient, patienceMs }, process, topic, accounts) {
  const client = openClient(process);
  const value = { balances: Array(accounts).fill(0), entries: 0 };
  try {
    const partitions = value.balances.map((_, partition) => ({ topic, partition }));
    await client.assign(partitions, true);
    for (let movedAtMs = clock.monotonicMs(); (await client.unread()).length > 0; ) {
      if (clock.monotonicMs() - movedAtMs > patienceMs) throw new Error("the end of an account is out of reach");
      for (const { partition, records } of await client.poll(100)) {
        for (const record of records) value.balances[partition] += Number(record.value);
        value.entries += records.length;
        movedAtMs = clock.monotonicMs();
      }
    }
    return { f: "audit", type: "ok", value };
  } catch (error) {
    return { f: "audit", type: "fail", error: String(error) };
  } finally {
    await client.close();
  }
}

// Kills a node and starts it again at once, so that open transactions outlive it.
const bounce = defineFault({
  name: "bounce",
  create: () => ({
    lane: "process",
    draw({ random, nodes, target }) {
      const candidates = nodes.filter(({ name, role }) => [undefined, name, role].includes(target));
      if (candidates.length === 0) throw new Error(`no role or node is named ${target}`);
      const { name } = random.pick(candidates);
      return { nodes: [name], description: `bounce ${name}` };
    },
    prepare: ({ nodes }, { nodes: [node] }) => ({
      async apply() {
        if ((await nodes.state(node)) !== "running") throw new NoEffectError(`${node} was not running`);
        await nodes.kill(node);
        await nodes.restart(node);
        return `the process of ${node} ended, and a new one began`;
      },
      async heal() {},
    }),
  }),
});

export default { workloads: [bank], faults: [bounce] };
