// Package contentcoding undoes the compression of a body.
package contentcoding

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"example.org/agentready/internal/httpfield"
)

const (
	// maxCodings allows for an origin that compresses twice by mistake.
	maxCodings = 2
	// maxZstdWindow is the window that RFC 9659 allows in HTTP.
	maxZstdWindow = 8 << 20
)

// ErrTooLarge means that a body is over its limit once decoded.
var ErrTooLarge = errors.New("the decoded body is over the size limit")

// Of returns the content codings applied to a body, in order.
func Of(header http.Header) []string {
	var codings []string
	for coding := range httpfield.Members(header["Content-Encoding"]) {
		if !strings.EqualFold(coding, "identity") {
			codings = append(codings, strings.ToLower(coding))
		}
	}
	return codings
}

// Decoder returns body with its content codings removed.
func Decoder(body io.Reader, codings []string) (io.Reader, error) {
	if len(codings) > maxCodings {
		return nil, fmt.Errorf("%d content codings, of %d allowed", len(codings), maxCodings)
	}
	var err error
	for _, coding := range slices.Backward(codings) {
		switch coding {
		case "gzip", "x-gzip":
			body, err = gzip.NewReader(body)
		case "deflate":
			body, err = zlib.NewReader(body)
		case "br":
			body = brotli.NewReader(body)
		case "zstd":
			// With a concurrency of one it starts no goroutine, and needs no Close.
			body, err = zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		default:
			err = errors.New("unknown content coding")
		}
		if err != nil {
			return nil, fmt.Errorf("decoding %q: %w", coding, err)
		}
	}
	return body, nil
}

// Decode returns body with its content codings removed, if that is at most limit bytes.
func Decode(body []byte, codings []string, limit int64) ([]byte, error) {
	if len(codings) == 0 {
		return body, nil
	}
	decoder, err := Decoder(bytes.NewReader(body), codings)
	if err != nil {
		return nil, err
	}
	decoded, err := io.ReadAll(io.LimitReader(decoder, limit+1))
	if err != nil {
		return nil, fmt.Errorf("decoding %q: %w", codings, err)
	}
	if int64(len(decoded)) > limit {
		return nil, ErrTooLarge
	}
	return decoded, nil
}
