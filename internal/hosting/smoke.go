package hosting

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	runtimetypes "github.com/aws/aws-sdk-go-v2/service/sagemakerruntime/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// SmokeTest is one request that a new fleet must answer.
type SmokeTest struct {
	Request  sagemakerruntime.InvokeEndpointInput
	Expect   *regexp.Regexp // nil accepts any successful reply
	Attempts int
}

const longestReply = 1000

func (r *rollout) runSmokeTests(ctx context.Context) error {
	for i, test := range r.SmokeTests {
		attempts := 0
		err := wait.Retry(ctx, 0, func(err error) bool { return attempts < test.Attempts && !apierr.Is(err, apierr.Denied) }, func() error {
			attempts++
			return r.invoke(ctx, test)
		})
		if err != nil {
			return fmt.Errorf("smoke_test[%d] failed in attempt %d of %d: %s", i, attempts, test.Attempts, apierr.Explain(err))
		}
	}
	return nil
}

func (r *rollout) invoke(ctx context.Context, test SmokeTest) error {
	in := test.Request
	in.EndpointName = r.endpoint.EndpointName // invocation needs the exact letter case
	out, err := r.aws.Runtime().InvokeEndpoint(ctx, &in)
	if refusal, ok := errors.AsType[*runtimetypes.ModelError](err); ok && refusal.OriginalStatusCode != nil {
		return fmt.Errorf("the container answered with status %d: %s", *refusal.OriginalStatusCode, r.excerpt(aws.ToString(refusal.OriginalMessage)))
	}
	if err != nil {
		return err
	}
	if test.Expect != nil && !test.Expect.Match(out.Body) {
		return fmt.Errorf("the reply does not match `%s`: %s", test.Expect, r.excerpt(string(out.Body)))
	}
	return nil
}

// excerpt masks before it cuts, so that no half of a secret is left.
func (r *rollout) excerpt(reply string) string {
	return truncate(newMasker(r.content.environments()).Replace(clean(reply)), longestReply)
}

// CannotAnswer says why a smoke test could never pass against the content, or
// returns "". The test may name a variant, and may name a target model.
func (c Content) CannotAnswer(variant string, namesModel bool) string {
	if c.Config == nil {
		return ""
	}
	if c.Config.Config.AsyncInferenceConfig != nil {
		return "an asynchronous endpoint does not answer requests directly"
	}
	var names []string
	for _, v := range c.Config.Config.ProductionVariants {
		if names = append(names, aws.ToString(v.VariantName)); variant != "" && variant != aws.ToString(v.VariantName) {
			continue
		}
		if v.ModelName == nil {
			return "the endpoint hosts inference components, and has no model of its own to answer"
		}
		if model := c.Model(*v.ModelName); model != nil && model.Model.PrimaryContainer != nil {
			if multi := model.Model.PrimaryContainer.Mode == types.ContainerModeMultiModel; multi && !namesModel {
				return "a multi-model endpoint needs target_model"
			} else if !multi && namesModel {
				return "target_model is only for multi-model endpoints"
			}
		}
	}
	if variant != "" && !slices.Contains(names, variant) {
		return fmt.Sprintf("target_variant is %q, but the production variants are %s", variant, strings.Join(names, ", "))
	}
	return ""
}
