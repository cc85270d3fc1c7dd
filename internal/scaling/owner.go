package scaling

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// This file says whose a scalable target is, and deletes it for its owner alone. The wake-up alarm is the target's that it wakes.

// Progress is what must be kept in state about a target.
type Progress struct {
	// ARN is empty while there is no target, and for an Old one, which has none. A rollout that restores one changes it.
	ARN    string `json:"arn,omitempty"`
	Old    bool   `json:"old,omitempty"`
	Marked bool   `json:"marked,omitempty"`
	// Holder and Workspace are those in the mark.
	Holder    string `json:"holder,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Alarm is set while the wake-up alarm may exist. It outlives its target.
	Alarm bool `json:"alarm,omitempty"`
	// Serverless is set for provisioned concurrency, which needs no waking: the variant answers without any.
	Serverless bool `json:"serverless,omitempty"`
}

// Exists reports whether there is a target.
func (p *Progress) Exists() bool { return p.ARN != "" || p.Old }

func (s *Service) record(p *Progress, live *Saved) {
	mark := s.gate.MarkIn(live.Tags)
	p.ARN, p.Marked, p.Holder, p.Workspace = aws.ToString(live.Target.ScalableTargetARN), mark.Role != "", mark.Holder, mark.Workspace
	p.Old, p.Serverless = p.ARN == "", live.Target.ScalableDimension == byConcurrency
	p.Alarm = p.Alarm || live.wakePolicy() != nil
}

func (s *Service) markFor(p *Progress, role custody.Role, settings string) custody.Mark {
	return custody.Mark{Role: role, Workspace: s.gate.Workspace, Holder: p.Holder, Content: settings}
}

// factsOf takes a target that may be nil. inState is false for a create.
func (s *Service) factsOf(p *Progress, live *Saved, inState bool) custody.Facts {
	if live == nil {
		return custody.Facts{}
	}
	mark := s.gate.MarkIn(live.Tags)
	facts := custody.Facts{Exists: true, Role: mark.Role, Whose: s.gate.WhoseName(mark)}
	// A rollout that restores a target gives it another ARN, and the same mark.
	isSame := aws.ToString(live.Target.ScalableTargetARN) == p.ARN || ((mark.Role != "") == p.Marked && mark.Workspace == p.Workspace)
	if inState && aws.ToString(live.Target.ScalableTargetARN) == p.ARN && !p.Marked && p.Holder == "" {
		p.Holder = mark.Holder // an earlier release has written state since, and could not read the mark
	}
	if inState {
		facts.Whose = s.gate.Whose(p.Holder, mark, !isSame)
	}
	return facts
}

func (s *Service) owns(p *Progress, live *Saved) bool {
	return s.factsOf(p, live, true).Whose == custody.Caller
}

// Remove deregisters a target, which takes its policies and schedules with it, and deletes its wake-up alarm.
// One that is wanted under another address is left as it is, for a create of this workspace to take. It can be repeated.
func (s *Service) Remove(ctx context.Context, what Scalable, p *Progress, isWanted bool) error {
	live, err := s.findScaling(ctx, what)
	if err != nil && (live == nil || !s.owns(p, live)) {
		return err
	}
	facts := s.factsOf(p, live, true)
	facts.Needed = isWanted
	switch custody.Judge(custody.Release, facts) {
	case custody.Retire:
		return s.handOver(ctx, what, live, p)
	case custody.Delete:
		s.record(p, live)
		err = s.deregister(ctx, live.Target)
	default:
		var isAside bool
		if isAside, err = s.disown(ctx, what, live, p); isAside {
			notice.Warn(ctx, "Autoscaling may come back", "An unfinished rollout has saved the scalable target of %s, and restores it "+
				"when it is finished. If the endpoint stays, deregister %q afterwards.", what, what.ID())
		}
	}
	if err != nil {
		return err
	}
	return s.deleteWakeAlarm(ctx, what, p)
}

// disown is for an instance whose target is not there: live is nil, or someone else's. It gives up an alarm
// that wakes another's target, and reports whether an unfinished rollout has saved the instance's own.
func (s *Service) disown(ctx context.Context, what Scalable, live *Saved, p *Progress) (isAside bool, _ error) {
	if live == nil && what.Component == "" {
		aside, err := s.setAside(ctx, what.Endpoint)
		if apierr.IgnoreDenied(err) != nil {
			return false, err
		}
		for _, saved := range aside {
			if saved.Variant() == what.Variant {
				live = &saved
			}
		}
	}
	isAside = s.owns(p, live)
	if live != nil && !isAside && live.wakePolicy() != nil {
		p.Alarm = false
	}
	return isAside, nil
}

func (s *Service) handOver(ctx context.Context, what Scalable, live *Saved, p *Progress) error {
	if live.Target.ScalableTargetARN == nil {
		return apierr.Problemf("Scalable target was kept", "The target of %s was not deleted, because the configuration has it under "+
			"another address too. Add a moved block: the target is too old to have tags, so the other resource cannot take it over.", what)
	}
	mark := object.Tags{object.OwnerKey: s.markFor(p, custody.Unclaimed, "").String()}
	_, err := s.aws.Scaling().TagResource(ctx, &aas.TagResourceInput{ResourceARN: live.Target.ScalableTargetARN, Tags: mark})
	return err
}
