// A service that keeps the lines which are posted to it.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

let lines = "";
createServer(async (request, response) => {
  const line = await text(request);
  if (request.method === "POST") lines += `${line}\n`;
  response.end(request.method === "POST" ? "" : lines);
}).listen(Number(process.argv[2]), "127.0.0.1");
