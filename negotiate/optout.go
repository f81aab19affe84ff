package negotiate

import (
	"net/http"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/pagekind"
)

// markupOptOuts leaves out those in the origin's header, which is passed on as
// it is, and may change while the conversion stays.
func markupOptOuts(html []byte, header http.Header) pagekind.OptOuts {
	return pagekind.Read(html, http.Header{"Content-Type": {httpfield.ContentType(header)}}).OptOuts
}

// addOptOuts gives Markdown the opt-outs of its page's markup, and the site's
// Content-Signal without the permissions that this page takes back.
func (f *fetch) addOptOuts(header http.Header, doc *conversion) {
	doc.optOuts.AddTo(header)
	if header["Content-Signal"] != nil {
		return
	}
	signal := f.req.Site.ContentSignal(f.url.EscapedPath())
	if header["X-Robots-Tag"] != nil || header["Tdm-Reservation"] != nil {
		signal = pagekind.Read(nil, header).OptOuts.Narrow(signal)
	}
	if signal != "" {
		header["Content-Signal"] = []string{signal}
	}
}
