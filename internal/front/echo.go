package front

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"example.org/agentready/internal/product"
)

const (
	// EchoName starts the name of an address that is no page, and tells us how our
	// request arrived. It stands among the pages, so that their cache rules apply.
	EchoName = product.Name + "-front-"

	echoType = "text/markdown"
	maxEcho  = 4 << 10
)

// echo holds no secret and needs no state, so any node of a fleet can give it.
type echo struct {
	Name string `json:"name"`
	// Serial differs for each answer, so that a cached one is known again.
	Serial  string  `json:"serial"`
	Relayed bool    `json:"relayed"`
	Trusted bool    `json:"trusted"`
	CDN     bool    `json:"cdn"`
	Network network `json:"network"`
}

// ServeEcho answers a request for an address whose name starts with EchoName.
// It is cached as negotiated Markdown would be.
func ServeEcho(w http.ResponseWriter, urlPath string, client Client) {
	header := w.Header()
	header.Set("Content-Type", echoType)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Robots-Tag", "noindex")
	header.Set("Cache-Control", "private, max-age=60")
	header.Set("Vary", "Accept")
	_ = json.NewEncoder(w).Encode(echo{ // a client that has gone is no error of the handler's
		Name: path.Base(urlPath), Serial: rand.Text(), Relayed: client.Relayed, Trusted: client.Trusted,
		CDN: hasField(client.Header, cdnFields), Network: client.network(),
	})
}

// echoIn returns a new address of the echo, in a folder and with an extension.
func echoIn(folder, extension string) question {
	return question{target: folder + EchoName + strings.ToLower(rand.Text()) + extension}
}

// echo returns false if something else gave the answer.
func (a *answer) echo(asked question) (heard echo, ok bool) {
	ok = a.status == http.StatusOK && json.Unmarshal(a.body, &heard) == nil && heard.Name == path.Base(asked.target)
	return heard, ok
}
