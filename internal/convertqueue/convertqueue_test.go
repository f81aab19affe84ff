package convertqueue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"example.org/agentready/internal/memory"
)

var shares = memory.SharesOf(256 << 20)

func TestBounds(t *testing.T) {
	for name, c := range map[string]struct {
		cost  int64
		turns int
		then  error
	}{
		"small pages are bounded by processors": {cost: 1, turns: 8, then: ErrBusy},
		"large pages get fewer":                 {cost: smallCost + 1, turns: 4, then: ErrBusy},
		"and are bounded by memory":             {cost: shares.LargeParses / 2, turns: 2, then: ErrBusy},
		"a page that cannot fit does not wait":  {cost: shares.LargeParses + 1, then: ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := newQueue(shares, 16)
				t.Cleanup(func() {
					if len(q.small.lines)+len(q.large.lines) > 0 || q.small.free != shares.SmallParses || q.large.free != shares.LargeParses {
						t.Errorf("left over: %+v, %+v", q.small, q.large)
					}
				})
				for range c.turns {
					leave, err := q.enter(t.Context(), nil, c.cost)
					if err != nil {
						t.Fatal(err)
					}
					defer leave()
				}
				if _, err := q.enter(t.Context(), nil, c.cost); !errors.Is(err, c.then) {
					t.Errorf("one more gave %v", err)
				}
				gone, cancel := context.WithCancel(t.Context())
				cancel()
				if _, err := q.enter(gone, nil, c.cost); c.turns > 0 && !errors.Is(err, context.Canceled) {
					t.Errorf("a client that has gone gave %v", err)
				}
			})
		})
	}
}

func TestSmallPageDoesNotWaitForLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(shares, 2)
		for _, cost := range []int64{shares.LargeParses / 2, shares.LargeParses / 2, Cost([]byte("<p>Hello"))} {
			if _, err := q.enter(t.Context(), nil, cost); err != nil {
				t.Errorf("at a cost of %d: %v", cost, err)
			}
		}
	})
}

func TestSitesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(shares, 2)
		release, _ := q.enter(t.Context(), "first", shares.LargeParses)
		var order []string
		var clients sync.WaitGroup
		for _, site := range append(slices.Repeat([]string{"busy"}, 20), "quiet", "quiet") {
			clients.Go(func() {
				leave, err := q.enter(t.Context(), site, shares.LargeParses)
				if err != nil {
					t.Error(err)
					return
				}
				order = append(order, site)
				leave()
			})
			synctest.Wait()
		}
		release()
		clients.Wait()
		if slices.Contains(order[4:], "quiet") || !slices.Contains(order[:2], "busy") {
			t.Errorf("the order was %v", order)
		}
	})
}

func TestCost(t *testing.T) {
	for html, want := range map[string]struct{ nodes, attributes int64 }{
		"":                                      {},
		"<":                                     {},
		"<p>a</p><p>b</p>":                      {nodes: 4},
		`<p class="a b c" hidden id='d e'><br>`: {nodes: 3, attributes: 3},
		`<a b="<i><i>`:                          {nodes: 3, attributes: 1},
	} {
		if got := Cost([]byte(html)); got != byteCost*int64(len(html))+nodeCost*want.nodes+attributeCost*want.attributes {
			t.Errorf("%s costs %d, want that of %+v", html, got, want)
		}
	}
}

func FuzzCost(f *testing.F) {
	f.Add(`<p class="a b">c</p><` + strings.Repeat(" d", 9))
	f.Fuzz(func(t *testing.T, html string) {
		if cost, size := Cost([]byte(html)), int64(len(html)); cost < size || cost > size*(byteCost+nodeCost) {
			t.Errorf("%d bytes cost %d", size, cost)
		}
	})
}
