// Books each deposit once, and keeps the accounts' balances. MISTAKE: its two statements share no transaction.
import { Kafka } from "kafkajs";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
pool.on("error", (error) => console.error(`lost a database connection: ${error.message}`));
const kafka = new Kafka({ clientId: "ledger", brokers: process.env.KAFKA_BROKERS.split(",") });
const consumer = kafka.consumer({ groupId: "ledger" });

const ADD_ENTRY = "INSERT INTO entries VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
const ADD_TO_BALANCE = `INSERT INTO balances VALUES ($1, $2)
  ON CONFLICT (account) DO UPDATE SET total = balances.total + excluded.total`;

async function book({ depositId, account, amount }) {
  const { rowCount } = await pool.query(ADD_ENTRY, [depositId, account, amount]);
  if (rowCount === 1) await pool.query(ADD_TO_BALANCE, [account, amount]);
}

consumer.on(consumer.events.CRASH, ({ payload }) => {
  if (!payload.restart) process.exit(1);
});
process.once("SIGTERM", async () => {
  await consumer.disconnect();
  await pool.end();
});

await consumer.connect();
await consumer.subscribe({ topic: "deposits", fromBeginning: true });
await consumer.run({ eachMessage: ({ message }) => book(JSON.parse(message.value)) });
