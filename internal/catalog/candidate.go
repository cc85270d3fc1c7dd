package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

// candidateFolder keeps an asynchronous candidate's answers apart from those that customers wait for.
const candidateFolder = "/terraform-candidate"

// AsCandidate returns a configuration that runs some of the variants at their smallest for so many requests at once, shadows as any other,
// and that nothing outside notices: no capture, tracing, notifications, scaling or traffic from other regions.
func (s *Spec) AsCandidate(concurrency int, variants ...string) *Spec {
	small := s.EditVariants(func(v *types.ProductionVariant) {
		v.InitialInstanceCount, v.InitialVariantWeight, v.ManagedInstanceScaling = aws.Int32(1), nil, nil
		if v.ServerlessConfig != nil {
			most := min(max(aws.ToInt32(v.ServerlessConfig.MaxConcurrency), 1), int32(concurrency))
			v.ServerlessConfig.MaxConcurrency, v.ServerlessConfig.ProvisionedConcurrency = &most, nil
		}
	})
	in := small.Config
	in.ProductionVariants = slices.DeleteFunc(small.Variants(), func(v types.ProductionVariant) bool {
		return !slices.Contains(variants, aws.ToString(v.VariantName))
	})
	in.ShadowProductionVariants, in.DataCaptureConfig, in.TracingConfig, in.CrossRegionTrafficConfig = nil, nil, nil, nil
	if async := in.AsyncInferenceConfig; async != nil && async.OutputConfig != nil {
		output := &types.AsyncInferenceOutputConfig{KmsKeyId: async.OutputConfig.KmsKeyId}
		if path := s.OutputPath(); path != "" {
			output.S3OutputPath = new(strings.TrimSuffix(path, "/") + candidateFolder)
			output.S3FailurePath = new(strings.TrimSuffix(*cmp.Or(async.OutputConfig.S3FailurePath, &path), "/") + candidateFolder)
		}
		in.AsyncInferenceConfig = &types.AsyncInferenceConfig{ClientConfig: async.ClientConfig, OutputConfig: output}
	}
	return small
}

// OutputPath returns where an asynchronous endpoint writes its answers, and "" for any other.
func (s *Spec) OutputPath() string {
	if s == nil || s.Config.AsyncInferenceConfig == nil || s.Config.AsyncInferenceConfig.OutputConfig == nil {
		return ""
	}
	return aws.ToString(s.Config.AsyncInferenceConfig.OutputConfig.S3OutputPath)
}

// Essence stands for what an endpoint's content serves, whatever its objects are named and however large it is.
// It is "" if a part is missing.
func (c Content) Essence() string {
	if c.Config == nil || len(c.Missing) > 0 {
		return ""
	}
	return c.Config.WithModels(func(name string) string { return *c.essenceOf(&name) }).EditVariants(func(v *types.ProductionVariant) {
		v.InitialInstanceCount = nil
		if v.ServerlessConfig != nil {
			v.ServerlessConfig.MaxConcurrency, v.ServerlessConfig.ProvisionedConcurrency = nil, nil
		}
	}).FlatFields().Hash()
}

// Essence is the same for a component, whose models the content holds.
func (c ComponentSpecs) Essence(models Content) string {
	if len(models.Missing) > 0 {
		return ""
	}
	return c.Edit(func(spec *types.InferenceComponentSpecification) { spec.ModelName = models.essenceOf(spec.ModelName) }).FlatFields().Hash()
}

func (c Content) essenceOf(name *string) *string {
	if model := c.Model(aws.ToString(name)); model != nil {
		return new(model.FlatFields().Hash())
	}
	return name
}
