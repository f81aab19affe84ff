package markdown

import (
	"slices"
	"testing"
)

func TestTermsHaveTheirAnchors(t *testing.T) {
	doc, err := new(Converter).Convert(Page{HTML: []byte(`<main><h1 id="top"><b>Settings</b></h1>
		<dl><dt id="a">Alpha</dt><dd><p><b>First</b> of all.</p></dd><a name="b"></a><dt>Beta</dt><dt>Gamma</dt><dd>Others.</dd></dl>
		<a name="d"></a><p><code>delta</code> = 1</p><p id="e">Plain prose.</p><div><p id="f"><b>A caption</b></p></div></main>`)})
	if err != nil {
		t.Fatal(err)
	}
	if want := []Term{{"Alpha", "a"}, {"Beta", "b"}, {"Gamma", ""}, {"delta = 1", "d"}}; !slices.Equal(doc.Terms, want) {
		t.Errorf("got %q", doc.Terms)
	}
}
