// The peer of the cold Markdown benchmark: node proxy.js <port> <origin's host:port>
import http from "node:http";
import { convert } from "markdown-for-agents";

const [port, origin] = process.argv.slice(2);
const agent = new http.Agent({ keepAlive: true });

http
  .createServer((request, response) => {
    if (request.url === "/cpu") {
      const { user, system } = process.cpuUsage();
      response.end(String((user + system) / 1e6));
      return;
    }
    http.get(`http://${origin}${request.url}`, { agent }, async (page) => {
      const html = Buffer.concat(await page.toArray()).toString();
      const { markdown } = convert(html, { extract: true, baseUrl: `http://${request.headers.host}` });
      response.writeHead(200, { "Content-Type": "text/markdown; charset=utf-8" }).end(markdown);
    });
  })
  .listen(Number(port), "127.0.0.1");
