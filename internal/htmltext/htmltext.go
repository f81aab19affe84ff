// Package htmltext turns a page's bytes into text, the same way for all who read it.
package htmltext

import (
	"bytes"

	"golang.org/x/net/html/charset"
)

// Decode returns a page as UTF-8, without a byte order mark. The result may share the body's memory.
func Decode(body []byte, contentType string) []byte {
	if encoding, name, _ := charset.DetermineEncoding(body, contentType); name != "utf-8" {
		body, _ = encoding.NewDecoder().Bytes(body) // a decoder replaces what it cannot read
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF"))
}
