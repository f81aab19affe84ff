package selfcheck

import "strings"

var issuerPaths = []string{"/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"}

// onlyWithLogin opens the fix of every sign-in check.
const onlyWithLogin = "This matters only if agents sign in; publish nothing for a login that does not exist. "

var oauthDiscovery = rule{
	id: "oauth-discovery", group: groupSignIn, title: "OAuth server metadata", counts: always, optional: true,
	source: "RFC 8414 and OpenID Connect Discovery 1.0",
	effort: effortCoding, proxiedEffort: effortSetup,
	run: judged(atAny(issuerPaths...), anyOf(judgeOAuthDiscovery)),
	fix: either(
		onlyWithLogin+"If your authorization server has this host as its issuer, route its metadata to it. An outside issuer's metadata must not be copied here."+
			paste("caddyfile", "reverse_proxy /.well-known/openid-configuration localhost:9000"),
		onlyWithLogin+"If this host is the authorization server, publish "+issuerPaths[0]+":"+paste("json",
			`{
  "issuer": "{origin}",
  "authorization_endpoint": "{origin}/authorize",
  "token_endpoint": "{origin}/token",
  "response_types_supported": ["code"],
  "code_challenge_methods_supported": ["S256"]
}`)),
}

func judgeOAuthDiscovery(s site, doc document) finding {
	var metadata struct {
		Issuer string `json:"issuer"`
	}
	if f, ok := doc.decode(&metadata); !ok {
		return f
	}
	if metadata.Issuer == "" {
		return doc.malformed("has no issuer")
	}
	if !isWebAddress(metadata.Issuer) {
		return doc.malformed("has the issuer %q, which is not a URL", clip(metadata.Issuer))
	}
	f := doc.passes("The authorization server is "+clip(metadata.Issuer)+".", jsonType)
	// RFC 8414, section 3.3.
	if strings.TrimSuffix(metadata.Issuer, "/") != s.origin() {
		f.warn("Clients discard metadata whose issuer is not the address it came from, %s.", s.origin())
	}
	return f
}
