package provider_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

func init() {
	resource.AddTestSweepers("sagemaker", &resource.Sweeper{Name: "sagemaker", F: func(region string) error {
		if !onRealAWS() {
			return errors.New("sweeping needs SAGEMAKER_ACC_REAL_AWS=1")
		}
		ctx, cancel := context.WithTimeout(context.Background(), 90*time.Minute)
		defer cancel()
		cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
		if err != nil {
			return err
		}
		return sweepByPrefix(ctx, sagemaker.NewFromConfig(cfg), accPrefix)
	}})
}

type pager[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*sagemaker.Options)) (*Page, error)
}

func eachPage[Page any](ctx context.Context, pages pager[Page], visit func(*Page)) error {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}

// findByPrefix lists hosting objects, users before what they use.
func findByPrefix(ctx context.Context, c *sagemaker.Client, prefix string) (found []catalog.Ref, err error) {
	add := func(kind apierr.Subject, name *string) {
		if strings.HasPrefix(aws.ToString(name), prefix) { // the API can only filter by "contains"
			found = append(found, catalog.Ref{Kind: kind, Name: *name})
		}
	}
	err = errors.Join(
		eachPage(ctx, sagemaker.NewListInferenceComponentsPaginator(c, &sagemaker.ListInferenceComponentsInput{NameContains: &prefix}),
			func(p *sagemaker.ListInferenceComponentsOutput) {
				for _, o := range p.InferenceComponents {
					add(apierr.Component, o.InferenceComponentName)
				}
			}),
		eachPage(ctx, sagemaker.NewListEndpointsPaginator(c, &sagemaker.ListEndpointsInput{NameContains: &prefix}),
			func(p *sagemaker.ListEndpointsOutput) {
				for _, o := range p.Endpoints {
					add(apierr.Endpoint, o.EndpointName)
				}
			}),
		eachPage(ctx, sagemaker.NewListEndpointConfigsPaginator(c, &sagemaker.ListEndpointConfigsInput{NameContains: &prefix}),
			func(p *sagemaker.ListEndpointConfigsOutput) {
				for _, o := range p.EndpointConfigs {
					add(apierr.EndpointConfig, o.EndpointConfigName)
				}
			}),
		eachPage(ctx, sagemaker.NewListModelsPaginator(c, &sagemaker.ListModelsInput{NameContains: &prefix}),
			func(p *sagemaker.ListModelsOutput) {
				for _, o := range p.Models {
					add(apierr.Model, o.ModelName)
				}
			}),
	)
	return found, err
}

// sweepByPrefix deletes one kind of object after the other, until none is left.
func sweepByPrefix(ctx context.Context, c *sagemaker.Client, prefix string) error {
	errRemain := errors.New("objects remain")
	return wait.Retry(ctx, 0, func(err error) bool { return errors.Is(err, errRemain) }, func() error {
		found, err := findByPrefix(ctx, c, prefix)
		if err != nil || len(found) == 0 {
			return err
		}
		for _, ref := range found {
			if ref.Kind != found[0].Kind {
				break
			}
			if err := deleteObject(ctx, c, ref); err != nil && !apierr.Is(err, apierr.Busy, apierr.NotFound, apierr.InUse) {
				return err
			}
		}
		return errRemain
	})
}

func deleteObject(ctx context.Context, c *sagemaker.Client, ref catalog.Ref) (err error) {
	switch ref.Kind {
	case apierr.Component:
		_, err = c.DeleteInferenceComponent(ctx, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &ref.Name})
	case apierr.Endpoint:
		_, err = c.DeleteEndpoint(ctx, &sagemaker.DeleteEndpointInput{EndpointName: &ref.Name})
	case apierr.EndpointConfig:
		_, err = c.DeleteEndpointConfig(ctx, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: &ref.Name})
	default:
		_, err = c.DeleteModel(ctx, &sagemaker.DeleteModelInput{ModelName: &ref.Name})
	}
	return err
}

func TestSweepTakesOnlyTheTestPrefix(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	named := func(label, name string) string {
		return strings.NewReplacer(`"d"`, `"`+label+`"`, `"live"`, `"`+name+`"`).Replace(deployment(variant("a", v1)))
	}
	e.ApplyOnly(named("leaked", accPrefix+"x") + named("other", "not-"+accPrefix+"x"))
	e.Must(sweepByPrefix(t.Context(), e.SageMaker(), accPrefix))
	acctest.Equal(t, "endpoints", e.AWS.Endpoints(), []string{"not-" + accPrefix + "x"})
	e.Holds(1, 1)
}
