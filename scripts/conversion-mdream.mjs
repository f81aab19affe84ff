// Converts a corpus with mdream into <out>/default and <out>/minimal, and prints its speed.
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { htmlToMarkdown } from "mdream";

const [corpus, out] = process.argv.slice(2);
const pages = readdirSync(`${corpus}/pages`).map((name) => ({
  id: name.replace(".html.gz", ""),
  html: gunzipSync(readFileSync(`${corpus}/pages/${name}`)).toString(),
}));
const bytes = pages.reduce((sum, page) => sum + Buffer.byteLength(page.html), 0);

for (const preset of ["default", "minimal"]) {
  const start = process.cpuUsage();
  const results = pages.map((page) => htmlToMarkdown(page.html, { minimal: preset === "minimal" }));
  const { user, system } = process.cpuUsage(start);
  console.log(`mdream, ${preset}\t${(bytes / (user + system)).toFixed(1)} MB/cpu-s`);

  mkdirSync(`${out}/${preset}`, { recursive: true });
  pages.forEach((page, i) => writeFileSync(`${out}/${preset}/${page.id}.md`, results[i]));
}
