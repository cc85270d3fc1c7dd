package awsclient

import (
	"testing"
	"time"
)

// One eager caller meets a token bucket, on a clock of the test's own.
func TestPacerFindsTheLimit(t *testing.T) {
	const calls = 1000
	for _, limit := range []float64{1, 5, 10, 50} {
		var p pacer
		start := time.Now()
		now, filled, tokens, throttled := start, start, limit, 0
		for done := 0; done < calls; {
			reserved := now
			now = now.Add(p.reserve(now) + time.Millisecond)
			tokens, filled = min(limit, tokens+limit*now.Sub(filled).Seconds()), now
			refused := tokens < 1
			p.observe(reserved, now, refused)
			if refused {
				throttled++
			} else {
				tokens--
				done++
			}
		}
		if used := calls / now.Sub(start).Seconds() / limit; used < 0.9 || throttled > calls/10 {
			t.Errorf("at %v calls a second it used %.0f%% of the limit and was throttled %d times", limit, 100*used, throttled)
		}
	}
}
