import { fileURLToPath } from "node:url";
import { CONSUMER_SCENES } from "./consumers.js";
import { MEMBER_SCENES } from "./members.js";
import { PRODUCER_SCENES } from "./producers.js";
import { Talk } from "./talk.js";
import { TOPIC_SCENES } from "./topics.js";

/** What Kafka answered. The systems suite checks it against Kafka, and the default suite against the built-in broker. */
export const TRANSCRIPT = fileURLToPath(new URL("fixtures/kafka.txt", import.meta.url));

/** Plays every scene to a broker that leads all partitions and coordinates all ids, and gives the transcript. */
export async function converse(env, address) {
  let transcript = "";
  // One at a time: Kafka verifies concurrent writes in one batch, and picks their error codes by the first's version.
  for (const [name, play] of Object.entries({
    ...PRODUCER_SCENES,
    ...CONSUMER_SCENES,
    ...TOPIC_SCENES,
    ...MEMBER_SCENES,
  })) {
    const talk = new Talk(env, address, name);
    try {
      await talk.open();
      await play(talk);
    } finally {
      talk.close();
    }
    transcript += talk.lines.map((line) => `${name} / ${line}\n`).join("");
  }
  return transcript;
}
