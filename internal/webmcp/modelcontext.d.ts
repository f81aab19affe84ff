// The part of the WebMCP draft that webmcp.js uses.

interface ModelContextTool {
  name: string;
  title: string;
  description: string;
  inputSchema: object;
  annotations: { readOnlyHint: boolean; untrustedContentHint: boolean };
  execute(input?: object, options?: { signal?: AbortSignal }): Promise<string>;
}

interface Document {
  readonly modelContext?: { registerTool(tool: ModelContextTool): Promise<void> | undefined };
}
