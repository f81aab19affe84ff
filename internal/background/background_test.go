package background

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A process is a queue, and a record of the requests that its sites make.
type process struct {
	Queue
	ctx  context.Context
	jobs sync.WaitGroup

	mu        sync.Mutex
	now, most int
	begun     []int // the site of each request
}

func inProcess(t *testing.T, test func(*process)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		p := &process{ctx: ctx}
		test(p)
		cancel()
		p.jobs.Wait()
		if left := len(p.working) + len(p.hurried) + len(p.ordinary); left > 0 {
			t.Errorf("%d sites are still queued", left)
		}
	})
}

// crawl starts a job of so many requests, and returns once it is at work or in the queue.
func (p *process) crawl(number, requests int, took, rest time.Duration) *Site {
	s := p.Join(func() {})
	p.jobs.Go(func() {
		s.Work(p.ctx, func(ctx context.Context) {
			for ; requests > 0 && p.ctx.Err() == nil; requests-- {
				p.mu.Lock()
				p.now++
				p.most, p.begun = max(p.most, p.now), append(p.begun, number)
				p.mu.Unlock()
				Rest(p.ctx, took)
				p.mu.Lock()
				p.now--
				p.mu.Unlock()
				Rest(ctx, rest)
			}
		})
	})
	synctest.Wait()
	return s
}

// after lets time pass, and returns the requests so far and the most that there were at once.
func (p *process) after(d time.Duration) (begun []int, most int) {
	time.Sleep(d)
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.begun), p.most
}

const quick, forever = 100 * time.Millisecond, 1000 * time.Hour

func TestRequestsAtOnce(t *testing.T) {
	for _, tt := range []struct {
		name    string
		took    time.Duration
		hurried bool
		want    int
	}{
		{name: "a quick origin", took: quick, want: Slots},
		{name: "a slow origin", took: 3 * slowAfter, want: MaxWithSlow},
		{name: "clients wait on all", took: quick, hurried: true, want: MaxWithHurried},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inProcess(t, func(p *process) {
				for i := range 200 {
					if s := p.crawl(i, 5, tt.took, 4*tt.took); tt.hurried {
						s.Hurry()
					}
				}
				if begun, most := p.after(time.Hour); len(begun) != 1000 || most != tt.want {
					t.Errorf("%d requests, %d at once; want %d at once", len(begun), most, tt.want)
				}
			})
		})
	}
}

func TestSitesFinishBeforeOthersBegin(t *testing.T) {
	inProcess(t, func(p *process) {
		for i := range 200 {
			p.crawl(i, 5, quick, 4*quick)
		}
		if begun, _ := p.after(time.Hour); slices.Contains(begun[slices.Index(begun, 40):], 0) {
			t.Errorf("the order was %v", begun[:100])
		}
	})
}

func TestLongCrawlsTakeTurns(t *testing.T) {
	inProcess(t, func(p *process) {
		for i := range Slots + 1 {
			p.crawl(i, 1e6, quick, 0)
		}
		if begun, most := p.after(turnLength + time.Second); !slices.Contains(begun, Slots) || most > Slots {
			t.Errorf("the last site has had no turn, or too many work at once: %d", most)
		}
	})
}

func TestHangingSitesHoldUpNoOthers(t *testing.T) {
	inProcess(t, func(p *process) {
		for i := range MaxWithSlow - 1 {
			p.crawl(i, 1, forever, 0)
		}
		p.crawl(100, 5, quick, 0)
		if begun, _ := p.after(slowAfter + time.Second); len(begun) != MaxWithSlow-1+5 {
			t.Errorf("requests of %v", begun)
		}
	})
}

func TestQuickSiteWorksWhileManyHang(t *testing.T) {
	inProcess(t, func(p *process) {
		p.crawl(100, 5, quick, time.Minute)
		for i := range 100 {
			p.crawl(i, 1, forever, 0)
		}
		if begun, most := p.after(5 * time.Minute); len(begun) != MaxWithSlow+5 || most != MaxWithSlow+1 {
			t.Errorf("requests of %v, %d at once", begun, most)
		}
	})
}

func TestClientsGoFirstAndVisitorsNext(t *testing.T) {
	inProcess(t, func(p *process) {
		var sites []*Site
		for i := range 100 {
			sites = append(sites, p.crawl(i, 1, quick+time.Duration(i)*time.Millisecond, 0))
		}
		sites[80].Favour()
		sites[90].Hurry()
		if begun, _ := p.after(time.Hour); !slices.Equal(begun[Slots:Slots+3], []int{90, 80, Slots}) {
			t.Errorf("the order was %v", begun)
		}
	})
}

func TestHurriedSitesLeaveASlot(t *testing.T) {
	inProcess(t, func(p *process) {
		for i := range Slots {
			p.crawl(i, 1, quick, 0)
		}
		for i := range 2 * MaxWithHurried {
			p.crawl(100+i, 1, forever, 0).Hurry()
		}
		p.crawl(1000, 1, quick, 0)
		if begun, _ := p.after(time.Second); !slices.Contains(begun, 1000) {
			t.Errorf("requests of %v", begun)
		}
	})
}

func TestJobsOfOneSiteShareItsSlot(t *testing.T) {
	inProcess(t, func(p *process) {
		for i := range Slots - 1 {
			p.crawl(i, 1, forever, 0)
		}
		idle, began := 0, time.Now()
		s := p.Join(func() { idle++ })
		s.Work(p.ctx, func(context.Context) { s.Work(p.ctx, func(context.Context) {}) })
		if time.Since(began) > 0 || idle != 1 {
			t.Errorf("waited %v, and was idle %d times", time.Since(began), idle)
		}
	})
}
