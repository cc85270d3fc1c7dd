package scaling

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	aastypes "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Saved is all that Application Auto Scaling holds about one target, and
// forgets when the target is deregistered.
type Saved struct {
	Target   aastypes.ScalableTarget    `json:"target"`
	Tags     object.Tags                `json:"tags,omitempty"`
	Policies []aastypes.ScalingPolicy   `json:"policies,omitempty"`
	Actions  []aastypes.ScheduledAction `json:"actions,omitempty"`
	// Links say which alarms run its step policies. AWS takes a policy out of them when it goes.
	Links []Link `json:"links,omitempty"`
}

// Variant returns the name of what the target scales.
func (live *Saved) Variant() string { return path.Base(aws.ToString(live.Target.ResourceId)) }

// Targets are the registered variants of an endpoint, or a registered component, by name.
type Targets map[string]aastypes.ScalableTarget

// Has reports whether an autoscaler owns the count of a variant or component.
func (t Targets) Has(name string) bool {
	_, ok := t[name]
	return ok
}

// TargetsOf finds the targets of a fleet.
func (s *Service) TargetsOf(ctx context.Context, fleet *catalog.Live) (Targets, error) {
	var ids []string
	if fleet.Component != nil {
		ids = append(ids, Scalable{Component: fleet.Ref.Name}.ID())
	} else {
		for _, variant := range slices.Sorted(maps.Keys(fleet.Capacities())) {
			ids = append(ids, Scalable{Endpoint: fleet.Ref.Name, Variant: variant}.ID())
		}
	}
	found, err := s.describeTargets(ctx, ids...)
	if s.aws.WarnIfDenied(ctx, err, "it cannot tell which counts an autoscaler owns, and treats each as set by the configuration") {
		err = nil
	}
	targets := Targets{}
	for _, t := range found {
		targets[path.Base(aws.ToString(t.ResourceId))] = t
	}
	return targets, err
}

// Save reads all that belongs to the targets.
func (s *Service) Save(ctx context.Context, targets Targets) ([]Saved, error) {
	var all []Saved
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		saved, err := s.readScaling(ctx, targets[name])
		if err != nil {
			return nil, err
		}
		for i := range saved.Policies {
			saved.Policies[i].Alarms = nil // AWS makes its own again, and the rest are in Links
		}
		saved.Links, err = s.findLinks(ctx, saved.Policies)
		if err != nil {
			return nil, err
		}
		all = append(all, saved)
	}
	return all, nil
}

// CheckRestorable registers a target again as it is. That changes nothing, but has AWS check the permissions that Restore will need.
func (s *Service) CheckRestorable(ctx context.Context, saved Saved) error {
	in := object.Convert[aas.RegisterScalableTargetInput](&saved.Target)
	in.RoleARN = nil
	return s.register(ctx, in, nil)
}

// Deregister removes a target that has been saved.
func (s *Service) Deregister(ctx context.Context, saved Saved) error {
	return s.deregister(ctx, saved.Target)
}

// Restoration asks for saved targets to be registered again.
type Restoration struct {
	Endpoint *catalog.Live
	// Declared is what its configuration says of the variants.
	Declared catalog.Capacities
	Saved    []Saved
	// Insist keeps a target that AWS refuses for a reason that the provider does not know, and fails.
	Insist bool
}

