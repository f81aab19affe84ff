package botauth

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/dunglas/httpsfv"
	"github.com/go-jose/go-jose/v4"
)

const (
	directoryType = "application/http-message-signatures-directory+json"
	directoryTag  = "http-message-signatures-directory"
	// directoryMaxAge is how long verifiers and caches may keep our directory.
	directoryMaxAge = 5 * time.Minute
	// directoryLife lets the directory's signatures outlast a cache that ignores directoryMaxAge.
	directoryLife = 24 * time.Hour
)

// ServeDirectory answers with the public keys, each signing for the origin.
// After an error nothing has been written.
func (k *Keyring) ServeDirectory(w http.ResponseWriter, r *http.Request, at Origin) error {
	held, err := k.current(r.Context())
	if err != nil {
		return err
	}
	keys := held.published(time.Now())
	var set jose.JSONWebKeySet
	for _, key := range keys {
		set.Keys = append(set.Keys, jose.JSONWebKey{Key: key.private().Public(), KeyID: key.id(), Use: "sig"})
	}
	body, err := json.Marshal(set)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(body)
	answer := message{origin: at, header: http.Header{
		"Content-Type":   {directoryType},
		"Content-Length": {strconv.Itoa(len(body))},
		"Content-Digest": {"sha-256=" + byteSequence(digest[:])},
		// Compression would break the digest.
		"Cache-Control": {fmt.Sprintf("max-age=%d, no-transform", int(directoryMaxAge.Seconds()))},
	}}
	authority := httpsfv.NewItem("@authority")
	authority.Params.Add("req", true)
	for i, key := range keys {
		input := newInput(key.private(), directoryTag, directoryLife, authority, httpsfv.NewItem("content-digest"))
		if err := answer.sign(key.private(), "binding"+strconv.Itoa(i), input); err != nil {
			return err
		}
	}
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(http.StatusOK)
	if r.Method != http.MethodHead {
		_, _ = w.Write(body) // a client that has gone is no error of ours
	}
	return nil
}
