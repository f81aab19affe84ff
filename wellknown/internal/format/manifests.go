package format

import (
	"maps"
	"regexp"
	"slices"
)

// SkillsIndexSchema labels format 0.2.0 of the Agent Skills index.
const SkillsIndexSchema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"

// apiCatalog checks RFC 9727's linkset.
func apiCatalog(root node) {
	for _, entry := range root.at("linkset").list(`entries such as {"anchor": <endpoint>, "service-desc": [{"href": <description>}]}`) {
		relations, _ := entry.object("an entry with an anchor and its links").value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(relations)) {
			for _, link := range entry.at(name).elements() {
				if _, bare := link.value.(string); !bare {
					link.at("href").text("the link's URL")
				}
			}
		}
		if len(relations) == 0 || len(relations) == 1 && entry.at("anchor").present() {
			entry.fail("has no link", `add "service-desc", "service-doc" or "item"`)
		}
	}
}

func aiCatalog(root node) {
	root.at("specVersion").text(`the version as a string, such as "0.9"`)
	catalogEntries(root)
}

func catalogEntries(root node) {
	entries := root.at("entries")
	_, isArray := entries.value.([]any)
	entries.expect(isArray, "an array", "an array of the site's servers, agents and skills")
	for _, entry := range entries.elements() {
		entry.at("identifier").text("a name such as urn:air:example.com:site:mcp")
		entry.first("type", "mediaType").text("the entry's media type")
		if entry.at("url").present() == entry.at("data").present() {
			entry.fail(`needs exactly one of "url" and "data"`, "give the artifact's URL, or the artifact itself")
		}
	}
}

// serverIdentity is all that the current MCP card requires: its remotes are optional.
func serverIdentity(card node) {
	card.first("name", "serverInfo.name").text("the server's name, such as com.example/site")
	card.first("serverInfo.version", "version").text(`the server's version as a string, such as "1.0.0"`)
	for _, remote := range card.at("remotes").elements() {
		remote.at("url").text("the MCP endpoint's URL")
	}
}

// serverCards checks the older addresses, whose readers also want an endpoint.
func serverCards(root node) {
	cards := []node{root}
	if wrapped := root.first("servers", "serverCards"); wrapped.present() {
		cards = wrapped.list("server cards")
	}
	for _, card := range cards {
		serverIdentity(card)
		if len(card.at("remotes").elements()) == 0 {
			card.first("transport.endpoint", "transport.url", "endpoint", "url").text("the MCP endpoint's URL")
		}
	}
}

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func skillsIndex(root node) {
	schema := root.at("$schema")
	for _, skill := range root.at("skills").list("skills") {
		name := skill.at("name")
		name.expect(validSkillName(name.text("the skill's name")), "a skill name", skillNameRule)
		skill.at("description").text("what the skill does and when to use it")
		if !schema.present() && skill.at("files").present() {
			continue // format 0.1.0
		}
		skill.at("type").text(`"skill-md" or "archive"`)
		skill.at("url").text("the URL of the skill's SKILL.md or archive")
		if digest := skill.at("digest"); digest.present() {
			const what = `"sha256:" and the 64 lower-case hex digits of the file's hash`
			digest.expect(digestPattern.MatchString(digest.text(what)), "a digest", what)
		}
	}
}

// protectedResource checks RFC 9728's metadata.
func protectedResource(root node) {
	root.at("resource").absoluteURL("the address that tokens are for")
	if servers := root.at("authorization_servers"); servers.present() {
		for _, issuer := range servers.list("issuer URLs") {
			issuer.absoluteURL("the issuer's URL")
		}
	}
}

// authorizationServer checks RFC 8414's metadata and OpenID's. Early auth.md servers have no issuer.
func authorizationServer(root node) {
	if issuer := root.at("issuer"); issuer.present() || !root.at("agent_auth").present() {
		issuer.absoluteURL("the issuer's URL")
	}
}

func keyDirectory(root node) {
	noPrivateKeys(root)
	for _, key := range root.at("keys").list("public keys as JWKs") {
		key.at("kty").text(`the key type, such as "OKP"`)
	}
}

// noPrivateKeys refuses a JWK, or a set of them, that holds a secret (RFC 7518, section 6).
func noPrivateKeys(root node) {
	keys := root.at("keys").elements()
	if root.at("kty").present() {
		keys = append(keys, root)
	}
	for _, key := range keys {
		if secret := key.first("d", "p", "q", "dp", "dq", "qi", "k", "priv"); secret.present() {
			secret.fail("holds a private key, which anyone could then sign with", "publish only the public key")
		}
	}
}

// agentCard checks an A2A card of version 0.3 or 1.0.
func agentCard(root node) {
	root.at("name").text("the agent's name")
	if !root.at("url").present() {
		for _, endpoint := range root.at("supportedInterfaces").list("the agent's endpoints, each with url and protocolBinding") {
			endpoint.at("url").text("the agent's endpoint")
		}
	}
	for _, skill := range root.at("skills").list("what the agent can do") {
		skill.first("id", "name").text("the skill's identifier")
	}
}

func personalAgent(root node) {
	root.at("protocol_version").text(`the version as a string, such as "1.0"`)
	root.at("organization.name").text("the organization's name")
	root.at("organization.domain").text("the host that serves this file")
	if offer := root.first("web", "apis", "agent"); !offer.present() {
		offer.fail(`is missing, as are "apis" and "agent"`, `add one of them; "web": {} means that agents may browse signed out`)
	}
}

func ucpProfile(root node) {
	noPrivateKeys(root)
	if !root.at("ucp").present() && root.at("protocol_version").present() {
		root.at("services").expect(root.at("services").present(), "", "the store's services")
		return // the flat shape that Cloudflare's guide teaches
	}
	root.at("ucp.version").text(`the protocol's date, such as "2026-08-25"`)
	root.at("ucp.services").object("the store's services by name")
}

func acpProfile(root node) {
	name := root.at("protocol.name")
	name.expect(name.value == "acp", `"acp"`, `"acp"`)
	root.at("protocol.version").text(`the protocol's date, such as "2026-04-17"`)
	root.at("api_base_url").absoluteURL("the checkout API's address")
	root.at("transports").list(`"rest" or "mcp"`)
	root.at("capabilities.services").list(`services, such as "checkout"`)
}

func openAPI(root node) {
	version := root.first("openapi", "swagger")
	version.expect(version.present(), "", `the OpenAPI version, such as "3.1.0"`)
	root.at("info").object("the API's title and version")
}
