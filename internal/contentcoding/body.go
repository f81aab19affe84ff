package contentcoding

import (
	"errors"
	"io"
)

// WatchedBody tells a body that broke off from one that arrived but does not decode or parse.
type WatchedBody struct {
	io.Reader
	// Err is the last error of Reader other than its end.
	Err error
}

func (b *WatchedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.Err = err
	}
	return n, err
}
