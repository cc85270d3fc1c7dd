package scaling

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const scalingSubject apierr.Subject = "scalable target"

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
		if err := s.putWakeUp(ctx, r, live, p); err != nil {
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
	if err := s.retagTarget(ctx, r, live, s.markFor(p, custody.Managed, object.Hash(r.Autoscaling))); err != nil {
		return err
	}
	s.record(p, live)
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
	if err != nil {
		return nil, err
	}
	facts, mark := s.factsOf(p, live, r.Before != nil), s.markFor(p, custody.Unclaimed, "")
	facts.SameContent = r.Before == nil && live != nil && s.gate.MarkIn(live.Tags).Content == object.Hash(r.Autoscaling)
	switch verdict := custody.Judge(custody.Claim, facts); {
	case verdict == custody.Refuse:
		return nil, taken
	case verdict == custody.Create:
	case live.Target.ScalableDimension != dimension:
		if err := s.deregister(ctx, live.Target); err != nil {
			return nil, err
		}
	default:
		if facts.Whose != custody.Caller { // the holder goes first, or a deposed instance would deregister it
			err = s.retagTarget(ctx, r, live, mark)
		}
		if err == nil {
			s.record(p, live)
		}
		return live, err
	}

	p.ARN, p.Old = "", false
	if err := s.register(ctx, r.registration(dimension), r.Tags.Marked(object.OwnerKey, mark.String())); err != nil {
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
	if s.gate.MarkIn(live.Tags) != mark {
		return nil, taken
	}
	s.record(p, live)
	return live, nil
}

func (s *Service) retagTarget(ctx context.Context, r Request, live *Saved, mark custody.Mark) error {
	if live.Target.ScalableTargetARN == nil {
		if len(r.Tags) > 0 {
			notice.Warn(ctx, "Scalable target cannot be tagged", "The target of %s is from before AWS gave them ARNs, so its tags are "+
				"only in state. Apply with -replace to register it anew.", r.Scalable)
		}
		return nil
	}
	after := r.Managed(r.Tags).Marked(object.OwnerKey, mark.String())
	set, remove := r.Managed(live.Tags).With(live.Tags.Marks()).Changes(after)
	if len(remove) > 0 {
		_, err := s.aws.Scaling().UntagResource(ctx, &aas.UntagResourceInput{ResourceARN: live.Target.ScalableTargetARN, TagKeys: remove})
		if !slices.ContainsFunc(remove, func(key string) bool { return live.Tags.Plain().Has(key) }) { // an earlier release's mark does no harm
			err = apierr.IgnoreDenied(err)
		}
		if err != nil {
			return err
		}
	}
	if len(set) > 0 {
		if _, err := s.aws.Scaling().TagResource(ctx, &aas.TagResourceInput{ResourceARN: live.Target.ScalableTargetARN, Tags: set}); err != nil {
			return err
		}
	}
	live.Tags = live.Tags.With(after)
	return nil
}

// awaitRange waits out the scaling with which registering pulls the capacity into range.
func (s *Service) awaitRange(ctx context.Context, r Request, before *scaledFleet) error {
	least, most := aws.ToInt32(r.MinCapacity), aws.ToInt32(r.MaxCapacity)
	if before.running >= least && before.running <= most {
		return nil
	}
	now, err := s.awaitScalable(ctx, r.Scalable)
	if err == nil && now.running < least && now.failure != "" {
		notice.Warn(ctx, "Capacity is below min_capacity", "%s runs %d, not %d: SageMaker could not add the rest. "+
			"Fix the cause, or lower min_capacity. SageMaker's last failure: %s", r.Scalable, now.running, least, now.failure)
	}
	return err
}
