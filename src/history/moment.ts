/** What the completion of a fault's start says of the application's instance that it hit, in `moment` and `trail`. */

export type Moment = {
  readonly node: string;
  /** Before the broker got the request, or after it was applied. */
  readonly when: "before" | "after";
  /** An API, or a service's role. */
  readonly what: string;
};

/** One of the instance's last requests. A trail has the oldest first, and ends with the one that was hit. */
export type TrailEntry = {
  /** An API, or a service's role. */
  readonly api: string;
  /** A few words on the request, such as "orders/2 at 57". It may be empty. */
  readonly text: string;
  /** The same on its reply, such as "ok". Null if none had come. */
  readonly reply: string | null;
  /** On the history's clock. */
  readonly atMs: number;
};
