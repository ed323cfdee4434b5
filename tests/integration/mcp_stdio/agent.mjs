// The official TypeScript client on the server that its arguments name. It retries a failed write.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "agent", version: "1" }, { capabilities: { roots: {} } });
const askedForRoots = new Promise((resolve) =>
  client.setRequestHandler(ListRootsRequestSchema, () => {
    resolve();
    return { roots: [] };
  }),
);
const call = async (name, values) =>
  (await client.callTool({ name, arguments: values })).content[0].text;
const read = () => call("read_text_file", { path: "list.txt" });
const edit = () =>
  call("edit_file", { path: "list.txt", edits: [{ oldText: "milk", newText: "milk, tea" }] });

await client.connect(new StdioClientTransport({ command, args }));
await askedForRoots;
await client.listTools();
const before = await read();
await edit().catch(edit);
console.log(JSON.stringify([before, await read()]));
await client.close();
