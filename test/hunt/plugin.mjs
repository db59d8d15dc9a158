// Its parts are only drawn, and never run.
const fault = () => ({ lane: "own", draw: () => ({ nodes: [], description: "nothing" }), prepare() {} });

export default {
  faults: [
    { name: "hiccup", huntWeight: 10, create: fault },
    { name: "wipe", create: fault },
  ],
  clients: [
    {
      name: "plain",
      simulable: true,
      options: { linger: { kind: "integer", min: 0, max: 10, help: "how long a send waits" } },
      variations: { linger: [0, 5] },
      defaults: { transactions: false },
      create: () => () => ({}),
    },
  ],
};
