// Another implementation of Web Bot Auth. It reads one job as JSON on standard
// input, and fails if a signature does not verify.
import { json } from "node:stream/consumers";
import { verify as verifyMessage } from "http-message-sig";
import { signatureHeaders, verify } from "web-bot-auth";
import { signerFromJWK, verifierFromJWK } from "web-bot-auth/crypto";

const job = await json(process.stdin);
const request = new Request(job.url, { headers: job.headers });

switch (process.argv[2]) {
  case "sign": {
    const created = new Date();
    const expires = new Date(created.getTime() + 300_000);
    const headers = await signatureHeaders(request, await signerFromJWK(job.key), { created, expires });
    console.log(Object.entries(headers).map(([name, value]) => `${name}: ${value}`).join("\n"));
    break;
  }
  case "verify":
    await verify(request, await verifierFromJWK(job.key));
    break;
  case "directory": {
    const response = new Response(null, { headers: job.headers });
    await verifyMessage({ request: new Request(job.url), response }, await verifierFromJWK(job.key));
    break;
  }
  default:
    throw new Error("give sign, verify or directory");
}
