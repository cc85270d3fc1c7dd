// Package notice carries warnings and progress from the code that notices something to the
// Terraform operation that shows it, without that code knowing Terraform.
package notice

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// Warning is something the user should know although the operation went on.
type Warning struct{ Summary, Detail string }

// Collector gathers the warnings of one operation.
type Collector struct {
	mu       sync.Mutex
	warnings []Warning
}

type collectorKey struct{}

// Collect returns a context whose warnings go to the returned Collector.
func Collect(ctx context.Context) (context.Context, *Collector) {
	c := &Collector{}
	return context.WithValue(ctx, collectorKey{}, c), c
}

// Warn records a warning, once, in the context's Collector if it has one.
func Warn(ctx context.Context, summary, format string, args ...any) {
	c, ok := ctx.Value(collectorKey{}).(*Collector)
	if !ok {
		return
	}
	w := Warning{Summary: summary, Detail: fmt.Sprintf(format, args...)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.warnings, w) {
		c.warnings = append(c.warnings, w)
	}
}

// Warnings returns what has been recorded, oldest first.
func (c *Collector) Warnings() []Warning {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.warnings)
}

type followerKey struct{}

// Follow returns a context whose progress is given to show.
func Follow(ctx context.Context, show func(message string)) context.Context {
	return context.WithValue(ctx, followerKey{}, show)
}

// Progress says what is being done: in the log, and to anybody who follows.
func Progress(ctx context.Context, message string) {
	tflog.Info(ctx, message)
	if show, ok := ctx.Value(followerKey{}).(func(string)); ok {
		show(message)
	}
}
