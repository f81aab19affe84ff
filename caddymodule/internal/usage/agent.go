package usage

import (
	"strings"

	"example.org/agentready/internal/product"
	"example.org/agentready/internal/robots"
)

const (
	// maxUserAgent is how much of a User-Agent is read. Real ones are under 300 bytes.
	maxUserAgent = 512
	maxToken     = 32
)

// knownTokens holds the known crawlers' tokens, by their lower case.
var knownTokens = func() map[string]string {
	tokens := map[string]string{"googlebot": "Googlebot", "bingbot": "Bingbot", product.Name: product.Name}
	for _, crawler := range robots.AICrawlers {
		if !crawler.Control {
			tokens[strings.ToLower(crawler.Token)] = crawler.Token
		}
	}
	return tokens
}()

// tokenLengths has a bit for the length of each known token, by its first byte.
// It spares a browser's User-Agent a dozen lookups.
var tokenLengths = func() (lengths [256]uint64) {
	for token := range knownTokens {
		lengths[token[0]] |= 1 << len(token)
	}
	return lengths
}()

// Identify returns the agent with a verified host, which may be empty, and a
// User-Agent. It runs for every page, and allocates nothing.
func Identify(verifiedHost, userAgent string) Agent {
	if verifiedHost != "" {
		return Agent{Name: verifiedHost, Verified: true}
	}
	userAgent = userAgent[:min(len(userAgent), maxUserAgent)]
	word := make([]byte, 0, maxToken+1)
	for i := range len(userAgent) + 1 {
		var c byte
		if i < len(userAgent) {
			c = userAgent[i]
		}
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' {
			if len(word) <= maxToken {
				word = append(word, c)
			}
		} else if len(word) == 0 || tokenLengths[word[0]]&(1<<len(word)) == 0 {
			word = word[:0]
		} else if token, known := knownTokens[string(word)]; known {
			return Agent{Name: token}
		} else {
			word = word[:0]
		}
	}
	return Agent{Name: Other}
}
