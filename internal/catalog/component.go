package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
)

// Component is an inference component as SageMaker describes it.
type Component sagemaker.DescribeInferenceComponentOutput

// Base returns the component that loads an adapter, and "" for any other.
func (c *Component) Base() string {
	return aws.ToString(cmp.Or(c.Specification, &types.InferenceComponentSpecificationSummary{}).BaseInferenceComponentName)
}

// Copies returns how many copies the component is meant to run, and how many it does.
func (c *Component) Copies() (desired, current int32) {
	runtime := cmp.Or(c.RuntimeConfig, &types.InferenceComponentRuntimeConfigSummary{})
	return aws.ToInt32(runtime.DesiredCopyCount), aws.ToInt32(runtime.CurrentCopyCount)
}

// ResolvedImage returns the image that the component runs on an instance type, by digest; "" if AWS does not say.
func (c *Component) ResolvedImage(instanceType string) string {
	spec := c.Specification
	for i := range c.Specifications {
		if string(c.Specifications[i].InstanceType) == instanceType {
			spec = &c.Specifications[i]
		}
	}
	if spec == nil || spec.Container == nil || spec.Container.DeployedImage == nil {
		return ""
	}
	return aws.ToString(spec.Container.DeployedImage.ResolvedImage)
}

func (c *Catalog) describeComponent(ctx context.Context, name string) (*Live, error) {
	out, err := c.AWS.SageMaker().DescribeInferenceComponent(ctx, &sagemaker.DescribeInferenceComponentInput{InferenceComponentName: &name})
	if err != nil {
		return nil, err
	}
	component := (*Component)(out)
	c.LearnSecrets(component.Specs())
	return &Live{
		Ref: ComponentRef(aws.ToString(out.InferenceComponentName)), ARN: aws.ToString(out.InferenceComponentArn), Component: component,
		Status: string(out.InferenceComponentStatus), Reason: aws.ToString(out.FailureReason),
		Created: aws.ToTime(out.CreationTime), Modified: aws.ToTime(out.LastModifiedTime),
	}, nil
}

// LearnSecrets notes those in the environments of a component's containers.
func (c *Catalog) LearnSecrets(specs ComponentSpecs) {
	for _, spec := range specs.All() {
		if spec.Container != nil {
			c.Secrets.Learn(spec.Container.Environment)
		}
	}
}

// ComponentsOn reads the inference components of an endpoint.
func (c *Catalog) ComponentsOn(ctx context.Context, endpoint string) ([]*Live, error) {
	entries, err := c.rosterOf(ctx, endpoint, Fresh)
	if err != nil {
		return nil, err
	}
	var all []*Live
	for _, entry := range entries {
		live, err := c.Find(ctx, entry.Ref, time.Time{})
		if err != nil {
			return nil, err
		}
		if live != nil {
			all = append(all, live)
		}
	}
	return all, nil
}

// IsOrphan reports whether a fleet is a component whose endpoint is gone. The component itself may still say InService.
func (c *Catalog) IsOrphan(ctx context.Context, l *Live) (bool, error) {
	if l.Component == nil {
		return false, nil
	}
	host, err := c.LastRead(ctx, EndpointRef(aws.ToString(l.Component.EndpointName)), l.Created)
	if c.AWS.WarnIfDenied(ctx, err, "it cannot tell whether an inference component's endpoint is still there") {
		return false, nil
	}
	return err == nil && (host == nil || host.Created.After(l.Created) || host.IsDead()), err
}

// roster is a list of an endpoint's components.
type roster struct {
	entries  []Entry
	listedAt time.Time
}

// AdaptersOf returns the adapters of a component, from a list of its endpoint's components that is at most maxAge old.
// What a component's base is never changes, so any read of this run will do for that.
func (c *Catalog) AdaptersOf(ctx context.Context, endpoint, base string, maxAge time.Duration) (adapters []Ref, _ error) {
	defer c.adapterSearch.Take()()
	entries, err := c.rosterOf(ctx, endpoint, maxAge)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		live, err := c.Since(ctx, entry.Ref, entry.Created)
		if err != nil {
			return nil, err
		}
		if live != nil && live.Component != nil && strings.EqualFold(live.Component.Base(), base) {
			adapters = append(adapters, live.Ref)
		}
	}
	return adapters, nil
}

func (c *Catalog) rosterOf(ctx context.Context, endpoint string, maxAge time.Duration) ([]Entry, error) {
	if known, ok := c.rosters.Load(endpoint); ok && time.Since(known.listedAt) < maxAge {
		return known.entries, nil
	}
	fresh := roster{listedAt: time.Now()}
	for entry, err := range c.List(ctx, apierr.Component, Filter{Endpoint: &endpoint, ByName: true}) {
		if err != nil {
			return nil, err
		}
		fresh.entries = append(fresh.entries, entry)
	}
	c.rosters.Store(endpoint, fresh)
	return fresh.entries, nil
}
