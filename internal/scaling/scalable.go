package scaling

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

const (
	byInstances   = aastypes.ScalableDimensionSageMakerVariantDesiredInstanceCount
	byConcurrency = aastypes.ScalableDimensionSageMakerVariantDesiredProvisionedConcurrency
	byCopies      = aastypes.ScalableDimensionSageMakerInferenceComponentDesiredCopyCount
)

// Scalable names a variant of an endpoint, or else a component.
type Scalable struct{ Endpoint, Variant, Component string }

var scalableID = regexp.MustCompile(`^(?:endpoint/([a-zA-Z0-9-]+)/variant/([a-zA-Z0-9-]+)|inference-component/([a-zA-Z0-9-]+))$`)

// ParseScalable is the inverse of ID.
func ParseScalable(id string) (_ Scalable, ok bool) {
	m := scalableID.FindStringSubmatch(id)
	if m == nil {
		return Scalable{}, false
	}
	return Scalable{Endpoint: m[1], Variant: m[2], Component: m[3]}, true
}

// ID returns Application Auto Scaling's resource ID.
func (w Scalable) ID() string {
	if w.Component != "" {
		return "inference-component/" + w.Component
	}
	return "endpoint/" + w.Endpoint + "/variant/" + w.Variant
}

func (w Scalable) String() string {
	if w.Component != "" {
		return w.host().String()
	}
	return fmt.Sprintf("variant %q of %s", w.Variant, w.host())
}

func (w Scalable) host() catalog.Ref {
	if w.Component != "" {
		return catalog.ComponentRef(w.Component)
	}
	return catalog.EndpointRef(w.Endpoint)
}

// Moves reports whether this run creates or rolls out what a target scales. A component's target survives a rollout.
func (s *Service) Moves(what Scalable) bool {
	planned := s.catalog.Planned(what.host())
	return planned.Creates || (planned.Moves && what.Component == "")
}

// scaledFleet is what a target scales, as far as it decides which settings can work.
type scaledFleet struct {
	Scalable                    // with the endpoint and the variant of a component too
	variants catalog.Capacities // nil if they are not known
	config   *catalog.Spec      // nil if it is not known
	async    bool
	base     string // of an adapter

	running int32
	failure string
}

func (c *scaledFleet) dimension() aastypes.ScalableDimension {
	switch {
	case c.Component != "":
		return byCopies
	case c.variants[c.Variant].MaxConcurrency > 0:
		return byConcurrency
	default:
		return byInstances
	}
}

func (c *scaledFleet) setConfig(config *catalog.Spec) {
	c.config, c.variants, c.async = config, config.Capacities(), config.Config.AsyncInferenceConfig != nil
}

func (s *Service) setComponent(c *scaledFleet, live *catalog.Live) {
	component := live.Component
	c.Endpoint, c.Variant, c.base = aws.ToString(component.EndpointName), aws.ToString(component.VariantName), component.Base()
	_, c.running = component.Copies()
	c.failure = s.catalog.Secrets.Hide(live.Reason)
}

func (s *Service) setEndpoint(ctx context.Context, c *scaledFleet, e *catalog.Live) error {
	c.variants, c.async = e.Capacities(), e.Endpoint.AsyncInferenceConfig != nil
	if c.Component == "" {
		c.running, c.failure = cmp.Or(c.variants[c.Variant].Count, c.variants[c.Variant].Provisioned), s.catalog.Secrets.Hide(e.Reason)
	}
	config, err := s.catalog.Spec(ctx, catalog.ConfigRef(e.Config), catalog.Recent)
	if apierr.Missing(err, apierr.EndpointConfig) || s.aws.WarnIfDenied(ctx, err, "autoscaling is checked against less of its variant") {
		return nil
	} else if err != nil {
		return err
	}
	c.config = config
	for name, declared := range config.Capacities() {
		if live, running := c.variants[name]; running {
			live.Provisioned = cmp.Or(live.Provisioned, declared.Provisioned) // an autoscaler may have taken it to zero
			live.InstanceType, live.Managed, live.NoModel = declared.InstanceType, declared.Managed, declared.NoModel
			c.variants[name] = live
		}
	}
	return nil
}

// awaitScalable waits until a variant or component is in service, which registering it requires.
func (s *Service) awaitScalable(ctx context.Context, what Scalable) (*scaledFleet, error) {
	c := &scaledFleet{Scalable: what}
	host, err := s.awaitRest(ctx, what.host())
	if err != nil {
		return nil, err
	}
	if host.Status != catalog.InService {
		return nil, apierr.Problemf("Not in service", "%s is %s, and autoscaling can only be set up while it is InService. Repair it, and "+
			"apply again.\n\nReason: %s", what.host(), host.Status, cmp.Or(s.catalog.Secrets.Hide(host.Reason), "SageMaker gave none."))
	}
	if what.Component != "" {
		s.setComponent(c, host)
		host, err = s.awaitRest(ctx, catalog.EndpointRef(c.Endpoint))
	}
	if err != nil {
		return nil, err
	}
	return c, s.setEndpoint(ctx, c, host)
}

func (s *Service) awaitRest(ctx context.Context, ref catalog.Ref) (*catalog.Live, error) {
	live, err := s.catalog.Find(ctx, ref, time.Now())
	switch {
	case err != nil:
		return nil, err
	case live == nil:
		return nil, apierr.Problemf("Nothing to scale",
			"%s does not exist in %s. If this configuration creates it, refer to its resource, so that it comes first.", ref, s.aws.Region)
	case live.Busy():
		return s.catalog.Await(ctx, catalog.Watch{Ref: ref, Done: catalog.Resting})
	}
	return live, nil
}

