// Package dnsaidtest runs a resolver on loopback for tests.
package dnsaidtest

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

// A Zone is what the resolver knows. The zero value knows no name.
type Zone struct {
	Records string // zone file lines
	Signed  bool   // answers carry the AD flag
	Broken  bool   // every answer is SERVFAIL
}

func (z Zone) reply(t testing.TB, query *dns.Msg) *dns.Msg {
	reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
	reply.AuthenticatedData = z.Signed
	if z.Broken {
		return reply.SetRcode(query, dns.RcodeServerFailure)
	}
	parser := dns.NewZoneParser(strings.NewReader(z.Records), "", "")
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		if question := query.Question[0]; rr.Header().Name == question.Name {
			reply.Rcode = dns.RcodeSuccess
			if rr.Header().Rrtype == question.Qtype {
				reply.Answer = append(reply.Answer, rr)
			}
		}
	}
	if err := parser.Err(); err != nil {
		t.Errorf("zone: %v", err)
	}
	return reply
}

// Handler answers DNS over HTTPS.
func (z Zone) Handler(t testing.TB) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wire, _ := io.ReadAll(r.Body)
		query := new(dns.Msg)
		if err := query.Unpack(wire); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		wire, _ = z.reply(t, query).Pack()
		w.Header().Set("Content-Type", "application/dns-message")
		_, _ = w.Write(wire)
	})
}

// Serve answers over UDP until the test ends, and returns the host:port.
func (z Zone) Serve(t testing.TB) string {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	started := make(chan struct{})
	server := &dns.Server{
		PacketConn:        conn,
		NotifyStartedFunc: func() { close(started) },
		Handler:           dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) { _ = w.WriteMsg(z.reply(t, query)) }),
	}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { _ = server.Shutdown() })
	return conn.LocalAddr().String()
}
