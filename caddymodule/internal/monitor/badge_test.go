package monitor

import (
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestBadge(t *testing.T) {
	for want, run := range map[string]Run{
		"Agent readiness: no score":       {},
		"Agent readiness: 0 out of 100":   {Score: new(0)},
		"Agent readiness: 100 out of 100": {Score: new(100)},
	} {
		req, first := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		serveBadge(first, req, run)
		var image struct {
			Label string `xml:"aria-label,attr"`
			Title string `xml:"title"`
		}
		if err := xml.Unmarshal(first.Body.Bytes(), &image); err != nil || image.Label != want || image.Title != want {
			t.Errorf("want %q, got %+v: %v", want, image, err)
		}
		req.Header.Set("If-None-Match", first.Header().Get("ETag"))
		same, changed := httptest.NewRecorder(), httptest.NewRecorder()
		serveBadge(same, req, run)
		serveBadge(changed, req, Run{Score: new(50)})
		if same.Code != http.StatusNotModified || changed.Code != http.StatusOK {
			t.Errorf("revalidating %q gives %d, and %d with another score", want, same.Code, changed.Code)
		}
	}
}
