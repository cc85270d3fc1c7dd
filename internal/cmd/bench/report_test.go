package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestLinesJudgeMedians(t *testing.T) {
	seconds := func(values ...int) (samples []sample) {
		for _, v := range values {
			samples = append(samples, sample{elapsed: time.Duration(v) * time.Second})
		}
		return samples
	}
	ours, theirs := seconds(90, 1, 2), seconds(30, 10)
	for want, target := range map[string]target{
		"| plan | time | 2.00 s | 20.00 s | 0.100 | ratio ≤ 0.1 (10 times faster) | met |":     timesFaster(10),
		"| plan | time | 2.00 s | 20.00 s | 0.100 | ratio ≤ 0.05 (20 times faster) | MISSED |": timesFaster(20),
		"| plan | time | 2.00 s | 20.00 s | 0.100 | ≤ 1 s | MISSED |":                          atMost(1, "s"),
		"| plan | time | 2.00 s | 20.00 s | 0.100 |  |  |":                                     {},
	} {
		if got := newLine("plan", elapsed, ours, theirs, target).String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestUsageNeedsEveryProcess(t *testing.T) {
	take := func(content string) (usage, error) {
		path := filepath.Join(t.TempDir(), usageFile)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		return takeUsage(path)
	}
	if got, err := take("start\nend 5 70\nstart\nend 6 40\n"); err != nil || got != (usage{cpu: 11, memory: 70}) {
		t.Errorf("got %+v, %v; want the sum of the times and the higher peak", got, err)
	}
	if _, err := take("start\nend 5 70\nstart\n"); err == nil {
		t.Error("a process without an end went unnoticed")
	}
}
