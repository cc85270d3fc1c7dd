package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

func (e *endpoint) update(ctx context.Context) error {
	// SageMaker refuses to change the instance type of a registered variant, or to remove one.
	inTheWay := maps.Clone(e.targets)
	maps.DeleteFunc(inTheWay, func(variant string, _ aastypes.ScalableTarget) bool {
		was, known := e.Record.Serving.Declared[variant]
		will, stays := e.wanted[variant]
		return e.wanted == nil || (stays && (!known || was.InstanceType == will.InstanceType))
	})
	if err := e.moveAside(ctx, inTheWay); err != nil {
		return err
	}
	in := e.input
	in.DeploymentConfig = e.stages.ForEndpoint(in.DeploymentConfig, e.watching())
	_, err := e.switchTo(ctx, in, e.Record.Target.Config)
	if apierr.Is(err, apierr.Invalid) {
		serving, _ := e.Catalog.Spec(ctx, catalog.ConfigRef(e.Live.Config), catalog.ThisRun) // it only adds to the message
		if refusal := catalog.RefusalOf(serving, e.asking.Config); refusal != nil {
			return fmt.Errorf("%w\n\n%s", err, refusal)
		}
	}
	return err
}

func (e *endpoint) canRevert(way *wayBack) bool {
	return e.Record.Fallback.Config != e.Record.Serving.Config || len(way.standIns) > 0
}

func (e *endpoint) revert(ctx context.Context) error {
	r := e.Record
	// No deployment policy: going back should be quick, and its alarms may be firing.
	in := sagemaker.UpdateEndpointInput{EndpointName: &e.Name}
	sameVariants := slices.Equal(slices.Sorted(maps.Keys(r.Capacity)), slices.Sorted(maps.Keys(e.Live.Capacities())))
	if sameVariants && !r.Capacity.AnyServerless() {
		in.RetainAllVariantProperties = new(true)
	}
	arrived, err := e.switchTo(ctx, in, r.Fallback.Config)
	if err != nil {
		return err
	}
	if !arrived {
		return fmt.Errorf("it is %s on %s. %s", e.Live.Status, e.named(e.Live.Config), e.Catalog.Secrets.Hide(e.Live.Reason))
	}
	return nil
}

// regain does not insist on what SageMaker refuses: that would keep the autoscaling from coming back.
func (e *endpoint) regain(ctx context.Context) error {
	err := e.resize(ctx, e.Record.Capacity)
	if err == nil || ctx.Err() != nil || !isSettled(Restore, err) {
		return err
	}
	notice.Warn(ctx, "Counts or weights were not restored",
		"%s is back on its old configuration, but not at its old capacity: %s", e.ref, apierr.Explain(err))
	return nil
}

// switchTo updates the endpoint to another configuration, and remedies each refusal that it can.
func (e *endpoint) switchTo(ctx context.Context, in sagemaker.UpdateEndpointInput, config string) (arrived bool, err error) {
	in.EndpointConfigName = &config
	reached := func(live *catalog.Live) bool { return strings.EqualFold(live.Config, config) }
	movedAside := !e.PreserveScaling
	return e.change(ctx, reached, func(watched context.Context) error {
		var refusal error
		remediable := func(err error) bool {
			return errors.Is(err, refusal) && (apierr.Missing(err, apierr.EndpointConfig) || (apierr.Is(err, apierr.ScalingBlock) && !movedAside))
		}
		return wait.Retry(ctx, wait.Visibility, remediable, func() error {
			movedAside = movedAside || apierr.Is(refusal, apierr.ScalingBlock)
			if err := e.remedy(ctx, refusal, config); err != nil {
				return err
			}
			_, refusal = e.Catalog.AWS.SageMaker().UpdateEndpoint(watched, &in)
			return refusal
		})
	})
}

func (e *endpoint) remedy(ctx context.Context, refusal error, config string) error {
	if apierr.Missing(refusal, apierr.EndpointConfig) {
		return e.placeStandIn(ctx, config)
	}
	if !apierr.Is(refusal, apierr.ScalingBlock) {
		return nil
	}
	targets, err := e.Scaling.TargetsOf(ctx, e.Live)
	if err != nil {
		return err
	}
	return e.moveAside(ctx, targets)
}

// moveAside saves and deregisters targets. One that cannot be read or deregistered stays, and SageMaker then refuses the update.
func (e *endpoint) moveAside(ctx context.Context, targets scaling.Targets) error {
	const loss = "a variant with autoscaling cannot be removed or given another instance type"
	if !e.PreserveScaling || len(targets) == 0 {
		return nil
	}
	saved, err := e.Scaling.Save(ctx, targets)
	if e.Catalog.AWS.WarnIfDenied(ctx, err, loss) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, one := range saved {
		if err := e.Scaling.CheckRestorable(ctx, one); apierr.Is(err, apierr.Denied) {
			return fmt.Errorf("its autoscaling has to be deregistered for this update, and was not, because it could not be restored: %w", err)
		}
	}
	r := e.Record
	before := r.Scaling
	r.Scaling = slices.Concat(before, saved)
	r.Seq++
	if err := e.store.save(ctx, r, e.asking.Config); err != nil {
		r.Scaling = before
		return fmt.Errorf("its autoscaling has to be deregistered for this update, and was not, because a killed process would lose it. "+
			"It could not be saved in AWS first: %w", err)
	}
	for i, one := range saved {
		err := e.Scaling.Deregister(ctx, one)
		if e.Catalog.AWS.WarnIfDenied(ctx, err, loss) {
			r.Scaling = slices.Concat(before, saved[:i])
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// placeStandIn puts a configuration under the name that the endpoint runs on, if
// that has been deleted: SageMaker refuses to update an endpoint without one.
func (e *endpoint) placeStandIn(ctx context.Context, next string) error {
	old := catalog.ConfigRef(e.Live.Config)
	_, err := e.Catalog.Spec(ctx, old, catalog.Fresh)
	if !apierr.Missing(err, old.Kind) {
		return err
	}
	template, err := e.Catalog.Spec(ctx, catalog.ConfigRef(next), catalog.Recent)
	if err != nil {
		return err
	}
	e.Record.StandIn = old.Name
	e.Record.Seq++
	if err := e.saveIfPossible(ctx); err != nil {
		return err
	}
	_, err = e.Catalog.Create(ctx, template.Renamed(old.Name), e.Tags.Marked(catalog.MarkStandIn, e.Catalog.Workspace))
	return err
}
