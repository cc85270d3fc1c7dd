package catalog

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
)

// Spec is one of the two immutable objects, a model or an endpoint
// configuration, in the form that creates it. Remembered Specs are shared:
// change only copies.
type Spec struct {
	Model  *sagemaker.CreateModelInput
	Config *sagemaker.CreateEndpointConfigInput

	ARN     string // these two are set once it exists
	Created time.Time
	Tags    object.Tags // set by Lookup

	readAt time.Time
}

// Ref names the object.
func (s *Spec) Ref() Ref {
	if s.Model != nil {
		return ModelRef(aws.ToString(s.Model.ModelName))
	}
	return ConfigRef(aws.ToString(s.Config.EndpointConfigName))
}

// ID returns that of an object that exists.
func (s *Spec) ID() ID { return IDOf(s.Ref(), s.Created) }

// Renamed returns a copy under another name.
func (s *Spec) Renamed(name string) *Spec {
	if s.Model != nil {
		in := *s.Model
		in.ModelName = &name
		return &Spec{Model: &in}
	}
	in := *s.Config
	in.EndpointConfigName = &name
	return &Spec{Config: &in}
}

// FlatFields is the object's content, without its name.
func (s *Spec) FlatFields() object.FlatFields {
	fields := object.FlatFieldsOf(s.Config)
	if s.Model != nil {
		fields = object.FlatFieldsOf(s.Model)
	}
	delete(fields, ".ModelName")
	delete(fields, ".EndpointConfigName")
	if fields[".EnableNetworkIsolation"] == "false" {
		delete(fields, ".EnableNetworkIsolation")
	}
	return fields
}

// Variants returns a configuration's production and shadow variants.
func (s *Spec) Variants() []types.ProductionVariant {
	if s.Config == nil {
		return nil
	}
	return slices.Concat(s.Config.ProductionVariants, s.Config.ShadowProductionVariants)
}

// Shadows names a configuration's variants that answer nobody.
func (s *Spec) Shadows() (names []string) {
	for _, v := range s.Config.ShadowProductionVariants {
		names = append(names, aws.ToString(v.VariantName))
	}
	return names
}

// EditVariants returns a copy of a configuration with each variant edited.
func (s *Spec) EditVariants(edit func(*types.ProductionVariant)) *Spec {
	in := *s.Config
	for _, variants := range []*[]types.ProductionVariant{&in.ProductionVariants, &in.ShadowProductionVariants} {
		*variants = slices.Clone(*variants)
		for i := range *variants {
			v := &(*variants)[i]
			v.InstancePools = slices.Clone(v.InstancePools)
			if v.ServerlessConfig != nil {
				v.ServerlessConfig = new(*v.ServerlessConfig)
			}
			edit(v)
		}
	}
	return &Spec{Config: &in}
}

// WithModels returns a copy of a configuration that names other models.
func (s *Spec) WithModels(rename func(string) string) *Spec {
	renamed := func(name *string) *string {
		if name == nil {
			return nil
		}
		return new(rename(*name))
	}
	return s.EditVariants(func(v *types.ProductionVariant) {
		v.ModelName = renamed(v.ModelName)
		for i, pool := range v.InstancePools {
			v.InstancePools[i].ModelNameOverride = renamed(pool.ModelNameOverride)
		}
	})
}

// Models returns the models that a configuration names.
func (s *Spec) Models() []Ref {
	var refs []Ref
	for _, v := range s.Variants() {
		refs = appendNamed(refs, v.ModelName)
		for _, pool := range v.InstancePools {
			refs = appendNamed(refs, pool.ModelNameOverride)
		}
	}
	return refs
}

func appendNamed(refs []Ref, model *string) []Ref {
	if aws.ToString(model) == "" {
		return refs
	}
	return Union(refs, []Ref{ModelRef(*model)})
}

// HostsComponents reports whether a configuration has a variant without a model.
func (s *Spec) HostsComponents() bool {
	return slices.ContainsFunc(s.Variants(), func(v types.ProductionVariant) bool { return v.ModelName == nil })
}

// Covers reports whether an object that was read holds all that another was sent with.
func (s *Spec) Covers(sent *Spec) bool { return s.FlatFields().Covers(sent.FlatFields()) }

// SurelyDiffers reports whether an object that is made from next is going to be described otherwise, whatever AWS fills in or leaves out.
func (s *Spec) SurelyDiffers(next *Spec) bool {
	old, wanted := s.FlatFields(), next.FlatFields()
	for _, pair := range [][2]object.FlatFields{{old, wanted}, {wanted, old}} {
		for path, value := range pair[0] {
			if other, inBoth := pair[1][path]; other != value && (inBoth || strings.Contains(path, ".Environment[")) {
				return true
			}
		}
	}
	return false
}

// HasSecrets reports whether a model has write-only variables.
func (s *Spec) HasSecrets() bool { return Content{Models: []*Spec{s}}.HasSecrets() }

