import type { AppShape } from "../../checkers/pipeline/app/shape.js";
import type { Client, WholeRecord } from "../../src/clients/client.js";
import { formatAddress } from "../../src/env/env.js";
import { waitUntil } from "../../src/env/wait.js";
import type { RunContext, Worker } from "../../src/harness/workload.js";
import type { Operation } from "../../src/history/event.js";
import type { Context, EndState } from "../../src/systems/app/app.js";
import { AppError } from "../../src/systems/app/errors.js";
import type { AppFile } from "../../src/systems/app/load.js";
import type { AppSystem } from "../../src/systems/app/system.js";
import type { Send } from "../pipeline/generator.js";
import type { Occasion, Prober } from "../pipeline/prober.js";
import { type Reader, TopicReader } from "../pipeline/reader.js";
import { PipelineSession } from "../pipeline/session.js";
import { Backlog, type Entry } from "./backlog.js";
import { InputLog } from "./input-log.js";
import { type Draft, Inputs, type Prepared } from "./inputs.js";
import { checkInvariants, SpotChecks } from "./invariants.js";
import { Outputs } from "./outputs.js";
import { Probes } from "./probes.js";
import { RowReader } from "./row-reader.js";
import { Sender } from "./sender.js";
import { settle } from "./settle.js";
import { AppTopics } from "./topics.js";

/** Beyond this many unanswered inputs the workers slow down, lest a slow application never catch up. */
const MOST_WAITING = 16;
const HOLD_BACK_MS = 1000;
/** How long a spot check waits for the inputs that are on their way. */
const DRAIN_MS = 3000;
/** Rounds of probes before any fault in which the file must show that its inputs can be had. */
const FIRST_ROUNDS = 25;

/** For the user's application, whose inputs and outputs the app file makes and reads. */
export class AppSession extends PipelineSession {
  protected readonly outputs: Reader[] = [];
  protected readonly prober: Prober;
  private readonly context: Context;
  private readonly backlog: Backlog;
  private readonly inputs: Inputs;
  private readonly inputLog = new InputLog();
  private readonly prepared = new WeakMap<Operation, Prepared>();
  private readonly probes: Probes;
  private readonly sender: Sender;
  private readonly taken: Outputs;
  private readonly topics: AppTopics;
  private readonly spotChecks: SpotChecks;
  /** No worker sends until this is over. */
  private lull: Promise<void> = Promise.resolve();
  private hasSettled = false;

  constructor(
    run: RunContext,
    private readonly file: AppFile,
    shape: AppShape,
    private readonly nodes: AppSystem,
    private readonly giveUp: (error: Error) => void,
  ) {
    super(run);
    const brokers = run.entryPoints.map(({ address }) => formatAddress(address)).join(",");
    this.context = { brokers, services: nodes.directServices() };
    this.backlog = new Backlog(run.env.clock);
    this.inputs = new Inputs(file, shape, this.context);
    this.probes = new Probes(file.app, run.env.random.fork("probes"));
    this.sender = new Sender(file, this.context, this.acknowledged);
    this.taken = new Outputs(file, shape, this.ledger, this.backlog, run.env.clock);
    this.topics = new AppTopics(run, file.app);
    this.spotChecks = new SpotChecks(run, file);
    const { lanes } = this.inputs;
    this.prober = this.newProber({
      probes: (occasion, round) => this.probeRound(occasion, round),
      partitions: () => this.probes.partitions(),
      taker: lanes.every(({ at }) => at) ? "the broker" : "the source",
      nameOf: (lane) => (lanes[lane].at ? `${lanes[lane].at.topic}/${lanes[lane].at.partition}` : "the source"),
    });
  }

  async start(): Promise<void> {
    const { run, nodes, context, taken } = this;
    const { app, code } = this.file;
    await this.topics.create();
    await run.startLateNodes(nodes.serviceNames);
    await code.call("setUp", () => app.setUp?.(context));
    await run.startLateNodes(nodes.firstInstances);

    const partitions = taken.lanes.map(({ at }) => at);
    if (partitions.some(Boolean)) {
      this.outputs.push(
        new TopicReader(run, {
          role: "output",
          partitions,
          readsWhole: true,
          digest: ({ offset, whole }, lane) => taken.digest(lane, offset, whole as WholeRecord),
        }),
      );
    }
    for (const [lane, at] of partitions.entries())
      if (!at) this.outputs.push(new RowReader(run, this.file, lane, taken, context));
    this.watchers = this.outputs.map((output) => this.watch(output).catch(this.giveUp));
    await this.prober.awaitFirstOutputs();
  }

  async prepare(draft: Operation): Promise<Operation> {
    await waitUntil(this.run.env.clock, HOLD_BACK_MS, () => this.backlog.waiting < MOST_WAITING);
    await this.lull;
    return this.sendOf(draft as Draft);
  }

