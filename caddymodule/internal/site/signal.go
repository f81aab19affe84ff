package site

import (
	"net/http"
	"strings"
	"sync"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/robots"
)

// toolSignal is the Content-Signal of an answer that has text from any number of pages.
type toolSignal struct {
	mu     sync.Mutex
	common *robots.Signal // nil while there is no such text
}

func (s *toolSignal) include(page string) {
	signal := robots.ParseSignal(page)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.common == nil {
		s.common = &signal
	}
	*s.common = s.common.And(signal)
}

func (s *toolSignal) addTo(_ int, header http.Header) capture.Action {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.common != nil && len(s.common.Preferences) > 0 {
		header.Set("Content-Signal", s.common.String())
	}
	return capture.Forward
}

// signalOf returns the Content-Signal that a page's Markdown would have.
func (req *Request) signalOf(page *answer) string {
	if own := page.header["Content-Signal"]; own != nil {
		return strings.Join(own, ", ")
	}
	return pagekind.Read(page.body, page.header).OptOuts.Narrow(req.ContentSignal(page.url.EscapedPath()))
}
