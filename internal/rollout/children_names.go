package rollout

import (
	"context"
	"regexp"
	"slices"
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

// NewChildren names a deployment's children after their content. Models are given by variant name; a variant
// without one hosts inference components. deployed are the names of the configurations that state knows.
//
// No name depends on a secret, so a model with secrets is named after its variant too. Format 1 did not do that.
// Its names stay until the next rollout, unless they give one variant the secrets of another.
func NewChildren(
	deployment, triggers string, config *sagemaker.CreateEndpointConfigInput, models map[string]*sagemaker.CreateModelInput, deployed []string,
) Children {
	old, mixesSecrets := nameChildren(deployment, triggers, config, models, false)
	isDeployed := slices.Contains(deployed, old.Config.Ref().Name)
	if isDeployed && !mixesSecrets {
		return old
	}
	children, _ := nameChildren(deployment, triggers, config, models, true)
	children.SeparatesSecrets = isDeployed
	return children
}

// nameChildren leaves out of the configuration's name what can change in place.
func nameChildren(
	deployment, triggers string, config *sagemaker.CreateEndpointConfigInput, models map[string]*sagemaker.CreateModelInput, byVariant bool,
) (_ Children, mixesSecrets bool) {
	var c catalog.Content
	named := (&catalog.Spec{Config: config}).EditVariants(func(v *types.ProductionVariant) {
		in, ok := models[aws.ToString(v.VariantName)]
		if !ok {
			return
		}
		model := (&catalog.Spec{Model: in}).Sendable()
		// A model pins the artifact's ETag, so new triggers need a new one.
		hash := object.Hash(deployment, triggers, model.FlatFields())
		if byVariant && model.HasSecrets() {
			hash = object.Hash(hash, v.VariantName)
		}
		v.ModelName = new(childStem(deployment) + hash)
		if shared := c.Model(*v.ModelName); shared != nil {
			mixesSecrets = mixesSecrets || !shared.HasSecretsOf(model)
		} else {
			c.Models = append(c.Models, model.Renamed(*v.ModelName))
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
	return Children{Deployment: deployment, Content: c}, mixesSecrets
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
