package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

// Refusal is an update that AWS is known to refuse.
type Refusal struct {
	// Variant and Argument say what in the new configuration is the cause. Variant is "" for an argument of the whole endpoint.
	Variant, Argument string
	// Why continues a sentence about the argument, and ends with the way out.
	Why string
}

func (r Refusal) String() string {
	if r.Variant == "" {
		return r.Argument + " " + r.Why + "."
	}
	return fmt.Sprintf("%s of variant %q %s.", r.Argument, r.Variant, r.Why)
}

const anotherEndpoint = "Give the endpoint another name, or apply with -replace, which leaves a gap in service"

// RefusalOf says why an endpoint cannot move from one configuration to another, or returns nil. Either may be incomplete, or nil.
func RefusalOf(from, to *Spec) *Refusal {
	if from == nil || to == nil || len(to.Config.ProductionVariants) == 0 {
		return nil
	}
	if from.Config.AsyncInferenceConfig != nil && to.Config.AsyncInferenceConfig == nil {
		return &Refusal{Argument: "async_inference_config", Why: "is removed, and AWS is reported to refuse that for an endpoint " +
			"that has it. " + anotherEndpoint}
	}
	for _, old := range from.Config.ProductionVariants {
		i := slices.IndexFunc(to.Config.ProductionVariants, func(v types.ProductionVariant) bool {
			return aws.ToString(v.VariantName) == aws.ToString(old.VariantName)
		})
		if i < 0 && len(from.Config.ProductionVariants) > 1 {
			continue
		}
		if refusal := refusalOfVariant(old, to.Config.ProductionVariants[max(i, 0)], i >= 0); refusal != nil {
			return refusal
		}
	}
	return nil
}

func refusalOfVariant(old, next types.ProductionVariant, sameName bool) *Refusal {
	before, after := instanceTypes(old), instanceTypes(next)
	r := &Refusal{Variant: aws.ToString(next.VariantName), Argument: "instance_type"}
	if len(next.InstancePools) > 0 {
		r.Argument = "instance_pools"
	}
	switch {
	case before != "" && next.ServerlessConfig != nil:
		r.Argument = "serverless_config"
		r.Why = "is new, and AWS refuses to move an endpoint from instances to serverless. " + anotherEndpoint
	case old.ServerlessConfig != nil && after != "" && sameName:
		r.Why = "is new, and AWS moves an endpoint from serverless to instances only under a new variant name. Rename the variant. " +
			"There is no way back to serverless"
	case old.ModelName == nil && before != "" && after != "" && before != after:
		r.Why = "changes, and AWS is reported to refuse another instance type for an endpoint with inference components. " +
			"Give the endpoint another name in the same edit: it is then replaced, and its components with it. With name_prefix and " +
			"create_before_destroy on the components, the old ones serve until the new ones do"
	default:
		return nil
	}
	return r
}

func instanceTypes(v types.ProductionVariant) string {
	var all []string
	for _, pool := range v.InstancePools {
		all = append(all, string(pool.InstanceType))
	}
	slices.Sort(all)
	return cmp.Or(string(v.InstanceType), strings.Join(all, " "))
}

// NotServerless names the argument of a model that keeps it from running on a serverless variant, or returns "".
func (s *Spec) NotServerless() string {
	containers := s.Sendable().containers()
	switch {
	case s.Model.VpcConfig != nil:
		return "vpc_config"
	case aws.ToBool(s.Model.EnableNetworkIsolation):
		return "enable_network_isolation"
	case len(containers) > 1:
		return "several container blocks"
	case len(containers) == 0:
		return ""
	case containers[0].Mode == types.ContainerModeMultiModel:
		return `mode = "MultiModel"`
	case containers[0].ModelDataSource != nil:
		return "model_data_source; use model_data_url"
	case containers[0].ImageConfig != nil && containers[0].ImageConfig.RepositoryAccessMode == types.RepositoryAccessModeVpc:
		return "a private registry in image_config"
	}
	return ""
}
