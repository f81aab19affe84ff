package wellknown

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown/internal/format"
	"example.org/agentready/wellknown/internal/prose"
)

// OAuth names the authorization server whose tokens a site accepts.
type OAuth struct {
	// The authorization server's issuer identifier, exactly as its metadata gives it.
	Issuer string `json:"issuer"`
	// The scopes that clients may ask for.
	Scopes []string `json:"scopes,omitempty"`
}

// scopePattern is RFC 6749's scope-token, less the comma of a mistyped list and Markdown's backquote.
var scopePattern = regexp.MustCompile(`^[!#-+\--\[\]-_a-~]+$`)

func (o *OAuth) validate() error {
	u, ok := parseAbsolute(o.Issuer)
	if !ok || u.Scheme != "https" && !isLocal(u.Hostname()) || strings.ContainsAny(o.Issuer, "?#") || prose.URL(o.Issuer) != o.Issuer {
		return fmt.Errorf("oauth: %q is not an issuer; write the https:// URL, without a query, that is the issuer in your provider's metadata", o.Issuer)
	}
	if issuer, _, found := strings.Cut(o.Issuer, "/.well-known/"); found {
		return fmt.Errorf("oauth: %q is a metadata address; write the issuer that it holds, probably %s", o.Issuer, issuer)
	}
	for _, scope := range o.Scopes {
		if !scopePattern.MatchString(scope) {
			return fmt.Errorf("oauth: %q is not a scope; write each scope as a word of its own, without commas or quotes", scope)
		}
	}
	return nil
}

