package netguard

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
)

// The decision is tested by itself, so that nothing is dialled.
func TestOnlyPublicAddressesPass(t *testing.T) {
	for _, tc := range []struct {
		network, address string
		refused          bool
	}{
		{network: "tcp4", address: "93.184.216.34:443"},
		{network: "tcp4", address: "93.184.216.34:8443"},
		{network: "tcp6", address: "[2606:2800:220:1::1]:443"},
		{network: "tcp4", address: "127.0.0.1:443", refused: true},
		{network: "tcp4", address: "0.0.0.0:80", refused: true},
		{network: "tcp4", address: "10.1.2.3:80", refused: true},
		{network: "tcp4", address: "100.64.0.1:80", refused: true},
		{network: "tcp4", address: "169.254.1.1:80", refused: true},
		{network: "tcp6", address: "[::1]:80", refused: true},
		{network: "tcp6", address: "[fd00::1]:80", refused: true},
		{network: "tcp6", address: "[::ffff:10.0.0.1]:80", refused: true},
		{network: "unix", address: "/run/app.sock", refused: true},
	} {
		if err := control(tc.network, tc.address, nil); errors.Is(err, ErrPrivate) != tc.refused {
			t.Errorf("%s: got %v, want refused=%v", tc.address, err, tc.refused)
		}
	}
}

func TestTransportDoesNotReachLoopback(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the server was reached")
	}))
	defer server.Close()
	if _, err := (&http.Client{Transport: Transport()}).Get(server.URL); !errors.Is(err, ErrPrivate) {
		t.Errorf("got %v, want ErrPrivate", err)
	}
}