// Waking says whether something that is at zero has to be woken.
type Waking int

// The answers.
const (
	WakingUnknown Waking = iota
	NeedsWaking
	WakesByItself
)

// Check refuses at plan what is known not to work by the time this run
// reaches the target. What is not known yet is checked by Autoscale.
func (s *Service) Check(ctx context.Context, what Scalable, a Autoscaling) (Waking, error) {
	c, err := s.foresee(ctx, what)
	switch {
	case err != nil || (c.variants == nil && c.Component == ""):
		return WakingUnknown, err
	case c.dimension() == byConcurrency:
		return WakesByItself, c.check(ctx, a)
	}
	return NeedsWaking, c.check(ctx, a)
}

func (s *Service) foresee(ctx context.Context, what Scalable) (*scaledFleet, error) {
	c := &scaledFleet{Scalable: what}
	if what.Component != "" && !s.Moves(what) && !s.aws.Offline {
		component, err := s.catalog.Describe(ctx, what.host())
		if err != nil {
			return c, apierr.IgnoreMissing(err, apierr.Component)
		}
		s.setComponent(c, component)
	}
	switch planned := s.catalog.Planned(catalog.EndpointRef(c.Endpoint)); {
	case planned.Spec != nil:
		c.setConfig(planned.Spec)
	case c.Endpoint != "" && !planned.Moves && !s.aws.Offline:
		e, err := s.catalog.Describe(ctx, catalog.EndpointRef(c.Endpoint))
		if err == nil && e.Status == catalog.InService {
			err = s.setEndpoint(ctx, c, e)
		}
		return c, apierr.IgnoreMissing(err, apierr.Endpoint)
	}
	return c, nil
}

var burstable = regexp.MustCompile(`^ml\.t\d`)

func (c *scaledFleet) check(ctx context.Context, a Autoscaling) error {
	const cannot = "Cannot be autoscaled"
	variant, exists := c.variants[c.Variant]
	switch {
	case c.base != "":
		return apierr.Problemf(cannot, "%s is an adapter, which has no copies of its own. Set inference_component_name to its base, %q.", c,
			c.base)
	case c.Component != "":
		if a.ReachesZero() && c.keepsInstances() {
			notice.Warn(ctx, "Instances do not scale to zero",
				"The copies of %s can reach zero, but variant %q of %s keeps its instances, and they are billed. "+
					`Give it managed_instance_scaling with status = "ENABLED" and min_instance_count = 0.`, c, c.Variant, catalog.EndpointRef(c.Endpoint))
		}
	case !exists:
		return apierr.Problemf("Nothing to scale", "variant_name is %q, but %s has only: %s.", c.Variant, c.host(),
			strings.Join(slices.Sorted(maps.Keys(c.variants)), ", "))
	case burstable.MatchString(variant.InstanceType):
		return apierr.Problemf(cannot, "%s runs on %s, and AWS does not scale burstable instances. Choose another instance type.", c,
			variant.InstanceType)
	case variant.MaxConcurrency > 0 && variant.Provisioned == 0:
		return apierr.Problemf(cannot,
			"%s is serverless and already scales by itself, down to zero. Only provisioned_concurrency can be autoscaled, and it has none.", c)
	case a.ReachesZero() && c.whyNotZero() != "":
		return apierr.Problemf("Cannot scale to zero", "min_capacity cannot be 0 for %s: %s", c, c.whyNotZero())
	case a.ReachesZero() && variant.MaxConcurrency > 0:
		notice.Warn(ctx, "AWS may refuse a min_capacity of 0", "Its API allows that for the provisioned concurrency of %s, but its guide asks "+
			"for at least 1. If it refuses, raise min_capacity.", c)
	case variant.MaxConcurrency > 0 && aws.ToInt32(a.MaxCapacity) > variant.MaxConcurrency:
		notice.Warn(ctx, "Capacity cannot reach max_capacity", "The provisioned concurrency of %s cannot rise above its max_concurrency of %d. "+
			"Raise that, or lower max_capacity.", c, variant.MaxConcurrency)
	}
	return c.checkMetrics(ctx, a.TargetTracking)
}

// whyNotZero returns "" for a variant that can be woken, or needs no waking.
func (c *scaledFleet) whyNotZero() string {
	switch variant := c.variants[c.Variant]; {
	case variant.MaxConcurrency > 0:
	case variant.NoModel:
		return "it hosts inference components. Let those scale to zero, and give the variant managed_instance_scaling with " +
			"min_instance_count = 0."
	case !c.async:
		return "a real-time variant has no queue to hold a request and no metric to wake it by, so AWS keeps one instance running. " +
			"Use asynchronous inference, a serverless variant or an inference component."
	}
	return ""
}

// keepsInstances reports whether a component's variant is known not to give up its last instance.
func (c *scaledFleet) keepsInstances() bool {
	if c.config == nil {
		return false
	}
	for _, v := range c.config.Variants() {
		if aws.ToString(v.VariantName) == c.Variant {
			return !c.variants[c.Variant].Managed || aws.ToInt32(cmp.Or(v.ManagedInstanceScaling.MinInstanceCount, new(int32(1)))) > 0
		}
	}
	return false
}
