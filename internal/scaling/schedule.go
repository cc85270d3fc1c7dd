package scaling

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Schedule is a scheduled action: at its times it sets one or both bounds of the range.
type Schedule struct {
	Name, Expression, Timezone string
	StartTime, EndTime         *time.Time
	MinCapacity, MaxCapacity   *int32
}

func (live *Saved) schedules() []Schedule {
	var all []Schedule
	for _, action := range live.Actions {
		s := Schedule{
			Name: aws.ToString(action.ScheduledActionName), Expression: aws.ToString(action.Schedule), Timezone: aws.ToString(action.Timezone),
			StartTime: action.StartTime, EndTime: action.EndTime,
		}
		if bounds := action.ScalableTargetAction; bounds != nil {
			s.MinCapacity, s.MaxCapacity = bounds.MinCapacity, bounds.MaxCapacity
		}
		all = append(all, s)
	}
	return all
}

// drops reports whether an edit leaves out something that PutScheduledAction would keep.
func (s Schedule) drops(old Schedule) bool {
	return (s.Timezone == "" && old.Timezone != "") || (s.MinCapacity == nil && old.MinCapacity != nil) ||
		(s.MaxCapacity == nil && old.MaxCapacity != nil)
}

func (s *Service) putSchedules(ctx context.Context, live *Saved, wanted []Schedule) error {
	existing := map[string]Schedule{}
	for _, old := range live.schedules() {
		existing[old.Name] = old
	}
	for _, w := range wanted {
		old := existing[w.Name]
		delete(existing, w.Name)
		if object.Hash(old) == object.Hash(w) {
			continue
		}
		if w.drops(old) {
			if err := s.deleteAction(ctx, live, w.Name); err != nil {
				return err
			}
		}
		in := object.Convert[aas.PutScheduledActionInput](&live.Target)
		in.ScheduledActionName, in.Schedule, in.Timezone = &w.Name, &w.Expression, unlessEmpty(w.Timezone)
		in.StartTime, in.EndTime, in.ScalableTargetAction = w.StartTime, w.EndTime, object.Convert[aastypes.ScalableTargetAction](&w)
		if err := s.putAction(ctx, in); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(existing)) {
		if err := s.deleteAction(ctx, live, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) deleteAction(ctx context.Context, live *Saved, name string) error {
	in := object.Convert[aas.DeleteScheduledActionInput](&live.Target)
	in.ScheduledActionName = &name
	return ensureDeleted(ctx, func() error {
		_, err := s.aws.Scaling().DeleteScheduledAction(ctx, in)
		return err
	})
}
