package scaling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const (
	// markScaling is on a target that the provider registered. Its value is unfinishedScaling and later a hash of the
	// settings, followed by the workspace. That tells a target whose apply was killed from one that is managed elsewhere.
	markScaling       = object.MarkPrefix + "autoscaling"
	unfinishedScaling = "unfinished"

	scalingSubject apierr.Subject = "scalable target"
)

// Autoscaling is how one variant or component scales.
type Autoscaling struct {
	MinCapacity, MaxCapacity *int32
	TargetTracking           []Tracking
	Schedules                []Schedule
}

// ReachesZero reports whether the minimum is 0, always or on a schedule.
func (a Autoscaling) ReachesZero() bool {
	return a.allows(new(int32(0)), minOf)
}

func minOf(s Schedule) *int32 { return s.MinCapacity }
func maxOf(s Schedule) *int32 { return s.MaxCapacity }

// allows reports whether a bound of the range is the declared one, or one that a
// schedule sets: a scheduled action works by overwriting the target's range.
func (a Autoscaling) allows(live *int32, bound func(Schedule) *int32) bool {
	always := Schedule{MinCapacity: a.MinCapacity, MaxCapacity: a.MaxCapacity}
	return slices.ContainsFunc(append([]Schedule{always}, a.Schedules...), func(s Schedule) bool {
		return bound(s) != nil && *bound(s) == aws.ToInt32(live)
	})
}

// Progress is what must be kept in state about a target.
type Progress struct {
	// ARN is empty while there is no target, and for an Old one, which has none. A rollout that restores one changes it.
	ARN    string `json:"arn,omitempty"`
	Old    bool   `json:"old,omitempty"`
	Marked bool   `json:"marked,omitempty"`
	// Workspace is the one in the mark. The first release named none.
	Workspace string `json:"workspace,omitempty"`
	// Alarm is set while the wake-up alarm may exist. It outlives its target.
	Alarm bool `json:"alarm,omitempty"`
	// Serverless is set for provisioned concurrency, which needs no waking: the variant answers without any.
	Serverless bool `json:"serverless,omitempty"`
}

// Exists reports whether there is a target.
func (p *Progress) Exists() bool { return p.ARN != "" || p.Old }

func (live *Saved) mark() (settings, workspace string) {
	settings, workspace, _ = strings.Cut(live.Tags[markScaling], " ")
	return settings, workspace
}

// owns reports false for a target that something else registered after ours had gone.
func (s *Service) owns(p *Progress, live *Saved) bool {
	if live == nil {
		return false
	}
	settings, workspace := live.mark()
	ourMark := settings != "" && (workspace == p.Workspace || workspace == s.catalog.Workspace)
	return ourMark || !p.Marked || aws.ToString(live.Target.ScalableTargetARN) == p.ARN
}

// resumes reports whether a create may take a target: this workspace has left it unfinished, or just as it is asked for.
func (s *Service) resumes(r Request, live *Saved) bool {
	settings, workspace := live.mark()
	if workspace == "" {
		return settings == unfinishedScaling
	}
	return workspace == s.catalog.Workspace && (settings == unfinishedScaling || settings == object.Hash(r.Autoscaling))
}

func (p *Progress) record(live *Saved) {
	p.ARN, p.Marked = aws.ToString(live.Target.ScalableTargetARN), live.Tags[markScaling] != ""
	p.Old, p.Serverless = p.ARN == "", live.Target.ScalableDimension == byConcurrency
	_, p.Workspace = live.mark()
	p.Alarm = p.Alarm || live.wakePolicy() != nil
}

// findScaling returns nil if there is no target. If only its policies cannot be read, the rest comes with the error.
func (s *Service) findScaling(ctx context.Context, what Scalable) (*Saved, error) {
	targets, err := s.describeTargets(ctx, what.ID())
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	live, err := s.readScaling(ctx, targets[0])
	if err != nil && !apierr.Is(err, apierr.AlarmsUnreadable) {
		return nil, apierr.IgnoreMissing(err, apierr.ScalingObject)
	}
	return &live, err
}

