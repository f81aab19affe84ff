package negotiate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"example.org/agentready/negotiate"
)

func ExampleHandler_Wrap() {
	pages := http.NewServeMux()
	pages.HandleFunc("GET /guide", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, `<title>Chains</title><nav><a href="/">Home</a></nav><main><h1>Chains</h1><p>Oil <em>each</em> roller.</p></main>`)
	})
	markdown, err := negotiate.New(negotiate.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	// Give this to an http.Server. Whatever checks a login belongs inside it.
	handler := markdown.Wrap(pages)

	get := func(path, accept string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
		r.Header.Set("Accept", accept)
		handler.ServeHTTP(w, r)
		return w
	}
	fmt.Println("A browser:", get("/guide", "text/html").Header().Get("Content-Type"))
	fmt.Println("An agent: ", get("/guide", "text/markdown").Header().Get("Content-Type"))
	fmt.Print(get("/guide.md", "*/*").Body)
	// Output:
	// A browser: text/html; charset=utf-8
	// An agent:  text/markdown; charset=utf-8
	// ---
	// title: "Chains"
	// url: "http://example.com/guide"
	// ---
	//
	// # Chains
	//
	// Oil *each* roller.
}
