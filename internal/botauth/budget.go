package botauth

import (
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/time/rate"
)

// A real agent needs one fetch, so these are generous. With fetchTimeout they
// also bound the fetches under way.
const (
	// shareBurst fetches, then one each shareInterval, are allowed for each client and each domain.
	shareBurst, shareInterval = 10, 6 * time.Second
	totalBurst, totalInterval = 40, 200 * time.Millisecond
	// maxShares is more than totalInterval lets in while a share refills.
	maxShares = 1024
	// clientPrefixBits is the IPv6 network that one subscriber commonly gets.
	clientPrefixBits = 56
)

var errOverBudget = errors.New("too many unknown agents are asking; the keys were not fetched")

// budget limits the fetches that clients can cause: from one client, so that
// it cannot use up everyone's; to one domain, so that we flood nobody; and in all.
type budget struct {
	mu     sync.Mutex
	total  *rate.Limiter
	shares *simplelru.LRU[string, *rate.Limiter]
}

func newBudget() *budget {
	return &budget{total: rate.NewLimiter(rate.Every(totalInterval), totalBurst), shares: newLRU[string, *rate.Limiter](maxShares)}
}

// admit pays for a fetch from host that a client caused.
func (b *budget) admit(client netip.Addr, host string) bool {
	if client = client.Unmap(); client.Is6() {
		network, _ := client.Prefix(clientPrefixBits) // within an address's length
		client = network.Addr()
	}
	return b.take("from "+client.String(), domainShare(host))
}

// follow pays for a fetch from host that another fetch led to.
func (b *budget) follow(host string) bool { return b.take(domainShare(host)) }

func domainShare(host string) string {
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		host = domain
	}
	return "to " + host
}

// take draws on the total and on every share, or on none: a refusal costs nobody.
func (b *budget) take(shares ...string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range shares {
		if share, ok := b.shares.Get(name); ok && share.Tokens() < 1 {
			return false
		}
	}
	if !b.total.Allow() {
		return false
	}
	for _, name := range shares {
		share, ok := b.shares.Get(name)
		if !ok {
			share = rate.NewLimiter(rate.Every(shareInterval), shareBurst)
			b.shares.Add(name, share)
		}
		share.Allow()
	}
	return true
}
