package smoke

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// The largest bodies that SageMaker takes, in bytes.
const (
	LargestBody           = 6 << 20
	largestServerlessBody = 4 << 20
	largestAsyncBody      = 128_000
)

// CannotPass says why a test could never pass against an endpoint's content, or returns "".
func (t Test) CannotPass(c catalog.Content) string {
	if t.Stream && t.Request.TargetModel != nil {
		return "a streamed request cannot name a target_model"
	}
	if c.Config == nil {
		return ""
	}
	config := c.Config.Config
	if config.AsyncInferenceConfig == nil && t.InputLocation != "" {
		return "input_location is only for asynchronous endpoints"
	}
	variant, why := aws.ToString(t.Request.TargetVariant), ""
	var names []string
	for _, v := range config.ProductionVariants {
		names = append(names, aws.ToString(v.VariantName))
		if variant == "" || variant == aws.ToString(v.VariantName) {
			why = cmp.Or(why, t.cannotPassOn(v, c.Model(aws.ToString(v.ModelName))))
		}
	}
	if variant != "" && !slices.Contains(names, variant) {
		return fmt.Sprintf("target_variant is %q, but the production variants are %s", variant, strings.Join(names, ", "))
	}
	if config.AsyncInferenceConfig != nil {
		return cmp.Or(why, t.cannotBeQueued(c.Config))
	}
	return why
}

// cannotPassOn takes a model that may be nil.
func (t Test) cannotPassOn(v types.ProductionVariant, model *catalog.Spec) string {
	if n := len(t.Request.Body); v.ServerlessConfig != nil && n > largestServerlessBody {
		return fmt.Sprintf("body has %d bytes, and a serverless variant takes at most %d", n, largestServerlessBody)
	}
	if v.ModelName == nil {
		return "the endpoint hosts inference components, and has no model of its own to answer. Give the test to the component"
	}
	if model == nil || model.Model.PrimaryContainer == nil {
		return ""
	}
	switch multi, namesModel := model.Model.PrimaryContainer.Mode == types.ContainerModeMultiModel, t.Request.TargetModel != nil; {
	case multi && !namesModel:
		return "a multi-model endpoint needs target_model"
	case !multi && namesModel:
		return "target_model is only for multi-model endpoints"
	}
	return ""
}

func (t Test) cannotBeQueued(config *catalog.Spec) string {
	switch n := len(t.Request.Body); {
	case n > largestAsyncBody:
		return fmt.Sprintf("body has %d bytes, and an asynchronous endpoint takes at most %d. Put it in S3, and use input_location",
			n, largestAsyncBody)
	case t.Stream:
		return "an asynchronous endpoint does not stream"
	case t.MaxLatency > 0:
		return "max_latency_ms cannot be measured through an asynchronous endpoint's queue"
	case len(config.Config.ProductionVariants) > 1 || t.Request.TargetModel != nil || t.Request.TargetContainerHostname != nil:
		return "a request to an asynchronous endpoint cannot pick a variant, a model or a container"
	case config.OutputPath() == "":
		return "without s3_output_path, an asynchronous endpoint's answer cannot be read"
	}
	return ""
}

// LargestBodyFor returns how many bytes the test's request may have. config is an endpoint's, and may be nil.
func (t Test) LargestBodyFor(config *catalog.Spec) int {
	if config == nil {
		return LargestBody
	}
	isAskedAndServerless := func(v types.ProductionVariant) bool {
		return v.ServerlessConfig != nil && (t.Request.TargetVariant == nil || *t.Request.TargetVariant == aws.ToString(v.VariantName))
	}
	switch {
	case config.Config.AsyncInferenceConfig != nil:
		return largestAsyncBody
	case slices.ContainsFunc(config.Config.ProductionVariants, isAskedAndServerless):
		return largestServerlessBody
	}
	return LargestBody
}
