package soak

import (
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// noteExposure learns of the two ways in which a model may rightly get traffic that it has not earned: a create has nothing
// else to serve, and SageMaker has no guardrails for an update that changes the variants, so the provider's watch comes after it.
func (w *world) noteExposure(c simulator.Call, before simulator.EndpointView) {
	switch {
	case c.AccessKey == rivalWorkspace || isCandidate(c.Name):
	case c.Operation == "CreateInferenceComponent":
		w.excused[sideComponent+w.pulled(w.side.wish.image)] = true
	case isOfSide(c):
	case c.Operation == "CreateEndpoint":
		w.excused[w.pulled(w.wish.image)], w.excused[w.pulled(v1)] = true, true
		w.beganFlaky = w.beganFlaky || w.wish.image == flaky
	case c.Operation == "UpdateEndpoint" && w.wish.image == flaky:
		w.excused[flaky] = w.excused[flaky] || w.Serverless || len(before.Variants) != len(w.variants(w.wish))
	}
}

// pulled returns what stands for the bytes of a tag.
func (w *world) pulled(tag string) string {
	if tag == w.movedTag {
		return unanswering
	}
	return tag
}

// checkShares requires that a model which fails its test has answered nobody, and that one which fails under load has had only the canary.
func (w *world) checkShares() {
	if !w.Guarded {
		return
	}
	most := map[string]float64{flaky: canaryPercent}
	if w.SmokeTest {
		most[unanswering] = 0
	}
	for name := range w.fleets {
		for image, limit := range most {
			if got := w.aws.Shares(name)[image]; got > limit && !w.excused[image] && !isCandidate(name) && name != borrower {
				violated(badBytesServed, "%s had %v%% of %s", image, got, name)
			}
		}
	}
	if got := w.aws.Shares(sideComponent)[unanswering]; w.SmokeTest && got > 0 && !w.excused[sideComponent+unanswering] {
		violated(badBytesServed, "%s had %v%% of the component", unanswering, got)
	}
}

// candidates returns those that are billed.
func (w *world) candidates() []string {
	return slices.DeleteFunc(append(w.aws.Endpoints(), w.aws.Components()...), func(name string) bool {
		endpoint, _ := w.aws.Endpoint(name)
		component, _ := w.aws.Component(name)
		return !isCandidate(name) || endpoint.Status == "Deleting" || component.Status == "Deleting"
	})
}

// checkCandidates requires that a run leaves none of its own, unless it was killed or AWS did not answer.
func (w *world) checkCandidates(before []string, wx weather) {
	isOutage := func(f fault) bool { return f.Kind != interrupt && f.Kind != interruptNow }
	for _, name := range w.candidates() {
		if !slices.Contains(before, name) && !slices.ContainsFunc(wx.Faults, isOutage) {
			violated("a candidate was left running", "%s", name)
		}
	}
}

// checkNoProofIsLeft is for when everything has converged, or has been destroyed.
func (w *world) checkNoProofIsLeft() {
	if len(w.candidates()) > 0 || slices.ContainsFunc(w.aws.Alarms(), isRolloutAlarm) {
		violated(leftOver, "candidates %v, alarms %v", w.candidates(), w.aws.Alarms())
	}
}
