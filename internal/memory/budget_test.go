package memory

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

func TestSharesFollowTheLimit(t *testing.T) {
	for _, limit := range []int64{64 << 20, 256 << 20, 1 << 30, 64 << 30, math.MaxInt64} {
		s := SharesOf(limit)
		if sum := s.Held + s.SmallParses + s.LargeParses + s.Cached + s.Sending; sum > min(limit, 64<<30)/5*4 || sum < min(limit, ample)/2 {
			t.Errorf("of %d: %+v", limit, s)
		}
	}
}

func TestOneSiteLeavesRoomForOthers(t *testing.T) {
	budget := NewBudget(32 << 20)
	take := func(site string, size int64) bool {
		lease := budget.Lease(site)
		return lease.Resize(size)
	}
	for take("greedy", 2<<20) {
		if budget.Used() > budget.Largest() {
			t.Fatalf("one site has %d bytes", budget.Used())
		}
	}
	if !take("other", 4<<20) || !take("greedy", Small) {
		t.Error("there was no room for another site, or for the same site's small pages")
	}
}

func TestBudgetKeepsItsBound(t *testing.T) {
	const capacity = 16 << 20
	budget, random := NewBudget(capacity), rand.New(rand.NewPCG(1, 2))
	leases := make([]Lease, 40)
	for i := range leases {
		leases[i] = budget.Lease(i % 7)
	}
	for range 20_000 {
		lease, size := &leases[random.IntN(len(leases))], random.Int64N(1<<random.IntN(24))
		if before := lease.Size(); !lease.Resize(size) && (size <= before || lease.Size() != before) {
			t.Fatalf("from %d to %d gave %d", before, size, lease.Size())
		}
		var lent int64
		for i := range leases {
			lent += leases[i].Size()
		}
		if lent != budget.Used() || lent > capacity {
			t.Fatalf("%d bytes are lent, and the budget says %d", lent, budget.Used())
		}
	}
	for i := range leases {
		leases[i].Release()
	}
	if budget.Used() != 0 || len(budget.held) != 0 {
		t.Errorf("left over: %d bytes, %v", budget.Used(), budget.held)
	}
}

func TestAwait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(400)
		first, second := budget.Lease(nil), budget.Lease(nil)
		first.Resize(budget.Largest())
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if second.Await(brief, 1) || second.Await(t.Context(), budget.Largest()+1) {
			t.Error("a lease was granted without room")
		}
		time.AfterFunc(time.Second, first.Release)
		if !second.Await(t.Context(), 100) || budget.Used() != 100 {
			t.Errorf("after a release, %d bytes are lent", budget.Used())
		}
	})
}
