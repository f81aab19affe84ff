// Package netguard fetches addresses that an outsider chose, without letting
// them lead into private address space.
package netguard

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

const (
	connectTimeout = 10 * time.Second
	idleTimeout    = 30 * time.Second
	maxIdleConns   = 32
	// maxHeaderBytes is well above what proxies let through (8 to 64 KiB).
	maxHeaderBytes = 256 << 10
)

// ErrPrivate is wrapped by the error of a request that the guard refused.
var ErrPrivate = errors.New("not a public address")

var guardian = ssrf.New(ssrf.WithAnyPort())

// Transport returns a transport that connects to public addresses only. The
// address is judged after name resolution, so DNS cannot be used to get round
// it. Proxy settings are ignored, since a proxy would resolve the name itself.
// The caller closes its idle connections.
func Transport() *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout, Control: control}
	return &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConns:           maxIdleConns,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

func control(network, address string, conn syscall.RawConn) error {
	if guardian.Safe(network, address, conn) != nil {
		return fmt.Errorf("%s is %w", address, ErrPrivate)
	}
	return nil
}
