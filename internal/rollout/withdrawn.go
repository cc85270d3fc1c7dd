package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
)

// This file makes an operator's rollback or abort hold: no apply ships that release again unasked.

// mostWithdrawn bounds state.
const mostWithdrawn = 10

// Withdrawal is a release that an operator has gone back from, or has aborted.
type Withdrawal struct {
	// Generation has only what it was asked for by.
	fleet.Generation
	At time.Time `json:"at"`
}

// withdraw does nothing for a release that has been withdrawn already.
func (r *Record) withdraw(g fleet.Generation, at time.Time) {
	if g.Source == "" || r.withdrawalOf(g) != nil {
		return
	}
	asked := fleet.Generation{
		Source: g.Source, Asked: g.Asked, Triggers: g.Triggers, Spec: g.Spec, Revision: g.Revision, Attempt: g.Attempt, Aborted: g.Aborted,
	}
	all := append([]Withdrawal{{Generation: asked, At: at.UTC().Truncate(time.Millisecond)}}, r.Withdrawn...)
	r.Withdrawn, r.Previous = all[:min(len(all), mostWithdrawn)], r.Previous.without(g.Essence)
}

// withdrawalOf returns nil unless a generation asks for a release that has been withdrawn.
func (r *Record) withdrawalOf(g fleet.Generation) *Withdrawal {
	if i := slices.IndexFunc(r.Withdrawn, func(w Withdrawal) bool { return w.IsRelease(g) }); i >= 0 {
		return &r.Withdrawn[i]
	}
	return nil
}

// reinstate is for a release that serves again, at an operator's wish.
func (r *Record) reinstate(g fleet.Generation) {
	r.Withdrawn = slices.DeleteFunc(slices.Clone(r.Withdrawn), func(w Withdrawal) bool { return w.IsRelease(g) })
}

// goBackByHand notes that an operator has moved a deployment to a kept release. What it has left is no way back.
func (r *Record) goBackByHand(kept Release, at time.Time) {
	left := r.Serving
	if left.ByHand && r.Fallback.Source != "" { // it was on its way through a configuration of their own
		left = r.Fallback
	}
	g := kept.Generation
	g.Verified, g.ByHand, g.Attempt = false, true, at
	r.serve(g)
	r.change(func() { r.Fallback = fleet.Generation{} })
	r.withdrawSince(g, at, left, r.Target)
}

// withdrawSince is for a rollback to a kept release. It withdraws what is left, and each kept release that came after that one:
// the operator has passed over it, or has been there on the way, which AWS does not remember.
func (r *Record) withdrawSince(kept fleet.Generation, at time.Time, left ...fleet.Generation) {
	newer := slices.IndexFunc(r.Previous, func(one Release) bool { return one.Config == kept.Config })
	for _, one := range r.Previous[:max(newer, 0)] {
		left = append(left, one.Generation)
	}
	for _, g := range slices.Backward(left) {
		if !g.IsRelease(kept) {
			r.withdraw(g, at)
		}
	}
	r.reinstate(kept)
}

// IsRolledBack reports whether an operator has gone back to what serves, and no apply has followed.
func (r *Record) IsRolledBack() bool {
	return r.Serving.ByHand && r.Previous.keptAs(r.Serving.Config) != nil
}

// explainWithdrawal words the refusal of a goal, at plan or at apply. serves is the revision that has the traffic.
func (m *Machine) explainWithdrawal(w *Withdrawal, serves fleet.Generation) error {
	at := "by an operator"
	if w != nil {
		at += " at " + w.At.Format(time.RFC3339)
	}
	now, again := "It serves revision "+serves.Revision, "change triggers"
	if m.subject.Kind == apierr.Component { // its revision does not tell one container from another
		now, again = "It serves "+m.named(serves.Config, previousModel), "make any edit to its specification block or its model"
	}
	if serves.Aborted {
		now = "The aborted model has all the traffic even so, and the next apply first goes back to the previous one"
	}
	advice := fmt.Sprintf("%s.\n\nRevert the edit, or fix it. To ship the same release after all, through all its checks, %s.", now, again)
	if w == nil || w.Aborted {
		return apierr.Problemf("The rollout was aborted", "The rollout of %s to what the configuration asks for was aborted %s. %s",
			m.subject.Ref, at, advice)
	}
	return apierr.Problemf("The release was withdrawn",
		"The configuration asks for revision %s, and %s was rolled back to an earlier one %s. %s",
		w.Revision, m.subject.Ref, at, advice)
}

func (m *Machine) refuse(context.Context) error {
	return m.explainWithdrawal(m.Record.withdrawalOf(m.goal.Generation), m.Record.Serving)
}
