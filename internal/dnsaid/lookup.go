package dnsaid

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"

	"example.org/agentready/internal/product"
)

const (
	// queryTimeout leaves time to ask the second default resolver.
	queryTimeout = 4 * time.Second
	// udpSize avoids fragmentation on nearly every path (DNS Flag Day 2020).
	udpSize = 1232

	dohType = "application/dns-message"
)

// A Resolver is a list of validating resolvers, tried in order. Each is a
// host:port or a DNS over HTTPS URL.
type Resolver []string

// ParseResolver reads a host:port or a DNS over HTTPS URL. The empty string
// stands for the public resolvers that the hosted scanners ask.
func ParseResolver(address string) (Resolver, error) {
	if address == "" {
		return Resolver{"https://1.1.1.1/dns-query", "https://8.8.8.8/dns-query"}, nil
	}
	if isURL(address) {
		if u, err := url.Parse(address); err == nil && u.Hostname() != "" && (u.Scheme == "https" || u.Scheme == "http") {
			return Resolver{address}, nil
		}
	} else if host, port, err := net.SplitHostPort(address); err == nil && host != "" {
		if n, err := strconv.ParseUint(port, 10, 16); err == nil && n > 0 {
			return Resolver{address}, nil
		}
	}
	return nil, fmt.Errorf("resolver %q is neither host:port, such as 127.0.0.1:53, nor a DNS over HTTPS URL, such as https://dns.example/dns-query", address)
}

func isURL(address string) bool { return strings.Contains(address, "://") }

// An Answer is what a resolver said about one name and type.
type Answer struct {
	Name, Type string
	// Services and Aliases hold the data of service-mode and alias-mode records.
	Services, Aliases []string
	// Validated is the AD flag of the response that held the records.
	Validated bool
	// Err is set when no resolver gave an answer. A missing name is an answer.
	Err error
}

// Lookup asks for SVCB and HTTPS records at the three names that scanners try.
// The first answer is for the SVCB record of the index.
func (r Resolver) Lookup(ctx context.Context, host string) []Answer {
	labels := []string{indexLabel, mcpLabel, a2aLabel}
	types := []uint16{dns.TypeSVCB, dns.TypeHTTPS}
	answers := make([]Answer, len(labels)*len(types))
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() { answers[i] = r.ask(ctx, labels[i/len(types)]+host, types[i%len(types)]) })
	}
	wg.Wait()
	return answers
}

func (r Resolver) ask(ctx context.Context, name string, qtype uint16) Answer {
	answer := Answer{Name: name, Type: dns.TypeToString[qtype]}
	query := new(dns.Msg).SetQuestion(dns.Fqdn(name), qtype).SetEdns0(udpSize, true)
	query.AuthenticatedData = true
	for _, server := range r {
		reply, err := exchange(ctx, server, query)
		if err != nil {
			answer.Err = fmt.Errorf("resolver %s: %w", server, err)
			continue
		}
		answer.Err, answer.Validated = nil, reply.AuthenticatedData
		for _, rr := range reply.Answer {
			switch rr := rr.(type) {
			case *dns.SVCB:
				answer.add(rr)
			case *dns.HTTPS:
				answer.add(&rr.SVCB)
			}
		}
		break
	}
	return answer
}

func (a *Answer) add(rr *dns.SVCB) {
	data := strings.TrimPrefix(rr.String(), rr.Hdr.String())
	if rr.Priority == 0 {
		a.Aliases = append(a.Aliases, data)
	} else {
		a.Services = append(a.Services, data)
	}
}

func exchange(ctx context.Context, server string, query *dns.Msg) (*dns.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	send := overDNS
	if isURL(server) {
		send = overHTTPS
	}
	reply, err := send(ctx, server, query)
	switch {
	case err != nil:
		return nil, err
	case reply.Rcode == dns.RcodeServerFailure:
		return nil, errors.New("SERVFAIL, which can also mean that the zone's DNSSEC is broken")
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
		return nil, errors.New(dns.RcodeToString[reply.Rcode])
	}
	return reply, nil
}

func overDNS(ctx context.Context, server string, query *dns.Msg) (*dns.Msg, error) {
	reply, _, err := (&dns.Client{Timeout: queryTimeout}).ExchangeContext(ctx, query, server)
	if reply != nil && reply.Truncated {
		reply, _, err = (&dns.Client{Net: "tcp", Timeout: queryTimeout}).ExchangeContext(ctx, query, server)
	}
	return reply, err
}

// overHTTPS follows RFC 8484.
func overHTTPS(ctx context.Context, server string, query *dns.Msg) (*dns.Msg, error) {
	wire, err := query.Pack()
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server, bytes.NewReader(wire))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", dohType)
	req.Header.Set("Accept", dohType)
	req.Header.Set("User-Agent", product.UserAgent("scanner"))
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP status %d", resp.StatusCode)
	}
	if wire, err = io.ReadAll(io.LimitReader(resp.Body, dns.MaxMsgSize)); err != nil {
		return nil, err
	}
	reply := new(dns.Msg)
	if err := reply.Unpack(wire); err != nil || !reply.Response {
		return nil, errors.New("the answer is not a DNS message")
	}
	return reply, nil
}