// HasSecretsOf reports whether two models have the same write-only variables, which no hash covers.
func (s *Spec) HasSecretsOf(other *Spec) bool {
	return slices.EqualFunc(s.containers(), other.containers(), func(a, b types.ContainerDefinition) bool {
		_, _, ours := secretenv.Split(a.Environment)
		_, _, theirs := secretenv.Split(b.Environment)
		return maps.Equal(ours, theirs)
	})
}

// HasEnvironmentsOf reports whether two models have the same variables.
func (s *Spec) HasEnvironmentsOf(other *Spec) bool {
	return slices.EqualFunc(s.containers(), other.containers(), func(a, b types.ContainerDefinition) bool {
		return maps.Equal(a.Environment, b.Environment)
	})
}

// Packages names the model packages that a model runs.
func (s *Spec) Packages() (names []string) {
	for _, c := range s.containers() {
		if c.ModelPackageName != nil {
			names = append(names, *c.ModelPackageName)
		}
	}
	return names
}

// InstanceTypesOf returns those that a variant may run on.
func InstanceTypesOf(v types.ProductionVariant) (all []string) {
	if v.InstanceType != "" {
		all = append(all, string(v.InstanceType))
	}
	for _, pool := range v.InstancePools {
		all = append(all, string(pool.InstanceType))
	}
	return all
}

func (s *Spec) containers() []types.ContainerDefinition {
	if s.Model == nil {
		return nil
	}
	if s.Model.PrimaryContainer != nil {
		return []types.ContainerDefinition{*s.Model.PrimaryContainer}
	}
	return s.Model.Containers
}

// Sendable returns a Spec that Create accepts. What Describe returns is not one: it may name an
// archive in two ways, and gives a variant values that SageMaker refuses to be told.
func (s *Spec) Sendable() *Spec {
	if s.Model != nil {
		return s.EditContainers(func(_ int, c *types.ContainerDefinition) {
			if IsMirrored(c) {
				c.ModelDataSource = nil
			}
		})
	}
	return s.EditVariants(func(v *types.ProductionVariant) {
		if v.ServerlessConfig != nil {
			v.InitialInstanceCount, v.VolumeSizeInGB, v.EnableSSMAccess = nil, nil, nil
		} else if v.InitialInstanceCount == nil {
			v.InitialInstanceCount = aws.Int32(1)
		}
		if v.ModelName == nil && aws.ToFloat32(v.InitialVariantWeight) == 1 {
			v.InitialVariantWeight = nil
		}
	})
}

// IsMirrored reports whether a container names one archive in both of the ways there are.
func IsMirrored(c *types.ContainerDefinition) bool {
	source := c.ModelDataSource
	return c.ModelDataUrl != nil && source != nil && source.S3DataSource != nil && aws.ToString(source.S3DataSource.S3Uri) == *c.ModelDataUrl
}

// HasETags reports whether a model holds the ETag that an artifact had when the model was made.
func (s *Spec) HasETags() bool { return len(s.ETags()) > 0 }

// ETags returns the fields that hold them.
func (s *Spec) ETags() object.FlatFields {
	fields := s.FlatFields()
	maps.DeleteFunc(fields, func(path, _ string) bool { return !strings.HasSuffix(strings.ToLower(path), "etag") })
	return fields
}

// IsFromMarketplace reports whether a model looks like a Marketplace one: it runs a package of another account that has no version.
func (s *Spec) IsFromMarketplace() bool {
	role, _ := arn.Parse(aws.ToString(s.Model.ExecutionRoleArn)) // an unknown one has no account
	return slices.ContainsFunc(s.Packages(), func(name string) bool {
		parsed, err := arn.Parse(name)
		return err == nil && parsed.AccountID != role.AccountID && strings.Count(parsed.Resource, "/") == 1
	})
}

// WithoutETags returns a copy of a model that Create accepts, and that takes its artifacts as they are then.
func (s *Spec) WithoutETags() *Spec {
	unpin := func(pinned *types.S3ModelDataSource) *types.S3ModelDataSource {
		if pinned == nil {
			return nil
		}
		source := *pinned
		source.ETag, source.ManifestEtag = nil, nil
		return &source
	}
	return s.Sendable().EditContainers(func(_ int, c *types.ContainerDefinition) {
		if c.ModelDataSource != nil {
			c.ModelDataSource = &types.ModelDataSource{S3DataSource: unpin(c.ModelDataSource.S3DataSource)}
		}
		c.AdditionalModelDataSources = slices.Clone(c.AdditionalModelDataSources)
		for i, more := range c.AdditionalModelDataSources {
			c.AdditionalModelDataSources[i].S3DataSource = unpin(more.S3DataSource)
		}
	})
}

// EditContainers returns a copy of a model with each container edited.
func (s *Spec) EditContainers(edit func(i int, c *types.ContainerDefinition)) *Spec {
	in := *s.Model
	if in.PrimaryContainer != nil {
		in.PrimaryContainer = new(*in.PrimaryContainer)
		edit(0, in.PrimaryContainer)
	}
	in.Containers = slices.Clone(in.Containers)
	for i := range in.Containers {
		edit(i, &in.Containers[i])
	}
	return &Spec{Model: &in}
}
