// Loaded before every client, so that none can look up a host other than this machine.
import dns from "node:dns";

const lookup = dns.lookup;
dns.lookup = (host, options, callback) => {
  if (host === "localhost" || host === "127.0.0.1") return lookup("127.0.0.1", options, callback);
  process.nextTick(callback ?? options, Object.assign(new Error(`${host} is not on loopback`), { code: "ENOTFOUND" }));
};
