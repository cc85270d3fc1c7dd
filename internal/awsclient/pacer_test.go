package awsclient

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// bucket is a rate limit as AWS has them.
type bucket struct {
	rate, size float64

	mu        sync.Mutex
	used      float64
	at        time.Time
	throttled int
	random    *rand.Rand
}

func newBucket(rate, size float64) *bucket {
	return &bucket{rate: rate, size: size, at: time.Now(), random: rand.New(rand.NewPCG(1, 2))}
}

func (b *bucket) admits() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used, b.at = max(0, b.used-b.rate*time.Since(b.at).Seconds()), time.Now()
	if b.used+1 > b.size {
		b.throttled++
		return false
	}
	b.used++
	return true
}

// travel is one way over the network.
func (b *bucket) travel() {
	b.mu.Lock()
	d := 10*time.Millisecond + time.Duration(b.random.IntN(2000))*time.Microsecond
	b.mu.Unlock()
	time.Sleep(d)
}

// send has ten callers make so many calls in all, as Terraform would. It returns the time that they take on the test's clock.
func (b *bucket) send(t *testing.T, p *pacer, calls int) time.Duration {
	const callers = 10
	start := time.Now()
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for done, attempt := 0, 0; done < calls/callers && p.await(t.Context()); {
				sent := time.Now()
				b.travel()
				isAdmitted := b.admits()
				b.travel()
				p.observe(sent, time.Now(), !isAdmitted)
				if attempt++; isAdmitted {
					done, attempt = done+1, 0
				} else {
					time.Sleep(25 * time.Millisecond << min(attempt, 9))
				}
			}
		})
	}
	group.Wait()
	return time.Since(start)
}

func TestPacerFindsTheLimit(t *testing.T) {
	for _, c := range []struct {
		rate, burst float64
		calls       int
	}{
		{1, 1, 30}, {1, 1, 300}, {1, 10, 40}, {1, 50, 100}, {2, 2, 60}, {5, 5, 100}, {5, 1, 300}, {5, 100, 300},
		{10, 10, 300}, {20, 2, 1000}, {50, 50, 1000}, {200, 200, 5000},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBucket(c.rate, c.burst)
				took, floor := b.send(t, newPacer(), c.calls).Seconds(), (float64(c.calls)-c.burst)/c.rate
				if took > 1.15*floor || b.throttled > 40+c.calls/4 {
					t.Errorf("it took %.2f times the floor, and was throttled %d times", took/floor, b.throttled)
				}
			})
		})
	}
}

func TestPacerUsesABurstAgainAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, p := newBucket(1, 20), newPacer()
		b.send(t, p, 40)
		time.Sleep(time.Minute)
		if took := b.send(t, p, 20); took > 100*time.Millisecond {
			t.Errorf("calls that the burst has room for took %s", took)
		}
	})
}

func TestPacerKeepsTheLimitThroughACalmSpell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, p := newBucket(5, 5), newPacer()
		b.send(t, p, 20)
		for range 300 {
			time.Sleep(500 * time.Millisecond)
			p.await(t.Context())
			p.observe(time.Now(), time.Now(), !b.admits())
		}
		b.throttled = 0
		if b.send(t, p, 300); b.throttled > 50 {
			t.Errorf("%d of 300 calls were throttled", b.throttled)
		}
	})
}
