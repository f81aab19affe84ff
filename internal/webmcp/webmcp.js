// Offers this site's search and pages to an agent in the browser (WebMCP).
// Each tool calls the site's MCP server, so both give the same answers.
(() => {
  "use strict";

  if (!document.modelContext) return;

  // From the page's address, which a <base> element cannot change.
  const endpoint = new URL("/_agent/mcp", location.href);

  /**
   * @typedef {object} Reply
   * @property {{content?: {text?: string}[], isError?: boolean}} [result]
   * @property {{message: string}} [error]
   */

  /**
   * Runs a tool. Failures are returned as text, since the browser drops the message of an exception.
   * @param {string} name
   * @param {object} input
   * @param {AbortSignal} [signal]
   * @returns {Promise<string>}
   */
  async function call(name, input, signal) {
    try {
      const response = await fetch(endpoint, {
        method: "POST",
        credentials: "omit",
        signal,
        headers: {
          "Content-Type": "application/json",
          Accept: "application/json, text/event-stream",
          "MCP-Protocol-Version": "2025-06-18",
        },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } }),
      });
      /** @type {Reply} */
      const reply = await response.json().catch(() => ({}));
      if (!reply.result) {
        const wait = response.headers.get("Retry-After");
        const reason = reply.error?.message ?? `the site answered HTTP ${response.status}`;
        return `Error: ${reason}${wait ? ` (try again in ${wait} seconds)` : ""}`;
      }
      const text = (reply.result.content ?? []).map((part) => part.text ?? "").join("\n\n");
      return reply.result.isError ? `Error: ${text}` : text;
    } catch (error) {
      return `Error: the site could not be reached (${error})`;
    }
  }

  /** @type {Pick<ModelContextTool, "name" | "title" | "description" | "inputSchema">[]} */
  const tools = [
    {
      name: "search",
      title: "Search this site",
      description: "Search this site's public pages. Returns JSON: the best matches with their URLs, the first few with a passage. Read one with read_page.",
      inputSchema: {
        type: "object",
        properties: {
          query: { type: "string", description: "Words or a question to look for." },
          limit: { type: "integer", minimum: 1, description: "The most results to return." },
          prefix: { type: "string", description: "Only pages whose path starts with this, such as /docs/." },
          language: { type: "string", description: "Only pages in this language, as a tag such as de." },
        },
        required: ["query"],
      },
    },
    {
      name: "read_page",
      title: "Read a page",
      description: "Read a public page of this site as Markdown, as a signed-out visitor sees it. A #fragment gives that section alone. A long page comes in parts.",
      inputSchema: {
        type: "object",
        properties: {
          url: { type: "string", description: "The page's path, such as /pricing, or its address on this site." },
          part: { type: "integer", minimum: 1, description: "Which part of a long page to read; the first by default." },
        },
        required: ["url"],
      },
    },
    {
      name: "list_pages",
      title: "List pages",
      description: "List this site's public pages with their titles and URLs, to see what it covers.",
      inputSchema: {
        type: "object",
        properties: {
          prefix: { type: "string", description: "List only paths that start with this, such as /docs/." },
          cursor: { type: "string", description: "The cursor from the previous answer, to continue the list." },
        },
      },
    },
  ];

  for (const tool of tools) {
    // Scanners look for this call in the source, spelt out.
    const registration = document.modelContext.registerTool({
      ...tool,
      annotations: { readOnlyHint: true, untrustedContentHint: true },
      execute: (input, options) => call(tool.name, input ?? {}, options?.signal),
    });
    // The page may own the name already, or forbid tools.
    Promise.resolve(registration).catch(() => {});
  }
})();
