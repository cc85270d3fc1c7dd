package catalog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// The statuses that endpoints and inference components share.
const (
	Creating  = string(types.EndpointStatusCreating)
	InService = string(types.EndpointStatusInService)
	Failed    = string(types.EndpointStatusFailed)
	Deleting  = string(types.EndpointStatusDeleting)
)

// Resting are the statuses that a fleet does not leave by itself.
var Resting = []string{InService, Failed, string(types.EndpointStatusOutOfService), string(types.EndpointStatusUpdateRollbackFailed)}

// Live is one read of a fleet: an endpoint or an inference component.
type Live struct {
	Ref                 Ref // as AWS spells it
	ARN, Status, Reason string
	Created, Modified   time.Time
	// Config is an endpoint's configuration, and Pending the one that it is moving to.
	Config, Pending string

	Endpoint  *sagemaker.DescribeEndpointOutput
	Component *Component
}

// Busy reports whether the fleet is on its way to another status.
func (l *Live) Busy() bool { return !slices.Contains(Resting, l.Status) }

// IsDead reports whether the fleet never serves again.
func (l *Live) IsDead() bool { return l.Status == Failed || l.Status == Deleting }

// Deployed returns what the fleet runs on: a configuration, or a component's models.
func (l *Live) Deployed() []Ref {
	if l.Component == nil {
		return Union([]Ref{ConfigRef(l.Config)})
	}
	return l.Component.Specs().Models()
}

// IsRollingOut reports whether the fleet is getting new instances or copies, and not just being scaled.
func (l *Live) IsRollingOut() bool {
	if l.Component == nil {
		return l.Pending != ""
	}
	desired, current := l.Component.Copies()
	return l.Busy() && desired == current
}

// NewShare returns the percentage of an endpoint's new instances that has traffic while SageMaker watches its alarms, and otherwise 0.
func (l *Live) NewShare() int32 {
	if l.Endpoint == nil || l.Endpoint.PendingDeploymentSummary == nil {
		return 0
	}
	isBaking := func(s types.ProductionVariantStatus) bool { return s.Status == types.VariantStatusBaking }
	for _, v := range l.Endpoint.PendingDeploymentSummary.ProductionVariants {
		if all := aws.ToInt32(v.DesiredInstanceCount); all > 0 && slices.ContainsFunc(v.VariantStatus, isBaking) {
			return 100 * aws.ToInt32(v.CurrentInstanceCount) / all
		}
	}
	return 0
}

// IsAtZero reports whether the fleet has been scaled to no instances or copies at all.
func (l *Live) IsAtZero() bool {
	if l.Component != nil {
		desired, _ := l.Component.Copies()
		return desired == 0 && l.Component.RuntimeConfig != nil
	}
	running := func(c Capacity) bool { return c.Count > 0 || c.MaxConcurrency > 0 }
	return l.Endpoint.AsyncInferenceConfig != nil && !slices.ContainsFunc(slices.Collect(maps.Values(l.Capacities())), running)
}

// Started returns when the instances that serve now were started; zero if AWS does not say.
func (l *Live) Started() time.Time {
	images := l.deployedImages()
	if len(images) == 0 {
		return time.Time{}
	}
	return aws.ToTime(images[0].ResolutionTime)
}

func (l *Live) deployedImages() (images []types.DeployedImage) {
	if l.Endpoint != nil {
		for _, v := range slices.Concat(l.Endpoint.ProductionVariants, l.Endpoint.ShadowProductionVariants) {
			images = append(images, v.DeployedImages...)
		}
		return images
	}
	specs := l.Component.Specifications
	if l.Component.Specification != nil {
		specs = append([]types.InferenceComponentSpecificationSummary{*l.Component.Specification}, specs...)
	}
	for _, spec := range specs {
		if spec.Container != nil && spec.Container.DeployedImage != nil {
			images = append(images, *spec.Container.DeployedImage)
		}
	}
	return images
}

// RunsOtherImages reports whether AWS shows the fleet to have been started from an image that the content does not name.
func (l *Live) RunsOtherImages(c Content) bool {
	differs := func(shown []types.DeployedImage, part Content) bool {
		return len(part.Models) > 0 && !part.IsOpaque() && slices.ContainsFunc(shown, func(image types.DeployedImage) bool {
			return image.SpecifiedImage != nil && !slices.Contains(part.Images(), *image.SpecifiedImage)
		})
	}
	if l.Endpoint == nil {
		return differs(l.deployedImages(), c)
	}
	variants := slices.Concat(l.Endpoint.ProductionVariants, l.Endpoint.ShadowProductionVariants)
	return slices.ContainsFunc(variants, func(v types.ProductionVariantSummary) bool {
		return differs(v.DeployedImages, c.Variant(aws.ToString(v.VariantName)))
	})
}

// Shadows names an endpoint's variants that answer nobody.
func (l *Live) Shadows() (names []string) {
	for _, v := range cmp.Or(l.Endpoint, &sagemaker.DescribeEndpointOutput{}).ShadowProductionVariants {
		names = append(names, aws.ToString(v.VariantName))
	}
	return names
}

// ExpectModified notes that a fleet was, or may have been, modified at a time by AWS's clock.
func (c *Catalog) ExpectModified(ref Ref, at time.Time) {
	if known, _ := c.modified.Load(ref); at.After(known) {
		c.modified.Store(ref, at)
	}
}

