package rollout

import "github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"

// This file says which release a fast revert may go back to.

// Release is what is remembered of a generation once its objects are gone.
type Release struct {
	Essence string `json:"essence,omitempty"`
	fleet.Proof
	// OtherSecrets says that its secrets may not be those that serve now. No hash of a secret is ever stored.
	OtherSecrets bool `json:"other_secrets,omitempty"`
	// Tried says that it has had its fast revert. If it does not serve now, that has failed.
	Tried bool `json:"tried,omitempty"`
}

// previous is Previous once the rollout is over.
func (r *Record) previous() Release {
	previous := r.Previous
	if r.Fallback.Source != "" && !r.Serving.ByHand { // what an operator has moved away from is not gone back to
		previous = previous.after(r.Fallback, r.Serving.Essence)
	}
	previous.OtherSecrets = previous.Essence != "" && (previous.OtherSecrets || r.Serving.NewSecrets)
	return previous
}

// after returns the previous release once a fleet has moved from a generation to another essence.
// It is never one that was reverted, was breaking its limits, or has not been verified.
func (previous Release) after(from fleet.Generation, essence string) Release {
	switch {
	case from.Essence == essence:
		return previous
	case essence == previous.Essence || !from.Verified || from.Failing || from.ByHand:
		return Release{}
	}
	return Release{Essence: from.Essence, Proof: from.Proof}
}

// isPrevious reports whether a generation asks for the previous release, and that has passed the tests.
func (r *Record) isPrevious(g fleet.Generation, tests []string) bool {
	return r.hasPrevious(tests) && g.Essence != r.Serving.Essence && g.Essence == r.previous().Essence
}

func (r *Record) hasPrevious(tests []string) bool {
	previous := r.previous()
	return previous.Essence != "" && !previous.Tried && previous.HasPassed(tests)
}