func isLocal(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// protectedResource is RFC 9728's metadata.
type protectedResource struct {
	Resource      string   `json:"resource"`
	Servers       []string `json:"authorization_servers"`
	Scopes        []string `json:"scopes_supported,omitempty"`
	BearerMethods []string `json:"bearer_methods_supported"`
	Name          string   `json:"resource_name"`
	Documentation string   `json:"resource_documentation"`
}

func (g *generator) addSignIn() {
	if g.OAuth == nil {
		return
	}
	// Refresh tokens are no concern of a resource, and MCP asks that the scope be left out.
	scopes := slices.DeleteFunc(slices.Clone(g.OAuth.Scopes), func(scope string) bool { return scope == "offline_access" })
	metadata := protectedResource{
		Resource: g.Origin, Servers: []string{g.OAuth.Issuer}, Scopes: scopes,
		BearerMethods: []string{"header"}, Name: g.name(), Documentation: g.url(urlpath.AuthGuide),
	}
	g.addJSON(urlpath.ProtectedResource, format.JSON, metadata)
	audience := "`resource=" + g.Origin + "`"
	if server := g.mcpResource(); server != nil {
		metadata.Resource = g.url(g.MCP.URL)
		g.addJSON(urlpath.ProtectedResource+server.Path, format.JSON, metadata)
		audience += ", or its MCP server with `resource=" + metadata.Resource + "`"
	}
	scopeAdvice := "Ask for the scopes that a 401 or 403 answer names, if any."
	if len(scopes) > 0 {
		scopeAdvice = "Ask only for the scopes that you need, out of `" + strings.Join(scopes, "`, `") + "`."
	}
	guide := fmt.Sprintf(authGuide, g.host(), g.url(urlpath.ProtectedResource), g.OAuth.Issuer, scopeAdvice, g.OAuth.metadataPlaces(), audience)
	g.add(urlpath.AuthGuide, newDocument(format.Markdown, []byte(guide), longLife))
}

// mcpResource returns the address of the site's own MCP server, if that is at
// a path of this origin. It needs metadata of its own, since a client discards
// any whose resource is not the URL that it asked for (RFC 9728, section 3.3).
func (s Site) mcpResource() *url.URL {
	if s.MCP == nil {
		return nil
	}
	u, ok := parseAbsolute(s.url(s.MCP.URL))
	if !ok || !strings.EqualFold(u.Scheme+"://"+u.Host, s.Origin) || u.Path == "" || u.Path == "/" {
		return nil
	}
	return u
}

// metadataPlaces lists where RFC 8414 and OpenID Connect Discovery put an issuer's metadata. It need not have both.
func (o *OAuth) metadataPlaces() string {
	issuer := strings.TrimSuffix(o.Issuer, "/")
	u, _ := parseAbsolute(issuer)
	root := u.Scheme + "://" + u.Host
	return fmt.Sprintf("`%s/.well-known/oauth-authorization-server%s` or, failing that, `%s/.well-known/openid-configuration`",
		root, u.EscapedPath(), issuer)
}

// authGuide names no endpoint of the issuer: only its own metadata knows them.
const authGuide = "# auth.md\n\n" +
	"How an agent signs in to %[1]s, which accepts OAuth 2.0 access tokens.\n\n" +
	"## Discover\n\n" +
	"1. Read this site's [resource metadata](%[2]s) (RFC 9728).\n" +
	"2. Tokens come from the issuer `%[3]s`. Its metadata gives its endpoints and grants: try %[5]s.\n\n" +
	"## Register\n\n" +
	"Use whichever of these the issuer's metadata offers: `agent_auth`, `client_id_metadata_document_supported` or " +
	"`registration_endpoint`. If it offers none, ask the site's owner for a client ID.\n\n" +
	"## Get a token\n\n" +
	"Use a grant that the issuer supports. To act for a person, that is usually the authorization code grant with PKCE, " +
	"in which they approve the request themselves. Never ask them for their password. %[4]s " +
	"Name this site as the token's audience with %[6]s (RFC 8707).\n\n" +
	"## Use it\n\n" +
	"Send `Authorization: Bearer <token>` with each request, and to this site only.\n\n" +
	"## Errors\n\n" +
	"- 401: the token is missing, expired or revoked. Get a new one.\n" +
	"- 403 with `insufficient_scope`: ask for the scopes named in `WWW-Authenticate`.\n\n" +
	"## Revoke\n\n" +
	"When you are done, send the token to the issuer's `revocation_endpoint`, if its metadata has one.\n"

var (
	// listItem is what lies between the commas of a header, which may also stand in quotes.
	listItem = regexp.MustCompile(`(?:[^,"]|"(?:[^"\\]|\\.)*")+`)
	// An item opens a challenge with a scheme, goes on with a parameter, or does both (RFC 9110, section 11.3).
	challengeItem = regexp.MustCompile(`^\s*(?:([^\s="]+)(?:\s+|$))?(?:([^\s="]+)\s*=\s*[^\s=].*)?$`)
)

// AddResourceMetadata adds resource_metadata (RFC 9728, section 5.1) to each
// Bearer challenge that has none, in the header of the response for path, which
// is not escaped. It does nothing for a site without OAuth, and leaves alone a
// line that it cannot read.
func (s Site) AddResourceMetadata(header http.Header, path string) {
	if s.OAuth == nil || s.Origin == "" {
		return
	}
	metadata := urlpath.ProtectedResource
	if server := s.mcpResource(); server != nil && server.Path == path {
		metadata += server.RequestURI()
	}
	const name = "Www-Authenticate"
	if lines := slices.Clone(header[name]); len(lines) > 0 {
		for i, line := range lines {
			lines[i] = withBearerParameter(line, "resource_metadata", s.url(metadata))
		}
		header[name] = lines
	}
}

func withBearerParameter(line, name, value string) string {
	type challenge struct {
		end               int
		bearer            bool
		hasAny, hasWanted bool
	}
	if strings.Contains(listItem.ReplaceAllString(line, ""), `"`) {
		return line // an unclosed quote
	}
	var challenges []challenge
	for _, span := range listItem.FindAllStringIndex(line, -1) {
		item := strings.TrimRight(line[span[0]:span[1]], " \t")
		parts := challengeItem.FindStringSubmatch(item)
		if parts == nil { // a scheme with a bare token, which takes no parameters
			challenges = append(challenges, challenge{})
			continue
		}
		if parts[1] != "" {
			challenges = append(challenges, challenge{bearer: strings.EqualFold(parts[1], "Bearer")})
		}
		if len(challenges) > 0 && item != "" {
			c := &challenges[len(challenges)-1]
			c.end, c.hasAny, c.hasWanted = span[0]+len(item), parts[2] != "", c.hasWanted || strings.EqualFold(parts[2], name)
		}
	}
	for _, c := range slices.Backward(challenges) {
		if c.bearer && !c.hasWanted {
			separator := " "
			if c.hasAny {
				separator = ", "
			}
			line = fmt.Sprintf(`%s%s%s="%s"%s`, line[:c.end], separator, name, value, line[c.end:])
		}
	}
	return line
}