// Describe reads a fleet. Reads can go back in time, so one that is older than
// what this run knows is repeated for a moment.
func (c *Catalog) Describe(ctx context.Context, ref Ref) (*Live, error) {
	errStale := errors.New("the read is stale")
	known, _ := c.modified.Load(ref)
	var live *Live
	err := wait.Retry(ctx, wait.SecondLook, func(err error) bool { return errors.Is(err, errStale) }, func() (err error) {
		live, err = c.describeFleet(ctx, ref)
		if err == nil && live.Modified.Before(known) {
			return errStale
		}
		return err
	})
	if errors.Is(err, errStale) {
		err = ctx.Err()
	}
	if apierr.Missing(err, ref.Kind) {
		c.lastReads.Delete(ref)
	}
	if err != nil {
		return nil, err
	}
	c.modified.Store(ref, live.Modified)
	c.lastReads.Store(ref, live)
	return live, nil
}

func (c *Catalog) describeFleet(ctx context.Context, ref Ref) (*Live, error) {
	if ref.Kind == apierr.Component {
		return c.describeComponent(ctx, ref.Name)
	}
	e, err := c.AWS.SageMaker().DescribeEndpoint(ctx, &sagemaker.DescribeEndpointInput{EndpointName: &ref.Name})
	if err != nil {
		return nil, err
	}
	pending := cmp.Or(e.PendingDeploymentSummary, &types.PendingDeploymentSummary{})
	return &Live{
		Ref: EndpointRef(aws.ToString(e.EndpointName)), ARN: aws.ToString(e.EndpointArn), Endpoint: e,
		Status: string(e.EndpointStatus), Reason: aws.ToString(e.FailureReason),
		Created: aws.ToTime(e.CreationTime), Modified: aws.ToTime(e.LastModifiedTime),
		Config: aws.ToString(e.EndpointConfigName), Pending: aws.ToString(pending.EndpointConfigName),
	}, nil
}

// Find is Describe, with nil for a fleet that is gone. The absence of one that was created moments ago is confirmed.
func (c *Catalog) Find(ctx context.Context, ref Ref, created time.Time) (*Live, error) {
	return object.Find(ctx, ref.Kind, created, func() (*Live, error) { return c.Describe(ctx, ref) })
}

// LastRead is Find, unless this run has read the fleet already.
func (c *Catalog) LastRead(ctx context.Context, ref Ref, created time.Time) (*Live, error) {
	if live, ok := c.lastReads.Load(ref); ok {
		return live, nil
	}
	return c.Find(ctx, ref, created)
}

// LastSeen returns this run's last read of a fleet, and whether that has found it.
func (c *Catalog) LastSeen(ref Ref) (*Live, bool) { return c.lastReads.Load(ref) }

// Since is Find for a fleet that was modified at a time, unless this run has read it since.
func (c *Catalog) Since(ctx context.Context, ref Ref, modified time.Time) (*Live, error) {
	if live, ok := c.lastReads.Load(ref); ok && !live.Modified.Before(modified) {
		return live, nil
	}
	c.ExpectModified(ref, modified)
	return c.Find(ctx, ref, modified)
}

// FindTagged is Find, and reads the tags too.
func (c *Catalog) FindTagged(ctx context.Context, ref Ref, created time.Time) (*Live, object.Tags, error) {
	return c.FindKnown(ctx, Known{Ref: ref, Created: created, IsUnchanged: func(*Live) bool { return false }})
}

// Known is a fleet as state has it.
type Known struct {
	Ref     Ref
	Created time.Time
	// ARN, if set, has the tags listed while the fleet is described.
	ARN string
	// IsUnchanged reports whether a read shows what state knows.
	IsUnchanged func(*Live) bool
	// IsRefresh says that such a read will do from any time in this run.
	IsRefresh bool
}

// FindKnown is FindTagged, and quicker for a fleet that is unchanged.
func (c *Catalog) FindKnown(ctx context.Context, k Known) (live *Live, _ object.Tags, err error) {
	tags := c.tagsBeside(ctx, k.ARN, func() bool {
		if live, _ = c.LastSeen(k.Ref); live == nil || !k.IsRefresh || !k.IsUnchanged(live) {
			live, err = c.Find(ctx, k.Ref, k.Created)
		}
		return live != nil && k.IsUnchanged(live)
	})
	if live == nil || tags != nil {
		return live, tags, err
	}
	tags, err = object.ListTags(ctx, c.AWS, live.ARN)
	if apierr.Is(err, apierr.Invalid, apierr.NotFound) { // ListTags has no error of its own for a fleet that has gone since the read
		if now, again := c.Find(ctx, k.Ref, time.Time{}); again == nil && (now == nil || now.Status == Deleting) {
			return nil, nil, nil
		}
	}
	return live, tags, err
}

// Watch is a wait for a fleet.
type Watch struct {
	Ref Ref
	// Created, if set, makes a later fleet of the same name count as this one being gone.
	Created      time.Time
	Done, Failed []string
	// Status, if set, sees each read and says what status it counts as.
	Status func(*Live) string
}

// Await waits as wait.For does.
func (c *Catalog) Await(ctx context.Context, w Watch) (*Live, error) {
	probe := func(ctx context.Context) (*Live, wait.State, error) {
		live, err := c.Describe(ctx, w.Ref)
		if err != nil || (!w.Created.IsZero() && live.Created.After(w.Created)) {
			return nil, wait.State{Status: wait.Gone}, apierr.IgnoreMissing(err, w.Ref.Kind)
		}
		state := wait.State{Status: live.Status}
		if live.Endpoint != nil || live.Status == Failed { // a component keeps the reason of an earlier failure
			state.Reason = c.Secrets.Hide(live.Reason)
		}
		if w.Status != nil {
			state.Status = w.Status(live)
		}
		return live, state, nil
	}
	return wait.For(ctx, wait.Spec[*Live]{What: w.Ref.String(), Done: w.Done, Failed: w.Failed, Probe: probe})
}
