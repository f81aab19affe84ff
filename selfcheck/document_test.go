package selfcheck

import (
	"net/http"
	"net/url"
	"testing"

	"example.org/agentready/selfcheck/internal/fetch"
)

// FuzzJudges gives one body to each judge of a document. None may panic or say nothing.
func FuzzJudges(f *testing.F) {
	f.Add([]byte(`{"linkset": [{"anchor": "/", "item": "/a"}], "skills": [{"name": "a"}], "keys": [{"kty": "OKP", "x": "a"}]}`))
	f.Add([]byte(`{"specVersion": "1", "entries": [{"url": "/"}], "servers": [{"name": "a", "transport": {"url": "/"}}], "issuer": "a"}`))
	f.Add([]byte("\ufeff# auth.md\n\nRegister at [us](/join).\n\nopenapi: 3.1.0\n"))
	home := &url.URL{Scheme: "http", Host: "localhost", Path: "/"}
	judges := []func(site, document) finding{
		judgeAPICatalog, judgeServerCard, judgeSkillsIndex, judgeAICatalog, judgeWebBotAuth,
		judgeOAuthDiscovery, judgeProtectedResource, judgePersonalAgentManifest, judgeUCP, judgeACP,
		func(_ site, doc document) finding { return judgeDescription(doc) },
		func(s site, doc document) finding { return judgeAgentCards(s, []document{doc, doc}) },
		func(s site, doc document) finding { return judgeAuthMD(s, []document{doc, doc}) },
		func(s site, doc document) finding {
			return judgeLLMsTxt(s, llmsEvidence{document: doc, outline: outlineOf(doc.Text())})
		},
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		doc := document{Response: &fetch.Response{Asked: home, URL: home, Status: http.StatusOK, Body: body}}
		for i, judge := range judges {
			if found := judge(site{home: home}, doc); found.status == "" || found.summary == "" {
				t.Errorf("judge %d gave %+v", i, found)
			}
		}
	})
}
