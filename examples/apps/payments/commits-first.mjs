// Charges each order, and publishes the payment. MISTAKE: it commits the offset before it does the work.
import { Kafka, Partitioners } from "kafkajs";

const kafka = new Kafka({ clientId: "payments", brokers: process.env.KAFKA_BROKERS.split(",") });
const consumer = kafka.consumer({ groupId: "payments" });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });

async function charge(message) {
  const { orderId, amount } = JSON.parse(message.value);
  const payment = JSON.stringify({ orderId, cents: amount * 100 });
  await producer.send({ topic: "payments", messages: [{ key: message.key, value: payment }] });
}

consumer.on(consumer.events.CRASH, ({ payload }) => {
  if (!payload.restart) process.exit(1);
});
process.once("SIGTERM", async () => {
  await consumer.disconnect();
  await producer.disconnect();
});

await producer.connect();
await consumer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
await consumer.run({
  autoCommit: false,
  async eachMessage({ topic, partition, message }) {
    await consumer.commitOffsets([{ topic, partition, offset: String(Number(message.offset) + 1) }]);
    await charge(message);
  },
});
