package mcp

import (
	"math"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

const (
	// A client may make clientBurst requests at once, and clientRate a second
	// after that. Hosted agents share addresses, so this is well above one model's pace.
	clientRate  = 10
	clientBurst = 100
	// maxClients are remembered; the one longest unseen is forgotten first.
	maxClients = 10_000
)

// A Limiter bounds the rate of each client's requests. It is safe for concurrent use.
type Limiter struct {
	mu      sync.Mutex
	clients *simplelru.LRU[netip.Prefix, *rate.Limiter]
}

// NewLimiter returns a Limiter that has seen no client.
func NewLimiter() *Limiter {
	clients, _ := simplelru.NewLRU[netip.Prefix, *rate.Limiter](maxClients, nil) // fails only for a size under 1
	return &Limiter{clients: clients}
}

// take counts a request, or returns how many seconds the client must wait.
func (l *Limiter) take(client netip.Addr) (retryAfter int) {
	const subscriberBits = 64 // one IPv6 subscriber has a whole /64
	client = client.Unmap()
	network, _ := client.Prefix(min(client.BitLen(), subscriberBits))

	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, ok := l.clients.Get(network)
	if !ok {
		bucket = rate.NewLimiter(clientRate, clientBurst)
		l.clients.Add(network, bucket)
	}
	now := time.Now()
	if bucket.AllowN(now, 1) {
		return 0
	}
	return int(math.Ceil((1 - bucket.TokensAt(now)) / clientRate))
}
