package tf

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// Configured is one provider block.
type Configured struct {
	Settings

	mu  sync.Mutex
	run atomic.Pointer[run]
}

// Settings are the part of a provider block that is the same in every run.
type Settings struct {
	Session *awsclient.Session
	// Unknown names the settings that are not known at plan. With any, the session is offline.
	Unknown []string
	Tags    TagPolicy
	// Workspace stands for the state that this run works on.
	Workspace string
	// SkipLookups keeps plans from asking for quotas and prices.
	SkipLookups bool
	// ManyRuns says that the process may serve several runs of Terraform, as it does in a test.
	ManyRuns bool
	// MayDestroy says that the run's ordinary plans may only come before a destroy.
	MayDestroy bool
	// NotesFile is where the processes of the run keep their Notes, and may be "".
	NotesFile string
}

// Region is what the provider has for working in one region, for one run.
type Region struct {
	AWS         *awsclient.Clients
	Workspace   string
	SkipLookups bool
	MayDestroy  bool
	Notes       *Notes

	shared sync.Map
}

// Shared returns the region's one T, which build makes if there is none yet.
func Shared[T any](r *Region, build func() *T) *T {
	key := reflect.TypeFor[T]()
	stored, ok := r.shared.Load(key)
	if !ok {
		stored, _ = r.shared.LoadOrStore(key, build())
	}
	value, _ := stored.(*T)
	return value
}

// in returns the Region for any spelling of its name. The empty string means the provider's own region.
func (c *Configured) in(spelled string) (*Region, error) {
	name, err := c.Session.Resolve(cmp.Or(spelled, c.Session.Region()))
	if err != nil {
		return nil, AttributeErrorf("region", "Invalid region", "region %w", err)
	}
	fresh := &Region{AWS: c.Session.Clients(name), Workspace: c.Workspace, SkipLookups: c.SkipLookups, MayDestroy: c.MayDestroy,
		Notes: &Notes{path: c.NotesFile}}
	stored, _ := c.currentRun().regions.LoadOrStore(name, fresh)
	region, _ := stored.(*Region)
	return region, nil
}

// online is like in, but fails if the provider's settings are unknown, so that it cannot call AWS.
func (c *Configured) online(spelled string) (*Region, error) {
	if err := c.checkOnline("Apply what they come from first, with -target."); err != nil {
		return nil, err
	}
	return c.in(spelled)
}

// regionUnknown reports whether the provider's own region is not known yet.
func (c *Configured) regionUnknown() bool { return c.Session.Region() == "" }

// checkOnline fails if the provider's settings are unknown, so that it cannot call AWS.
func (c *Configured) checkOnline(advice string) error {
	if len(c.Unknown) == 0 {
		return nil
	}
	return apierr.Problemf("Provider settings are not known yet", "The provider's %s cannot be known until apply, and without that it "+
		"might ask the wrong account. %s", strings.Join(c.Unknown, " and "), advice)
}

func (c *Configured) warnOfNoRefresh(ctx context.Context) {
	c.currentRun().warned.Do(func() {
		notice.Warn(ctx, "Nothing was refreshed", "The provider's %s cannot be known until apply, so it made no call. This plan takes "+
			"state as it is, and shows no change that was made outside Terraform.", strings.Join(c.Unknown, " and "))
	})
}
