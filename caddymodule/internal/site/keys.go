package site

import (
	"net/http"

	"example.org/agentready/internal/botauth"
)

// serveKeys serves the key directory. An origin that runs a bot of its own keeps its directory.
func (s *Site) serveKeys(w http.ResponseWriter, req *Request) error {
	if !req.reads() {
		return req.pass(w, reasonMethod)
	}
	// Through an outage the last answer stands.
	if has, _ := s.own.has(botauth.DirectoryPath).get(req.HTTP.Context()); has {
		s.keysWarning.Do(func() {
			s.config.Logger.Warn("the origin has a key directory of its own, so ours is not published and signed scans will not verify; write 'web_bot_auth verify'")
		})
		return req.pass(w, reasonOriginFile)
	}
	req.decide(outcomeManifest, reasonGenerated)
	if err := s.config.Keys.ServeDirectory(w, req.HTTP, botauth.Origin{Scheme: req.URL.Scheme, Host: req.URL.Host}); err != nil {
		return &Error{Status: http.StatusServiceUnavailable, Err: err}
	}
	return nil
}
