package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/fleet"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/proof"
)

// This file keeps the history, which is only for people: no decision depends on it.

const (
	mostAttempts = 10
	mostResults  = 50
)

// Outcome is how an attempt has ended. Users compare the values, so they must never change.
type Outcome string

// The outcomes.
const (
	Unfinished         Outcome = "unfinished"
	Serving            Outcome = "serving"
	Replaced           Outcome = "replaced"
	StoppedOnCandidate Outcome = "stopped on the candidate"
	RolledBack         Outcome = "rolled back"
	Aborted            Outcome = "aborted"
	Withdrawn          Outcome = "withdrawn"
	Failed             Outcome = "failed" // before its update began, or for good
)

// Attempt is one rollout, or one change by hand.
type Attempt struct {
	Revision string  `json:"revision"`
	Outcome  Outcome `json:"outcome"`
	// Began is its generation's Attempt. Served is when it last got all the traffic.
	Began  time.Time `json:"began"`
	Served time.Time `json:"served,omitzero"`
	Ended  time.Time `json:"ended,omitzero"`
	// Images has the digest of each, or "".
	Images  map[string]string `json:"images,omitempty"`
	Results []proof.Result    `json:"results,omitempty"`
}

func (a *Attempt) isOpen() bool { return a.Outcome == Unfinished || a.Outcome == Serving }

func (a *Attempt) end(outcome Outcome, at time.Time) { a.Outcome, a.Ended = outcome, at.UTC() }

// noteImages takes each image with the same by digest, or with "". One that was pinned goes by its tag.
func (a *Attempt) noteImages(images map[string]string, pinned catalog.Digests) {
	all, tags := map[string]string{}, pinned.Reversed()
	maps.Copy(all, a.Images)
	for image, resolved := range images {
		name := cmp.Or(tags[image], image)
		_, digest, _ := strings.Cut(cmp.Or(resolved, pinned[name], image), "@")
		all[name] = cmp.Or(digest, all[name])
	}
	a.Images = all
}

// nextAttempt returns the present time, or just after that of the last attempt if another clock has been ahead.
func (r *Record) nextAttempt() time.Time {
	times := []time.Time{time.Now(), r.Serving.Attempt.Add(time.Millisecond), r.Target.Attempt.Add(time.Millisecond)}
	return slices.MaxFunc(times, time.Time.Compare).UTC().Truncate(time.Millisecond)
}

// attemptAt returns a generation's entry, which it adds if there is none. The oldest makes room, unless it can still be gone back to.
func (r *Record) attemptAt(g fleet.Generation) *Attempt {
	r.History = slices.Clone(r.History)
	if i := slices.IndexFunc(r.History, func(a Attempt) bool { return a.Began.Equal(g.Attempt) }); i >= 0 {
		return &r.History[i]
	}
	for i, old := range slices.Backward(r.History) {
		if len(r.History) >= mostAttempts && r.ConfigOf(old) == "" {
			r.History = slices.Delete(r.History, i, i+1)
		}
	}
	i, _ := slices.BinarySearchFunc(r.History, g.Attempt, func(a Attempt, began time.Time) int { return began.Compare(a.Began) })
	r.History = slices.Insert(r.History, i, Attempt{Revision: g.Revision, Outcome: Unfinished, Began: g.Attempt})
	return &r.History[i]
}

// ConfigOf names what an attempt can be deployed from, and is "" if that is gone.
func (r *Record) ConfigOf(a Attempt) string {
	generations := []fleet.Generation{r.Serving}
	for _, one := range r.Previous {
		if !one.IsDamaged() {
			generations = append(generations, one.Generation)
		}
	}
	if r.Phase != Idle {
		generations = append(generations, r.Fallback)
	}
	for _, g := range generations {
		if g.Attempt.Equal(a.Began) && g.Config != "" {
			return g.Config
		}
	}
	return ""
}

// chronicle brings the history up to date with the record, which may come from the tags of a run that was killed.
func (m *Machine) chronicle() {
	r := m.Record
	if m.status() < Busy || m.Live.Modified.IsZero() || r.Serving.Revision == "" {
		return
	}
	if r.Serving.Attempt.IsZero() { // no rollout of this release has begun it
		r.Serving.Attempt = m.started().UTC()
	}
	changed := m.started() // which is the best guess if the end of the update was not seen
	if m.arrived || m.seen.Underway {
		changed = m.Live.Modified
	}
	switch serving := r.attemptAt(r.Serving); {
	case m.status() == Dead && serving.isOpen():
		serving.end(Failed, m.Live.Modified)
	case m.status() == Dead || m.Live.Status == catalog.Creating:
	case serving.Outcome != Serving:
		serving.Outcome, serving.Served, serving.Ended = Serving, changed.UTC(), time.Time{}
		fallthrough
	case !m.Live.Busy():
		serving.Revision = r.Serving.Revision
		serving.noteImages(m.Live.Images(), r.Serving.Digests)
	}
	if !r.Target.Attempt.IsZero() {
		r.attemptAt(r.Target).noteImages(r.Target.Digests, nil)
	}
	for i := range r.History {
		if a := &r.History[i]; a.isOpen() && !a.Began.Equal(r.Serving.Attempt) {
			m.conclude(a, changed)
		}
	}
}

// conclude ends an attempt that does not serve, if the record says how. changed is when what serves now took over.
func (m *Machine) conclude(a *Attempt, changed time.Time) {
	r := m.Record
	isTarget := a.Began.Equal(r.Target.Attempt)
	isWithdrawn := slices.ContainsFunc(r.Withdrawn, func(w Withdrawal) bool { return w.Attempt.Equal(a.Began) && !w.Aborted })
	switch {
	case isWithdrawn:
		a.end(Withdrawn, changed)
	case isTarget && r.Target.Aborted && !m.Live.Busy():
		a.end(Aborted, m.Live.Modified)
	case a.Outcome == Serving && isTarget && r.WentBack:
		a.end(RolledBack, changed)
	case a.Outcome == Serving:
		a.end(Replaced, changed)
	}
}

// noteFailure ends the attempt of this run, if a step has failed before its target served.
func (m *Machine) noteFailure(step Step) {
	r := m.Record
	if m.began.IsZero() || !r.Target.Attempt.Equal(m.began) {
		if step != Diagnose || r.Target.Attempt.IsZero() {
			return
		}
	}
	outcome := map[Step]Outcome{Prove: StoppedOnCandidate, Diagnose: RolledBack}[step]
	if a := r.attemptAt(r.Target); a.Outcome == Unfinished {
		a.end(cmp.Or(outcome, Failed), time.Now())
	}
}

// noteResult logs what a check has measured, and stores it with the attempt that it is about.
func (m *Machine) noteResult(ctx context.Context, on *catalog.Live, result proof.Result) {
	r, of := m.Record, m.Record.Serving
	if custody.IsCandidate(on.Ref) {
		result.Check += " of the candidate"
	}
	if custody.IsCandidate(on.Ref) || m.isGlancing {
		of = r.Target
	}
	if of.Attempt.IsZero() {
		return
	}
	a := r.attemptAt(of)
	i := slices.IndexFunc(a.Results, func(known proof.Result) bool { return known.Check == result.Check })
	if i < 0 || a.Results[i].String() != result.String() {
		notice.Progress(ctx, m.subject.String()+": "+result.String())
	}
	if a.Results = slices.Clone(a.Results); i >= 0 {
		a.Results[i] = result
	} else if len(a.Results) < mostResults {
		a.Results = append(a.Results, result)
	}
}
