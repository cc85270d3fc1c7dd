package tf

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
)

// Terraform usually starts a provider process for each plan and for each apply. But a provider block in a test file is
// configured once, and then serves every run block and the final destroy. No call announces the next of these, so this
// file recognises it by the calls that a plan and its apply never make:
//
//   - a refresh after something has been applied, or a second refresh of the same state;
//   - a plan for an object that this run has applied, which is all that a destroy or a plan without refresh shows.
//
// A plan and its apply make the same calls up to the first change, so in a test they count as one run.

// run is what the provider knows for one run of Terraform only.
type run struct {
	regions sync.Map // name to *Region
	claims  claims
	warned  sync.Once   // that nothing is refreshed
	applied atomic.Bool // it has begun to change a resource

	// The rest is used only with Configured.ManyRuns, and Configured.mu guards it.

	// token goes into the private state of what this run applies. It is "" until the first apply.
	token string
	// refreshed has the states that this run was asked to refresh.
	refreshed map[string]bool
	// plans are those since the latest apply. They may turn out to belong to the next run.
	plans []*tfprotov5.PlanResourceChangeRequest
}

func (c *Configured) currentRun() *run {
	c.run.CompareAndSwap(nil, &run{})
	return c.run.Load()
}

// noteRefresh starts the next run if the refresh belongs to it.
func (s *Server) noteRefresh(ctx context.Context, req *tfprotov5.ReadResourceRequest) {
	c := s.configured()
	if !c.ManyRuns {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	state := req.TypeName + string(req.CurrentState.MsgPack)
	if r := c.currentRun(); r.token != "" || r.refreshed[state] {
		s.startNextRun(ctx)
	}
	r := c.currentRun()
	if r.refreshed == nil {
		r.refreshed = map[string]bool{}
	}
	r.refreshed[state] = true
}

// notePlan starts the next run if the plan belongs to it.
func (s *Server) notePlan(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) {
	c := s.configured()
	if !c.ManyRuns {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The plan itself reports private state that is damaged.
	private, err := s.resources[req.TypeName].decode(req.PriorPrivate)
	if err == nil && private.AppliedBy != "" && private.AppliedBy == c.currentRun().token {
		s.startNextRun(ctx)
	}
	if r := c.currentRun(); isNull(req.PriorState) {
		r.plans = append(r.plans, req)
	}
}

// noteApply returns the token for the private state of what is applied, or "" if the process has only one run.
func (c *Configured) noteApply() (token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.currentRun()
	r.applied.Store(true)
	if c.ManyRuns && r.token == "" {
		r.token = rand.Text()
	}
	r.plans = nil
	return r.token
}

// startNextRun forgets the current run. A new resource has nothing to refresh, so the next run may have planned some
// already. They are planned once more, because the plans of their dependents ask what was planned for them.
func (s *Server) startNextRun(ctx context.Context) {
	c := s.configured()
	earlier := c.run.Swap(&run{})
	for _, req := range earlier.plans {
		s.planChange(ctx, req)
	}
}

// forDataSource returns the provider that a data source reads with. A run block may have nothing but data sources,
// and then there is no sign that it is a new run, so they share no cache.
func (c *Configured) forDataSource() *Configured {
	if !c.ManyRuns {
		return c
	}
	return &Configured{Settings: c.Settings}
}

func isNull(v *tfprotov5.DynamicValue) bool {
	null, err := v.IsNull()
	return null && err == nil
}