// Restore registers saved targets again, as far as the endpoint still has their variants. It can be repeated.
func (s *Service) Restore(ctx context.Context, r Restoration) error {
	const dropped = "Autoscaling was dropped"
	for _, saved := range r.Saved {
		now, running := r.Endpoint.Capacities()[saved.Variant()]
		if serverless := saved.Target.ScalableDimension == byConcurrency; !running || serverless != (now.MaxConcurrency > 0) {
			notice.Warn(ctx, dropped, "Variant %q of %s is gone, and with it its scalable target, %d policies and %d scheduled actions. "+
				"If another variant takes its place, set autoscaling up for that one.",
				saved.Variant(), r.Endpoint.Ref, len(saved.Policies), len(saved.Actions))
			continue
		}
		live, err := s.registerAgain(ctx, saved)
		if apierr.Is(err, apierr.Invalid) && (!r.Insist || r.cannotScale(saved)) {
			notice.Warn(ctx, dropped, "Variant %q of %s can no longer be autoscaled: %s", saved.Variant(), r.Endpoint.Ref, apierr.Explain(err))
			continue
		}
		// Another mark means that its owner has declared it anew since, with all that it is to have.
		if err == nil && s.gate.MarkIn(live.Tags) == s.gate.MarkIn(saved.Tags) {
			err = s.restorePolicies(ctx, saved, live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// registerAgain returns the target as it then is. One that exists is not changed: it may be later than the saved one.
func (s *Service) registerAgain(ctx context.Context, saved Saved) (*Saved, error) {
	what, _ := ParseScalable(aws.ToString(saved.Target.ResourceId))
	live, err := s.findScaling(ctx, what)
	if err != nil || live != nil {
		return live, err
	}
	in := object.Convert[aas.RegisterScalableTargetInput](&saved.Target)
	in.RoleARN = nil // SageMaker's targets always use the service-linked role
	return &Saved{Tags: saved.Tags}, s.register(ctx, in, saved.Tags)
}

// cannotScale reports whether a variant has become one that AWS is known not to take the target for.
func (r Restoration) cannotScale(saved Saved) bool {
	variant := r.Declared[saved.Variant()]
	idles := variant.NoModel || r.Endpoint.Endpoint.AsyncInferenceConfig != nil
	return burstable.MatchString(variant.InstanceType) || (aws.ToInt32(saved.Target.MinCapacity) == 0 && !idles)
}

// restorePolicies adds the policies and scheduled actions that a target lacks.
func (s *Service) restorePolicies(ctx context.Context, saved Saved, live *Saved) error {
	var errs []error
	for _, policy := range saved.Policies {
		var arn string
		name := aws.ToString(policy.PolicyName)
		var err error
		if i := slices.IndexFunc(live.Policies, func(p aastypes.ScalingPolicy) bool { return aws.ToString(p.PolicyName) == name }); i >= 0 {
			arn = aws.ToString(live.Policies[i].PolicyARN)
		} else {
			arn, err = s.putPolicy(ctx, object.Convert[aas.PutScalingPolicyInput](&policy))
		}
		if err == nil && policy.PolicyType == aastypes.PolicyTypeStepScaling {
			err = s.relink(ctx, saved, policy, arn)
		}
		errs = append(errs, err)
	}
	for _, action := range saved.Actions {
		isSame := func(a aastypes.ScheduledAction) bool {
			return aws.ToString(a.ScheduledActionName) == aws.ToString(action.ScheduledActionName)
		}
		if !slices.ContainsFunc(live.Actions, isSame) {
			errs = append(errs, s.putAction(ctx, object.Convert[aas.PutScheduledActionInput](&action)))
		}
	}
	return errors.Join(errs...)
}

// Managed returns the live capacities of an endpoint as a deployment should
// record them: a count that an autoscaler owns stays as it was declared.
func (s *Service) Managed(ctx context.Context, e *catalog.Live, declared catalog.Capacities) (_ catalog.Capacities, err error) {
	live := e.Capacities()
	var targets Targets
	for name, now := range live {
		was := declared[name]
		if was.NoModel {
			now.Weight = was.Weight
		}
		scaled := now.Count != was.Count || now.Provisioned != was.Provisioned
		if scaled && !was.Managed && targets == nil {
			targets, err = s.TargetsOf(ctx, e)
		}
		if was.Managed || targets.Has(name) {
			now.Count, now.Provisioned = was.Count, was.Provisioned
		}
		live[name] = now
	}
	return live, err
}
