// Shops as a person would, then as an agent in the same tab. Any complaint of
// the page, such as a failed hydration or a blocked script, is a failure.
import assert from "node:assert/strict";
import puppeteer from "puppeteer-core";

const [executablePath, site] = process.argv.slice(2);
const browser = await puppeteer.launch({
  executablePath,
  acceptInsecureCerts: true,
  timeout: 60_000,
  args: [
    "--enable-features=WebMCP",
    "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--disable-component-update",
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ],
});
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(String(error)));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.location().url?.endsWith("/favicon.ico")) complaints.push(message.text());
  });

  await page.goto(`${site}/teas/sencha`);
  await page.locator("button:enabled").click();
  await page.waitForFunction(() => document.querySelector("button").textContent === "Add to basket (1)");

  await page.evaluate(() => (window.sameDocument = true));
  await page.locator("nav a[href='/brewing']").click();
  await page.waitForSelector("#temperature");
  assert.ok(await page.evaluate(() => window.sameDocument), "the router fell back to loading a page");

  const found = await page.evaluate(async () => {
    const tools = await document.modelContext.getTools();
    return document.modelContext.executeTool(tools.find((tool) => tool.name === "search"), { query: "malty" });
  });
  assert.match(found, /\/teas\/assam/);
  assert.deepEqual(complaints, []);
} finally {
  await browser.close();
}