  override async awaitFlow(): Promise<boolean> {
    if (!(await super.awaitFlow())) return false;
    if (this.spotChecks.areDue()) this.lull = this.checkAtRest();
    await this.lull;
    return true;
  }

  openWorker(slot: number, process: number): Worker {
    const clients = new Map<boolean, Client>();
    const clientFor = (transactions: boolean): Client => {
      const client = clients.get(transactions) ?? this.openProducer(slot, process, transactions);
      clients.set(transactions, client);
      return client;
    };
    return {
      invoke: async (operation) => {
        const prepared = this.prepared.get(operation) as Prepared;
        const { input, send, record } = prepared;
        // The recorded operation may excuse an input that the file does not.
        const entry = this.backlog.add(input, send, (operation as Send)["optional?"] !== send["optional?"]);
        this.ledger.noteSend(operation as Send);
        const { at } = this.inputs.lanes[send.partition];
        if (at) this.inputLog.add(send.partition, input.id, record as WholeRecord);
        const completion = await (at ? this.sender.produce(at, prepared, clientFor) : this.sender.write(prepared));
        entry.isAcknowledged = completion.type === "ok";
        if (!at) entry.isStored = entry.isAcknowledged;
        else if (completion.type === "fail") this.inputLog.noteFailed(input.id);
        return { ...completion, ...operation };
      },
      close: async () => void (await Promise.all([...clients.values()].map((client) => client.close()))),
    };
  }

  override async finish(): Promise<void> {
    await super.finish();
    if (this.hasSettled) await checkInvariants(this.run, this.file, () => this.stateOf("isStored"));
  }

  protected openInput(): Reader {
    const partitions = this.inputs.lanes.map(({ at }) => at);
    if (!partitions.some(Boolean)) {
      const nothing = async () => undefined;
      return { poll: nothing, drain: nothing, end: async () => void (await this.step("end-input", nothing)) };
    }
    return new TopicReader(this.run, {
      role: "input",
      partitions,
      readsWhole: true,
      committed: this.acknowledged,
      digest: ({ offset, whole }, lane) => {
        const id = this.inputLog.identify(lane, offset, whole as WholeRecord);
        if (id === undefined) return undefined;
        Object.assign(this.backlog.entries.get(id) as Entry, { isStored: true, offset });
        return this.ledger.noteInput({ id });
      },
    });
  }

  protected async endInput(): Promise<boolean> {
    this.taken.endInputs();
    return true;
  }

  protected async awaitOwedOutputs(): Promise<void> {
    const { retryTimeout } = this.file.app;
    await settle(this.run, {
      backlog: this.backlog,
      retryMs: retryTimeout === undefined ? undefined : retryTimeout * 1000,
      standingOf: (owed) => this.topics.standingOf(owed, this.inputs.lanes),
    });
    this.hasSettled = true;
  }

  private async checkAtRest(): Promise<void> {
    if (!(await waitUntil(this.run.env.clock, DRAIN_MS, () => this.backlog.waiting === 0))) return;
    await this.spotChecks.take(() => this.stateOf("isAcknowledged"));
  }

  private async sendOf(draft: Draft, marks: Partial<Send> = {}): Promise<Send> {
    const prepared = await this.inputs.prepare(draft);
    this.probes.learn(prepared);
    const send = { ...prepared.send, ...marks };
    this.prepared.set(send, prepared);
    return send;
  }

  /** A consumer that starts at the end of its topic never sees the first of them, so those are owed nothing. */
  private async probeRound(occasion: Occasion, round: number): Promise<Send[]> {
    if (occasion === "start" && round === FIRST_ROUNDS) this.refuseBarrenFile();
    const marks: Partial<Send> = { "probe?": true, ...(occasion === "start" && { "optional?": true }) };
    const sends: Send[] = [];
    for (const draft of this.probes.round()) sends.push(await this.sendOf(draft, marks));
    return sends;
  }

  private refuseBarrenFile(): void {
    const [failure] = this.sender.neverWorked.values();
    if (failure) throw failure;
    if (this.probes.partitions().length === 0)
      throw new AppError(`${this.file.code.source}: expects is false for every input, so there is nothing to judge`);
  }

  /** An input that may not have happened, or that came too early, counts if it has an output. */
  private stateOf(hasHappened: "isStored" | "isAcknowledged"): EndState<unknown> {
    const counts = (entry: Entry) => entry.isCovered || (entry[hasHappened] && !entry.isEarly);
    const rows = this.outputs.flatMap((output) => (output instanceof RowReader ? output.rows : []));
    return {
      inputs: [...this.backlog.entries.values()].filter(counts).map(({ input }) => input),
      outputs: [...this.taken.records, ...rows] as EndState<unknown>["outputs"],
      context: this.context,
    };
  }
}
