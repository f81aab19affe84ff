// Usage: provider.js <issuer> <port>
// An OpenID provider that stands behind a proxy.
import Provider from "oidc-provider";

const [issuer, port] = process.argv.slice(2);
const provider = new Provider(issuer, {
  scopes: ["openid", "orders"],
  features: { registration: { enabled: true }, revocation: { enabled: true } },
});
provider.proxy = true;
provider.listen(Number(port), "127.0.0.1");