// Request says how something should scale.
type Request struct {
	Scalable
	Autoscaling
	// Before is nil if no state knows the target yet.
	Before *Autoscaling
	Tags   object.Tags
	// Managed picks the tags that may be changed on an existing target.
	Managed func(object.Tags) object.Tags
}

// Autoscale waits until the variant or component is in service, and brings its
// target to what the request says. It can be repeated. If p says that the
// target exists, that holds with an error too.
func (s *Service) Autoscale(ctx context.Context, r Request, p *Progress) error {
	subject, err := s.awaitScalable(ctx, r.Scalable)
	if err != nil {
		return err
	}
	if err := subject.check(ctx, r.Autoscaling); err != nil {
		return err
	}
	live, err := s.claimTarget(ctx, r, subject.dimension(), p)
	if err != nil {
		return err
	}
	// Nothing may scale to zero before it can wake, or lose its way of waking while it still can.
	needsWaking := r.ReachesZero() && !p.Serverless
	if needsWaking {
		if err := s.putWakeUp(ctx, r.Scalable, live, p); err != nil {
			return err
		}
	}
	if r.resetsRange(live.Target) {
		if err := s.register(ctx, r.registration(live.Target.ScalableDimension), nil); err != nil {
			return err
		}
	}
	if err := errors.Join(s.putTracking(ctx, live, r.TargetTracking, subject.defaultMetric()),
		s.putSchedules(ctx, live, r.Schedules)); err != nil {
		return err
	}
	if !needsWaking {
		if err := s.removeWakeUp(ctx, r.Scalable, live, p); err != nil {
			return err
		}
	}
	p.Workspace = cmp.Or(p.Workspace, s.catalog.Workspace)
	if err := s.retagTarget(ctx, r, live, object.Hash(r.Autoscaling)+" "+p.Workspace); err != nil {
		return err
	}
	p.Marked = !p.Old
	return s.awaitRange(ctx, r, subject)
}

func (r Request) registration(dimension aastypes.ScalableDimension) *aas.RegisterScalableTargetInput {
	return &aas.RegisterScalableTargetInput{
		ServiceNamespace: namespace, ResourceId: new(r.ID()), ScalableDimension: dimension,
		MinCapacity: r.MinCapacity, MaxCapacity: r.MaxCapacity,
	}
}

// resetsRange leaves alone a range that a schedule has set, unless the declared one was edited.
func (r Request) resetsRange(live aastypes.ScalableTarget) bool {
	edited := r.Before != nil && object.Hash(r.Before.MinCapacity, r.Before.MaxCapacity) != object.Hash(r.MinCapacity, r.MaxCapacity)
	return edited || !r.allows(live.MinCapacity, minOf) || !r.allows(live.MaxCapacity, maxOf)
}

// claimTarget returns the target, which it registers if there is none.
// RegisterScalableTarget itself would silently take over anybody's.
func (s *Service) claimTarget(ctx context.Context, r Request, dimension aastypes.ScalableDimension, p *Progress) (*Saved, error) {
	taken := &object.ExistsError{Subject: scalingSubject, Name: r.ID()}
	live, err := s.findScaling(ctx, r.Scalable)
	switch {
	case err != nil:
		return nil, err
	case live == nil:
	case r.Before != nil && !s.owns(p, live):
		return nil, taken
	case r.Before == nil && !s.resumes(r, live):
		return nil, taken
	case live.Target.ScalableDimension != dimension:
		if err := s.deregister(ctx, live.Target); err != nil {
			return nil, err
		}
	default:
		p.record(live)
		return live, nil
	}

	p.ARN, p.Old = "", false
	mark := unfinishedScaling + " " + s.catalog.Workspace
	if err := s.register(ctx, r.registration(dimension), r.Tags.Marked(markScaling, mark)); err != nil {
		return nil, err
	}
	live, err = wait.For(ctx, wait.Spec[*Saved]{
		What: fmt.Sprintf("%s %q", scalingSubject, r.ID()), Done: []string{string(dimension)},
		Probe: func(ctx context.Context) (*Saved, wait.State, error) {
			live, err := s.findScaling(ctx, r.Scalable)
			if live == nil {
				return nil, wait.State{Status: wait.Gone}, err
			}
			return live, wait.State{Status: string(live.Target.ScalableDimension)}, nil
		},
	})
	if err != nil {
		return nil, err
	}
	if live.Tags[markScaling] != mark {
		return nil, taken
	}
	p.record(live)
	return live, nil
}

