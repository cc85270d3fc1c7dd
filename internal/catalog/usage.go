package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// usage is a graph of who uses what: endpoints use configurations, and
// configurations and inference components use models. Every read of this
// process keeps it current.
type usage struct {
	mu    sync.Mutex
	uses  map[Ref]edges
	users map[Ref]map[Ref]bool // folded name of the used to its users

	endpoints, components scan
}

type edges struct {
	to   []Ref
	asOf time.Time // by AWS's clock
}

// record replaces a user's edges, unless they are older than the ones known.
func (u *usage) record(user Ref, to []Ref, asOf time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.uses == nil {
		u.uses, u.users = map[Ref]edges{}, map[Ref]map[Ref]bool{}
	}
	old := u.uses[user]
	if asOf.IsZero() {
		asOf = old.asOf
	} else if asOf.Before(old.asOf) {
		return
	}
	for _, used := range old.to {
		delete(u.users[used.folded()], user)
	}
	u.uses[user] = edges{to: to, asOf: asOf}
	for _, used := range to {
		if u.users[used.folded()] == nil {
			u.users[used.folded()] = map[Ref]bool{}
		}
		u.users[used.folded()][user] = true
	}
}

func (u *usage) of(user Ref) edges {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.uses[user]
}

// liveUsers returns the fleets that use an object, directly or not.
func (u *usage) liveUsers(ref Ref) []Ref {
	u.mu.Lock()
	defer u.mu.Unlock()
	var live []Ref
	for user := range u.users[ref.folded()] {
		if user.Kind == apierr.EndpointConfig {
			live = slices.AppendSeq(live, maps.Keys(u.users[user.folded()]))
		} else {
			live = append(live, user)
		}
	}
	slices.SortFunc(live, byName)
	return slices.Compact(live)
}

func byName(a, b Ref) int { return cmp.Compare(a.String(), b.String()) }

// noteUse records what a read of a fleet says that it uses.
func (c *Catalog) noteUse(l *Live) {
	to := Union([]Ref{ConfigRef(l.Config), ConfigRef(l.Pending)})
	// In mid-update AWS may show only the new, while the old still serves.
	mixed := l.Pending != "" || l.Status == string(types.EndpointStatusRollingBack) || l.Status == rollbackFailed
	if l.Component != nil {
		to, mixed = l.Component.Specs().Models(), l.Busy()
	}
	switch {
	case l.Status == Failed || l.Status == Deleting:
		to = nil
	case mixed:
		to = Union(to, c.usage.of(l.Ref).to)
	}
	c.usage.record(l.Ref, to, l.Modified)
}

const rollbackFailed = string(types.EndpointStatusUpdateRollbackFailed)

// Pin counts objects as used by a fleet while this run works on it: where it is going, and where it may go back to.
func (c *Catalog) Pin(fleet Ref, needs []Ref) {
	if len(needs) == 0 {
		c.pins.delete(fleet)
	} else {
		c.pins.store(fleet, needs)
	}
}

func (c *Catalog) pinnedBy(ref Ref) (fleets []Ref) {
	for key, value := range c.pins.m.Range {
		fleet, _ := key.(Ref)
		if needs, _ := value.([]Ref); slices.Contains(needs, ref) {
			fleets = append(fleets, fleet)
		}
	}
	return fleets
}

// Use is who uses an object.
type Use struct {
	Users []Ref
	// Denied is the refusal of a read that might have shown more.
	Denied error
}

// Unused reports whether the object can safely be deleted.
func (u Use) Unused() bool { return len(u.Users) == 0 && u.Denied == nil }

// UseOf finds who uses an object, as it stands at asOf or later. Each user is confirmed with a fresh read.
func (c *Catalog) UseOf(ctx context.Context, spec *Spec, asOf time.Time) (Use, error) {
	ref := spec.Ref()
	denied, err := c.scanFor(ctx, spec, asOf)
	if err != nil {
		return Use{}, err
	}
	for _, user := range c.usage.liveUsers(ref) {
		// A user that may not be read stays one.
		if err := c.reread(ctx, user); err != nil && !apierr.Is(err, apierr.Denied) {
			return Use{}, err
		}
	}
	return Use{Users: Union(c.usage.liveUsers(ref), c.pinnedBy(ref)), Denied: denied}, nil
}

// reread brings one fleet's part of the graph up to date.
func (c *Catalog) reread(ctx context.Context, user Ref) error {
	modified, _ := c.modified.load(user)
	live, err := c.Find(ctx, user, modified)
	if live == nil {
		return err
	}
	return c.trace(ctx, live)
}

// trace follows a read of an endpoint to its models.
func (c *Catalog) trace(ctx context.Context, l *Live) error {
	if l.Endpoint == nil {
		return nil
	}
	// Only the tags name both configurations if AWS shows just the new one, or a failed rollback has left a mix.
	hidesOld := strings.EqualFold(l.Config, l.Pending) && l.Status != Creating
	if hidesOld || l.Status == rollbackFailed {
		tags, err := object.ListTags(ctx, c.AWS, l.ARN)
		if err != nil {
			return err
		}
		rollout, err := c.rollouts(ctx, l, tags)
		if err != nil {
			return err
		}
		c.usage.record(l.Ref, Union(c.usage.of(l.Ref).to, rollout.Holds), l.Modified)
	}
	for _, used := range c.usage.of(l.Ref).to {
		if used.Kind != apierr.EndpointConfig {
			continue
		}
		spec, err := c.Spec(ctx, used, Recent)
		if apierr.IgnoreMissing(err, used.Kind) != nil {
			return err
		}
		if spec == nil || spec.HostsComponents() {
			c.usage.components.needed.Store(true)
		}
		isRebuilt := spec == nil || (!l.Started().IsZero() && spec.Created.After(l.Started()))
		if used.Name == l.Config && isRebuilt {
			if err := c.traceKeepsake(ctx, l); err != nil {
				return err
			}
		}
	}
	return nil
}

// traceKeepsake finds the models of an endpoint whose configuration is being rebuilt, or has been.
func (c *Catalog) traceKeepsake(ctx context.Context, l *Live) error {
	ref := Keepsake(ConfigRef(l.Config), l.Ref, l.Config)
	c.MayBeAbsent(ref)
	keepsake, err := c.Spec(ctx, ref, Recent)
	if keepsake != nil {
		c.usage.record(l.Ref, Union(c.usage.of(l.Ref).to, keepsake.Models()), l.Modified)
	}
	if apierr.Is(err, apierr.Denied) {
		return nil
	}
	return apierr.IgnoreMissing(err, ref.Kind)
}
