// Package format knows which document belongs at each well-known path: its
// media type, and the least that its readers need. It accepts every shape that
// readers accept, so that it refuses only files that would not work.
package format

import (
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Media types.
const (
	JSON       = "application/json"
	Text       = "text/plain; charset=utf-8"
	Markdown   = "text/markdown; charset=utf-8"
	XML        = "application/xml"
	YAML       = "application/yaml"
	Gzip       = "application/gzip"
	Linkset    = `application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"`
	AICatalog  = "application/ai-catalog+json"
	ServerCard = "application/mcp-server-card+json"
)

// A format is what belongs at a path. A nil check accepts any well-formed file of the type.
type format struct {
	// pattern is a path, with at most one "*" for any run of characters.
	pattern   string
	mediaType string
	check     func(data []byte) error
}

var formats = []format{
	{"/.well-known/api-catalog", Linkset, checkJSON(apiCatalog)},
	{"/.well-known/ai-catalog.json", AICatalog, checkJSON(aiCatalog)},
	{"/.well-known/ard.json", JSON, checkJSON(catalogEntries)},
	{"/.well-known/mcp/server-card.json", JSON, checkJSON(serverCards)},
	{"/.well-known/mcp/server-cards.json", JSON, checkJSON(serverCards)},
	{"/.well-known/mcp.json", JSON, checkJSON(serverCards)},
	{"/.well-known/mcp-server-card", JSON, checkJSON(serverCards)},
	{"*/server-card", ServerCard, checkJSON(serverIdentity)},
	{"/.well-known/agent-skills/index.json", JSON, checkJSON(skillsIndex)},
	{"/.well-known/skills/index.json", JSON, checkJSON(skillsIndex)},
	{"*/SKILL.md", Markdown, func(data []byte) error { _, err := ParseSkill(data); return err }},
	{"/.well-known/oauth-protected-resource*", JSON, checkJSON(protectedResource)},
	{"/.well-known/oauth-authorization-server*", JSON, checkJSON(authorizationServer)},
	{"/.well-known/openid-configuration/*", JSON, checkJSON(authorizationServer)},
	{"*/.well-known/openid-configuration", JSON, checkJSON(authorizationServer)},
	{"/auth.md", Markdown, authMarkdown},
	{"/.well-known/http-message-signatures-directory", "application/http-message-signatures-directory+json", checkJSON(keyDirectory)},
	{"*/jwks.json", JSON, checkJSON(keyDirectory)},
	{"/.well-known/agent-card.json", JSON, checkJSON(agentCard)},
	{"/.well-known/poppy.json", JSON, checkJSON(personalAgent)},
	{"/.well-known/ucp", JSON, checkJSON(ucpProfile)},
	{"/.well-known/acp.json", JSON, checkJSON(acpProfile)},
	{"/.well-known/x402", JSON, nil},
	{"*/openapi.json", JSON, checkJSON(openAPI)},
	{"*/swagger.json", JSON, checkJSON(openAPI)},
	{"*/openapi.yaml", YAML, openAPIYAML},
	{"*/llms.txt", Text, llmsText},
	{"/robots.txt", Text, robotsText},
	{"/sitemap.xml", XML, sitemapFile},
	{"/sitemap_index.xml", XML, sitemapFile},
	{"*/apple-app-site-association", JSON, nil},
}

// typeByExtension comes before the system's table, so that every machine gives the same answer.
var typeByExtension = map[string]string{
	".json": JSON, ".txt": Text, ".md": Markdown, ".xml": XML, ".yaml": YAML, ".yml": YAML,
	".gz": Gzip, ".tgz": Gzip, ".zip": "application/zip", ".webmanifest": "application/manifest+json",
}

func formatAt(urlPath string) format {
	for _, f := range formats {
		prefix, suffix, wild := strings.Cut(f.pattern, "*")
		if urlPath == f.pattern || wild && strings.HasPrefix(urlPath, prefix) && strings.HasSuffix(urlPath, suffix) {
			return f
		}
	}
	return format{}
}

// MediaType returns the type of the document at a path, going by the path and
// then by the name of its file, or "" if neither tells.
func MediaType(urlPath, fileName string) string {
	if f := formatAt(urlPath); f.mediaType != "" {
		return f.mediaType
	}
	for _, name := range []string{urlPath, fileName} {
		extension := strings.ToLower(path.Ext(name))
		if mediaType, ok := typeByExtension[extension]; ok {
			return mediaType
		}
		if mediaType := mime.TypeByExtension(extension); mediaType != "" {
			return mediaType
		}
	}
	return ""
}

// Prepare checks a file that is to be served at a path with a media type, and
// returns the bytes to serve. Text in a known format loses its byte order mark.
func Prepare(urlPath, mediaType string, data []byte) ([]byte, error) {
	essence, params, err := mime.ParseMediaType(mediaType)
	if err != nil || !strings.Contains(essence, "/") {
		return nil, fmt.Errorf("%q is not a media type; write one such as application/json, or leave it out", mediaType)
	}
	f := formatAt(urlPath)
	if f.check == nil && (f.mediaType == JSON || essence == JSON || strings.HasSuffix(essence, "+json")) {
		f.check = checkJSON(noPrivateKeys)
	}
	if f.check == nil && !strings.EqualFold(params["charset"], "utf-8") {
		return data, nil
	}
	// XML declares its own encoding, which its bytes must keep.
	if f.mediaType != XML {
		if data, err = DecodeText(data); err != nil {
			return nil, err
		}
	}
	if f.check != nil {
		err = f.check(data)
	}
	return data, err
}

// DecodeText returns a file as UTF-8 without a byte order mark.
func DecodeText(data []byte) ([]byte, error) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the decoders replace bad input rather than fail
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return nil, errors.New(position(text, offset) + ": the file is not UTF-8; save it as UTF-8")
		}
		offset += size
	}
	return text, nil
}

// position names a byte offset as an editor would.
func position(text []byte, offset int) string {
	before := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text[:max(0, min(offset, len(text)))]))
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("line %d, column %d", strings.Count(before, "\n")+1, column+1)
}
