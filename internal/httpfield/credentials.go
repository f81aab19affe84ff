package httpfield

import (
	"net/http"
	"strings"
)

// HasCredentials reports whether an origin may tell this client from an anonymous visitor.
func HasCredentials(r *http.Request) bool {
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		return true
	}
	for name := range r.Header {
		if namesCredential(name) {
			return true
		}
	}
	return false
}

// namesCredential errs towards yes, which costs only some caching: API keys and
// the identities that gateways pass on go by many names.
func namesCredential(field string) bool {
	if field == "User-Agent" || strings.HasPrefix(field, "Sec-") {
		return false
	}
	for word := range strings.SplitSeq(field, "-") {
		switch word {
		case "Cookie", "Authorization", "Auth", "Authenticated", "Token", "Key", "Apikey", "Secret",
			"Session", "Jwt", "Oidc", "Principal", "User", "Email", "Cert", "Signature":
			return true
		}
	}
	return false
}