func (s *Service) retagTarget(ctx context.Context, r Request, live *Saved, mark string) error {
	if live.Target.ScalableTargetARN == nil {
		if len(r.Tags) > 0 {
			notice.Warn(ctx, "Scalable target cannot be tagged", "The target of %s is from before AWS gave them ARNs, so its tags are "+
				"only in state. Apply with -replace to register it anew.", r.Scalable)
		}
		return nil
	}
	before := r.Managed(live.Tags).Marked(markScaling, live.Tags[markScaling])
	set, remove := before.Changes(r.Managed(r.Tags).Marked(markScaling, mark))
	if len(remove) > 0 {
		if _, err := s.aws.Scaling().UntagResource(ctx,
			&aas.UntagResourceInput{ResourceARN: live.Target.ScalableTargetARN, TagKeys: remove}); err != nil {
			return err
		}
	}
	if len(set) == 0 {
		return nil
	}
	_, err := s.aws.Scaling().TagResource(ctx, &aas.TagResourceInput{ResourceARN: live.Target.ScalableTargetARN, Tags: set})
	return err
}

// awaitRange waits out the scaling with which registering pulls the capacity into range.
func (s *Service) awaitRange(ctx context.Context, r Request, before *scaledFleet) error {
	least, most := aws.ToInt32(r.MinCapacity), aws.ToInt32(r.MaxCapacity)
	if before.running >= least && before.running <= most {
		return nil
	}
	now, err := s.awaitScalable(ctx, r.Scalable)
	if err == nil && now.running < least && now.failure != "" {
		notice.Warn(ctx, "Capacity is below min_capacity", "%s runs %d, not %d. SageMaker's last failure: %s", r.Scalable, now.running, least,
			now.failure)
	}
	return err
}

// Remove deregisters a target, which takes its policies and schedules
// with it, and deletes its wake-up alarm. It can be repeated.
func (s *Service) Remove(ctx context.Context, what Scalable, p *Progress) error {
	live, err := s.findScaling(ctx, what)
	if err != nil && live == nil {
		return err
	}
	if !s.owns(p, live) {
		s.warnIfLifted(ctx, what)
		return s.deleteWakeAlarm(ctx, what, p)
	}
	p.record(live)
	if err := s.deregister(ctx, live.Target); err != nil {
		return err
	}
	return s.deleteWakeAlarm(ctx, what, p)
}

func (s *Service) warnIfLifted(ctx context.Context, what Scalable) {
	lifted, _ := s.isLifted(ctx, what)
	if lifted {
		notice.Warn(ctx, "Autoscaling may come back", "An unfinished rollout has saved the scalable target of %s, and restores it "+
			"when it is finished. If the endpoint stays, deregister %q afterwards.", what, what.ID())
	}
}

// HandOver leaves a target as it is, for a create of this workspace to take.
func (s *Service) HandOver(ctx context.Context, what Scalable, p *Progress) error {
	live, err := s.findScaling(ctx, what)
	if err != nil {
		return err
	}
	if !s.owns(p, live) {
		return s.deleteWakeAlarm(ctx, what, p)
	}
	if live.Target.ScalableTargetARN == nil {
		return apierr.Problemf("Scalable target was kept", "The target of %s is to be deleted here and created under another address. "+
			"Add a moved block, since it is too old to be marked for that one to take.", what)
	}
	mark := object.Tags{markScaling: unfinishedScaling + " " + s.catalog.Workspace}
	_, err = s.aws.Scaling().TagResource(ctx, &aas.TagResourceInput{ResourceARN: live.Target.ScalableTargetARN, Tags: mark})
	return err
}
