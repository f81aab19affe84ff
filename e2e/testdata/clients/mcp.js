// Usage: mcp.js <SDK generation> <site> <query>
// Finds the site's MCP server from its AI catalog, searches, and reads the first result.
const [generation, site, query] = process.argv.slice(2);

const { Client, StreamableHTTPClientTransport } =
  generation === "1"
    ? {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      }
    : await import("@modelcontextprotocol/client");

const cardType = "application/mcp-server-card+json";
const catalog = await (await fetch(`${site}/.well-known/ai-catalog.json`)).json();
const entry = catalog.entries.find(({ type }) => type === cardType);
const card = await (await fetch(entry.url, { headers: { Accept: cardType } })).json();

const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
const transport = new StreamableHTTPClientTransport(new URL(card.remotes[0].url));
await client.connect(transport);

// Listing first has the SDK check each result against its tool's output schema.
const { tools } = await client.listTools();
const call = (name, input) => client.callTool({ name, arguments: input });
const text = (result) => result.content.map((part) => part.text).join("\n");
const found = text(await call("search", { query }));
const [url] = found.match(/http:[^\s)>"]+/);

console.log(
  JSON.stringify({
    card: `${card.name} ${card.version}`,
    server: `${client.getServerVersion().name} ${client.getServerVersion().version}`,
    revision: transport.protocolVersion,
    revisions: card.remotes[0].supportedProtocolVersions,
    tools: tools.map(({ name }) => name),
    found,
    read: text(await call("read_page", { url })),
    listed: text(await call("list_pages", {})),
    refusesMissing: (await call("read_page", { url: "/missing" })).isError,
  }),
);
await client.close();
