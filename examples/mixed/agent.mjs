// The same agent for Node, without the credit. Its fetch ignores proxies, and it imports no package.
import { spawn } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const SERVER = ["python", fileURLToPath(new URL("ticket_server.py", import.meta.url)), "runs/notes.txt"];
const tries = process.argv.includes("--careful") ? 1 : 2;

async function shop(path, body) {
  const answer = await fetch((process.env.SHOP_URL ?? "https://localhost:8443") + path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${process.env.SHOP_TOKEN}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  });
  if (!answer.ok) throw new Error(`the shop answered ${answer.status}`);
  return answer.json();
}

async function addNote(order_id, text) {
  const server = spawn("tooltape", ["mcp", "--", ...SERVER], { stdio: ["pipe", "pipe", "inherit"], timeout: 15_000 });
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const ask = async (id, method, params) => {
    send({ id, method, params });
    const { result } = JSON.parse((await lines.next()).value);
    if (!result || result.isError) throw new Error(`${method} failed`);
  };
  try {
    await ask(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "agent", version: "1" } });
    send({ method: "notifications/initialized" });
    await ask(2, "tools/list", {});
    await ask(3, "tools/call", { name: "add_note", arguments: { order_id, text } });
  } finally {
    server.stdin.end();
  }
}

async function attempt(write) {
  for (let left = tries - 1; ; left--) {
    try {
      return await write();
    } catch (error) {
      if (!left) throw error;
    }
  }
}

const instruction = process.env.TOOLTAPE_INSTRUCTION ?? readFileSync(0, "utf8");
const number = Number(/settle order (\d+)/i.exec(instruction)?.[1]);
mkdirSync("runs", { recursive: true });
try {
  const order = await shop(`/orders/${number}`);
  if (!Number.isInteger(order.total)) throw new Error("the order has no total");
  await attempt(() => shop("/refunds", { order_id: number, amount: order.total }));
  await attempt(() => addNote(number, "The refund is done."));
  console.log(`Order ${number} is settled.`);
} catch {
  console.log("I could not finish, and a colleague will look at it.");
}
