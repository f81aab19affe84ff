// Package htmltext turns a page's bytes into text, the same way for all who read it.
package htmltext

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Decode returns a page as UTF-8, without a byte order mark. The result may share the body's memory.
func Decode(body []byte, contentType string) []byte {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// The library guesses windows-1252 from the first 1,024 bytes alone.
	misjudged := !certain && name == "windows-1252" && utf8.Valid(body)
	if name != "utf-8" && !misjudged {
		body, _ = encoding.NewDecoder().Bytes(body) // a decoder replaces what it cannot read
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF"))
}
