package rollout

import (
	"context"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// childStem starts the name of each of a deployment's children. It leaves room
// for a hash, and for the suffix of a copy after that.
func childStem(deployment string) string {
	return strings.TrimRight(deployment[:min(len(deployment), 35)], "-") + "-"
}

var childHash = regexp.MustCompile(`^[0-9a-f]{16}(-tf[0-9a-f]{8})?$`)

// NewChildren names a deployment's children after their content. Models are
// given by variant name; a variant without one hosts inference components. What
// can change in place is left out of the configuration's name.
func NewChildren(
	deployment, triggers string, config *sagemaker.CreateEndpointConfigInput, models map[string]*sagemaker.CreateModelInput,
) Children {
	var c catalog.Content
	named := (&catalog.Spec{Config: config}).EditVariants(func(v *types.ProductionVariant) {
		if in, ok := models[aws.ToString(v.VariantName)]; ok {
			model := (&catalog.Spec{Model: in}).Sendable()
			// A model pins the artifact's ETag, so new triggers need a new one.
			name := childStem(deployment) + object.Hash(deployment, triggers, model.FlatFields())
			v.ModelName = &name
			if c.Model(name) == nil {
				c.Models = append(c.Models, model.Renamed(name))
			}
		}
	})
	named = named.Sendable()
	fixed := named.EditVariants(func(v *types.ProductionVariant) {
		v.InitialInstanceCount, v.InitialVariantWeight = nil, nil
		if s := v.ServerlessConfig; s != nil {
			s.MaxConcurrency, s.ProvisionedConcurrency = nil, nil
		}
	})
	c.Config = named.Renamed(childStem(deployment) + object.Hash(deployment, triggers, fixed.FlatFields()))
	return Children{Deployment: deployment, Content: c}
}

// namedLikeChildren finds objects named like a deployment's children, which a killed
// run may have created without recording them. Only their marks prove ownership.
func namedLikeChildren(ctx context.Context, clients *awsclient.Clients, deployment string) (found []catalog.Ref, err error) {
	stem := childStem(deployment)
	add := func(ref catalog.Ref) {
		if rest, ok := strings.CutPrefix(ref.Name, stem); ok && childHash.MatchString(rest) {
			found = append(found, ref)
		}
	}
	configs := sagemaker.NewListEndpointConfigsPaginator(clients.SageMaker(),
		&sagemaker.ListEndpointConfigsInput{NameContains: &stem, MaxResults: aws.Int32(100)})
	for configs.HasMorePages() {
		page, err := configs.NextPage(ctx)
		if err != nil {
			return found, err
		}
		for _, c := range page.EndpointConfigs {
			add(catalog.ConfigRef(aws.ToString(c.EndpointConfigName)))
		}
	}
	models := sagemaker.NewListModelsPaginator(clients.SageMaker(),
		&sagemaker.ListModelsInput{NameContains: &stem, MaxResults: aws.Int32(100)})
	for models.HasMorePages() {
		page, err := models.NextPage(ctx)
		if err != nil {
			return found, err
		}
		for _, m := range page.Models {
			add(catalog.ModelRef(aws.ToString(m.ModelName)))
		}
	}
	return found, nil
}
