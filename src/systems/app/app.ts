/** The app file, as its author sees it. docs/apps.md describes it. */

type Scalar = string | number | boolean;
type Bytes = string | Uint8Array;
type Awaitable<T> = T | Promise<T>;
type OneOrMore<T> = T | readonly T[];
type Variables = Readonly<Record<string, Scalar | undefined>>;
/** The ids of inputs. Databases often give large numbers as text. */
type Ids = readonly (number | bigint | string)[];

/** What weirtest makes up, for the file to turn into one of the application's own records. */
export interface Input {
  /** No two inputs share one. */
  readonly id: number;
  readonly key: string;
  /** From 1 to 100. */
  readonly amount: number;
}

export interface Addresses {
  /** HOST:PORT, with commas between several. */
  readonly brokers: string;
  /** By role, the first port of its first node; and each of its ports by name. */
  readonly services: Readonly<Record<string, Endpoint & { readonly ports: Readonly<Record<string, Endpoint>> }>>;
}

interface Endpoint {
  readonly host: string;
  readonly port: number;
  /** HOST:PORT. */
  readonly address: string;
}

/** One object for the whole run, so `setUp` can add to it what the other functions need. */
// biome-ignore lint/suspicious/noExplicitAny: the fields are the user's own.
export type Context = Addresses & Record<string, any>;

export interface InputRecord {
  readonly key?: Bytes | null;
  readonly value: Bytes | null;
  readonly headers?: Readonly<Record<string, OneOrMore<Bytes>>>;
}

export interface OutputRecord {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly key: Buffer | null;
  readonly value: Buffer;
  readonly headers: Readonly<Record<string, Buffer>>;
}

interface Named {
  /** What the summary calls one of them, as in "order". */
  readonly name?: string;
}

export interface TopicInput extends Named {
  readonly topic: string;
  record(input: Input, context: Context): Awaitable<InputRecord>;
  /** Sends each in a transaction, and aborts some. */
  readonly transactions?: boolean;
}

export interface WrittenInput extends Named {
  /** It happened if this returns, and may have if it throws. */
  write(input: Input, context: Context): unknown;
}

interface Output extends Named {
  /** The inputs that this very output must cover. Without it, any of the outputs will do. */
  expects?(input: Input): boolean;
}

export interface TopicOutput extends Output {
  readonly topic: OneOrMore<string>;
  covers(record: OutputRecord): Awaitable<Ids>;
}

export interface ReadOutput<Row> extends Output {
  read(context: Context): Awaitable<readonly Row[]>;
  covers(row: Row): Awaitable<Ids>;
}

export interface EndState<Row> {
  /** Those that happened. */
  readonly inputs: readonly Input[];
  /** The records and the rows of all outputs. */
  readonly outputs: readonly (OutputRecord & Row)[];
  readonly context: Context;
}

/** A role of a system file. */
interface Service {
  readonly command: OneOrMore<Scalar>;
  /** Whom it runs as when weirtest runs as root. */
  readonly user?: string;
  readonly ports?: readonly string[];
  readonly [field: string]: unknown;
}

// biome-ignore lint/suspicious/noExplicitAny: a row is whatever `read` gives.
export interface App<Row = any> {
  readonly version: 1;
  /** Runs in the file's folder, and is restarted when it ends. */
  readonly command: OneOrMore<Scalar>;
  readonly instances?: number | { readonly min: number; readonly max: number };
  /** `instance` counts from 1, and `dir` is a folder of its own that outlasts a restart. */
  readonly env?: Variables | ((where: Addresses & { readonly instance: number; readonly dir: string }) => Variables);
  /** The number of partitions, by name. */
  readonly topics?: Readonly<Record<string, number>>;
  readonly guarantee?: "at-least-once" | "exactly-once" | "at-most-once";
  readonly ordered?: boolean;
  readonly input: OneOrMore<TopicInput | WrittenInput>;
  readonly output: OneOrMore<TopicOutput | ReadOutput<Row>>;
  /** False for an input that the application drops on purpose. */
  expects?(input: Input): boolean;
  /** Each throws when it is broken. */
  readonly invariants?: Readonly<Record<string, (state: EndState<Row>) => unknown>>;
  readonly services?: Readonly<Record<string, Service>>;
  setUp?(context: Context): unknown;
  /** Seconds that a service may take to be ready. */
  readonly startTimeout?: number;
  /** Seconds that the application may take to work again after a fault. */
  readonly recoveryTimeout?: number;
  /** Seconds that it may take to come back to an input which it has passed over. */
  readonly retryTimeout?: number;
}

/** Only adds types. */
// biome-ignore lint/suspicious/noExplicitAny: a row is whatever `read` gives.
export function defineApp<Row = any>(app: App<Row>): App<Row> {
  return app;
}
