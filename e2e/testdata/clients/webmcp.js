// Usage: webmcp.js <Chromium> <its flags, as JSON> <query> <path to read> <page>...
// Opens each page, lists its WebMCP tools and runs them.
import puppeteer from "puppeteer-core";

const [executablePath, flags, query, path, ...addresses] = process.argv.slice(2);
const browser = await puppeteer.launch({ executablePath, args: JSON.parse(flags), timeout: 0 });
try {
  const visits = [];
  for (const address of addresses) {
    const page = await browser.newPage();
    await page.evaluateOnNewDocument(() => {
      window.violations = [];
      addEventListener("securitypolicyviolation", (event) => window.violations.push(event.blockedURI));
    });
    await page.goto(address, { waitUntil: "load", timeout: 0 });
    const visit = await page.evaluate(
      async (query, url) => {
        const tools = await document.modelContext.getTools();
        const run = (name, input) => {
          const tool = tools.find((tool) => tool.name === name);
          return tool ? document.modelContext.executeTool(tool, input) : "";
        };
        return {
          tools: tools.map(({ name }) => name),
          found: await run("search", { query }),
          read: await run("read_page", { url }),
          listed: await run("list_pages", {}),
          refusesMissing: (await run("read_page", { url: "/missing" })).startsWith("Error: "),
          violations: window.violations,
        };
      },
      query,
      path,
    );
    visits.push(visit);
    await page.close();
  }
  console.log(JSON.stringify(visits));
} finally {
  await browser.close();
}
