package fleet

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// Reviewed is what the last refresh has seen of a fleet, and so what a plan was made for. A saved plan may be applied much later.
type Reviewed struct {
	// Source and Shown are as in Generation.
	Source string `json:"source,omitempty"`
	Shown  string `json:"shown,omitempty"`
	// Capacities are an endpoint's, and Copies a component's.
	Capacities catalog.Capacities `json:"capacities,omitempty"`
	Copies     int32              `json:"copies,omitempty"`
}

// ReviewedOf returns nil for a fleet that is on its way to other instances.
func ReviewedOf(live *catalog.Live, serving Generation) *Reviewed {
	if live == nil || live.IsRollingOut() || live.Status == catalog.Creating || (live.Endpoint == nil && live.Component == nil) {
		return nil
	}
	r := &Reviewed{Source: serving.Source, Shown: Shown(live), Capacities: live.Capacities()}
	if live.Component != nil {
		r.Copies, _ = live.Component.Copies()
	}
	return r
}

// OutOfDate refuses an apply that would not do what its plan said. why follows "since the plan was made,".
func OutOfDate(ref catalog.Ref, why string, args ...any) error {
	return apierr.Problemf("The plan is out of date", "%s was not changed: since the plan was made, %s. Plan again, with a refresh.",
		ref, fmt.Sprintf(why, args...))
}

// CheckSizes refuses to undo a change of an endpoint's weights, or a growth that no autoscaler owns, if the plan has not seen it.
func (r *Reviewed) CheckSizes(live *catalog.Live, wanted catalog.Capacities, isScaled func(variant string) bool) error {
	if r == nil {
		return nil
	}
	running := live.Capacities()
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		seen, known := r.Capacities[name]
		now, next := running[name], wanted[name]
		switch {
		case !known:
		case now.Weight != seen.Weight && next.Weight != now.Weight && !next.NoModel:
			return OutOfDate(live.Ref, "the weight of variant %s has been set to %v, and the apply would undo that", name, now.Weight)
		case now.Count > max(seen.Count, next.Count) && !isScaled(name):
			return OutOfDate(live.Ref, "variant %s has been given %d instances, and the apply would undo that", name, now.Count)
		case now.MaxConcurrency > max(seen.MaxConcurrency, next.MaxConcurrency):
			return OutOfDate(live.Ref, "variant %s has been given a max_concurrency of %d, and the apply would undo that", name, now.MaxConcurrency)
		}
	}
	return nil
}

// AtLeast returns the size to ask for. It does not shrink what an autoscaler has grown since the plan.
func AtLeast(wanted, reviewed, now int32) int32 {
	if now > reviewed {
		return max(wanted, now)
	}
	return wanted
}
