package scaling

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// View is one read of a target.
type View struct {
	// Settings is nil if the target is gone but something of it remains: its
	// wake-up alarm, or its saved self in an unfinished rollout.
	Settings *Autoscaling
	Tags     object.Tags
	// WakeAlarm is set if waking up is needed and works, or is not needed and a part of it is left.
	WakeAlarm string
}

// Observe reads a target in the terms of its known settings. It returns
// nil if nothing of it remains. An import takes the target whoever has marked it.
func (s *Service) Observe(ctx context.Context, what Scalable, known Autoscaling, p *Progress, importing bool) (*View, error) {
	live, err := s.findScaling(ctx, what)
	if err != nil {
		return nil, err
	}
	if live == nil || (!importing && !s.owns(p, live)) {
		return s.observeRemains(ctx, what, live, p)
	}
	s.record(p, live)
	alarm, err := s.findWakeAlarm(ctx, what, p)
	if err != nil {
		return nil, err
	}
	now := &Autoscaling{
		MinCapacity: live.Target.MinCapacity, MaxCapacity: live.Target.MaxCapacity,
		TargetTracking: live.tracking(what, known.TargetTracking), Schedules: live.schedules(),
	}
	if known.MinCapacity != nil && known.allows(now.MinCapacity, minOf) {
		now.MinCapacity = known.MinCapacity
	}
	if known.MaxCapacity != nil && known.allows(now.MaxCapacity, maxOf) {
		now.MaxCapacity = known.MaxCapacity
	}
	view, policy := &View{Settings: now, Tags: live.Tags}, live.wakePolicy()
	if needed := now.ReachesZero() && !p.Serverless; (needed && wakes(what, policy, alarm)) || (!needed && (policy != nil || alarm != nil)) {
		view.WakeAlarm = what.WakeAlarm()
	}
	return view, nil
}

func (s *Service) observeRemains(ctx context.Context, what Scalable, live *Saved, p *Progress) (*View, error) {
	isAside, err := s.disown(ctx, what, live, p)
	if err != nil {
		return nil, err
	}
	p.ARN, p.Old = "", false
	switch alarm, err := s.findWakeAlarm(ctx, what, p); {
	case err != nil || alarm != nil:
		return &View{WakeAlarm: what.WakeAlarm()}, err
	case isAside:
		return &View{}, nil
	}
	return nil, nil
}
