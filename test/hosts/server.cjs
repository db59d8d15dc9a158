// A node for the hosts' tests. It listens at an address, and answers each connection's one request.
const fs = require("node:fs");
const net = require("node:net");

const [host, port, ...args] = process.argv.slice(2);
console.log(`out ${process.pid}`);
console.error("err");
fs.appendFileSync("starts", "+");

const requests = {
  about: () => ({ args, cwd: process.cwd(), note: process.env.NOTE, pid: process.pid, uid: process.getuid() }),
  read: (path) => fs.readFileSync(path, "utf8"),
  append({ path, text, sync }) {
    const file = fs.openSync(path, "a");
    fs.writeSync(file, text);
    if (sync) fs.fsyncSync(file);
    fs.closeSync(file);
    return true;
  },
  now: () => Date.now(),
  exit: (status) => process.exit(status),
  die: (signal) => process.kill(process.pid, signal),
  /** Whether so many bytes came from that node in so long. */
  fetch: ({ address, size, timeoutMs }) =>
    new Promise((resolve) => {
      let received = 0;
      const socket = net.connect(address);
      const timer = setTimeout(() => socket.destroy(), timeoutMs);
      socket.on("data", (bytes) => {
        received += bytes.length;
      });
      socket.on("close", () => resolve(received >= size) ?? clearTimeout(timer));
      socket.on("error", () => {}).write(JSON.stringify(["bulk", size]));
    }),
  bulk: (size) => "x".repeat(size),
  reach: (address) =>
    new Promise((resolve) => {
      const socket = net.connect(address).setTimeout(700, () => socket.destroy());
      socket.on("data", () => resolve(true)).on("close", () => resolve(false));
      socket.on("error", () => {}).write('["now"]');
    }),
};

net
  .createServer((socket) => {
    socket.on("error", () => {});
    socket.once("data", async (bytes) => {
      const [name, argument] = JSON.parse(bytes);
      socket.end(JSON.stringify(await requests[name](argument)));
    });
  })
  .listen(Number(port), host);
