package rollout

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	runtimetypes "github.com/aws/aws-sdk-go-v2/service/sagemakerruntime/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// SmokeTest is one request that new instances must answer.
type SmokeTest struct {
	Request  sagemakerruntime.InvokeEndpointInput
	Expect   *regexp.Regexp // nil accepts any successful reply
	Attempts int
}

const (
	// LargestBody is in bytes.
	LargestBody           = 6 << 20
	largestServerlessBody = 4 << 20
	longestReply          = 1000
	// outagePatience is how long a test waits for the runtime, and loadPatience for a model that is still being loaded.
	outagePatience = 2 * time.Minute
	loadPatience   = 6 * time.Minute
)

// failedCheck blames the model. Any other error of a check means that it could not be run.
type failedCheck struct{ report string }

func (f *failedCheck) Error() string { return f.report }

// checkLeaveToInvoke finds a missing permission before it costs a rollout.
// It asks a variant that does not exist, so no model sees the request.
func (e *endpoint) checkLeaveToInvoke(ctx context.Context) error {
	// A policy may depend on tags that the endpoint does not have yet.
	if len(e.SmokeTests) == 0 || (e.Live == nil && len(e.Tags) > 0) {
		return nil
	}
	in := e.SmokeTests[0].Request
	in.EndpointName, in.TargetVariant = &e.Name, new("terraform-permission-check")
	_, err := e.Catalog.AWS.Runtime().InvokeEndpoint(ctx, &in)
	if apierr.Is(err, apierr.Denied) {
		return apierr.Problemf("Smoke test cannot be run", "%s was not changed, because its smoke test could not be run afterwards.\n\n%w", e.ref,
			err)
	}
	return nil
}

func (e *endpoint) check(ctx context.Context) error {
	if len(e.SmokeTests) == 0 {
		return nil
	}
	checked := e.Live.Config
	err := e.ask(ctx, func(variant string, named bool) bool { return named || e.Live.Capacities()[variant].Weight > 0 })
	if _, blamed := errors.AsType[*failedCheck](err); err != nil && !blamed {
		if ctx.Err() != nil {
			return fmt.Errorf("stopped before the new instances were verified: %w", ctx.Err())
		}
		return apierr.Problemf("Smoke test could not be run", "%s serves %s, which is not verified yet. Nothing was rolled back, "+
			"since the model is not to blame. The next apply runs the test again.\n\n%w", e.ref, e.named(checked), err)
	}
	// The replies say nothing about this generation if another has given them.
	if err := e.await(ctx, nil); err != nil {
		return err
	}
	if !strings.EqualFold(e.Live.Config, checked) {
		e.overtaken = true
		return e.explainUpdate(ctx)
	}
	return err
}

// checkNewTraffic tests the variants that are about to get their first traffic.
func (e *endpoint) checkNewTraffic(ctx context.Context, wanted catalog.Capacities) error {
	live := e.Live.Capacities()
	err := e.ask(ctx, func(variant string, _ bool) bool { return live[variant].Weight == 0 && wanted[variant].Weight > 0 })
	if _, blamed := errors.AsType[*failedCheck](err); blamed {
		return apierr.Problemf(checkFailed, "%s keeps its weights: a variant that was to get traffic failed the smoke test.\n\n%s",
			e.ref, e.diagnose(ctx, err.Error()))
	}
	if err != nil {
		return apierr.Problemf("Smoke test could not be run", "%s keeps its weights: a variant that was to get traffic is untested.\n\n%w", e.ref,
			err)
	}
	return nil
}

// ask sends each test to the production variants that due picks among those that it is for. named says that it names the variant.
func (e *endpoint) ask(ctx context.Context, due func(variant string, named bool) bool) error {
	variants := e.Live.Endpoint.ProductionVariants
	for i, test := range e.SmokeTests {
		for _, v := range variants {
			name, only := aws.ToString(v.VariantName), aws.ToString(test.Request.TargetVariant)
			if (only != "" && only != name) || !due(name, only != "" || len(variants) == 1) {
				continue
			}
			in := test.Request
			in.EndpointName = &e.Live.Ref.Name // invocation needs the exact letter case
			if len(variants) > 1 {
				in.TargetVariant = &name
			}
			if err := e.try(ctx, test, in, fmt.Sprintf("smoke_test[%d] on variant %s", i, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// try counts as attempts only the requests that the model had a chance to answer.
func (e *endpoint) try(ctx context.Context, test SmokeTest, in sagemakerruntime.InvokeEndpointInput, what string) error {
	attempts, answered := 0, time.Now()
	again := func(err error) bool {
		_, blamed := errors.AsType[*failedCheck](err)
		_, loading := errors.AsType[*runtimetypes.ModelNotReadyException](err)
		switch {
		case blamed:
			attempts, answered = attempts+1, time.Now()
			return attempts < test.Attempts
		case loading:
			return time.Since(answered) < loadPatience
		}
		return !apierr.Is(err, apierr.Denied, apierr.Expired) && time.Since(answered) < outagePatience
	}
	err := wait.Retry(ctx, 0, again, func() error { return e.invoke(ctx, test, in) })
	if failed, blamed := errors.AsType[*failedCheck](err); blamed {
		return &failedCheck{fmt.Sprintf("%s failed in attempt %d of %d: %s", what, attempts, test.Attempts, failed)}
	}
	return err
}

func (e *endpoint) invoke(ctx context.Context, test SmokeTest, in sagemakerruntime.InvokeEndpointInput) error {
	excerpt := func(reply string) string { return redact.Truncate(e.Catalog.Secrets.Hide(reply), longestReply) }
	out, err := e.Catalog.AWS.Runtime().InvokeEndpoint(ctx, &in)
	refusal, fromModel := errors.AsType[*runtimetypes.ModelError](err)
	switch {
	case fromModel && refusal.OriginalStatusCode != nil:
		reply := excerpt(aws.ToString(refusal.OriginalMessage))
		return &failedCheck{fmt.Sprintf("the container answered with status %d: %s", *refusal.OriginalStatusCode, reply)}
	case fromModel, apierr.Is(err, apierr.Invalid):
		return &failedCheck{excerpt(apierr.Explain(err))}
	case err != nil:
		return err
	case test.Expect != nil && !test.Expect.Match(out.Body):
		return &failedCheck{"the reply does not match response_pattern: " + excerpt(string(out.Body))}
	}
	return nil
}

// CannotAnswer says why a smoke test could never pass against the content, or
// returns "".
func CannotAnswer(c catalog.Content, test SmokeTest) string {
	variant, namesModel := aws.ToString(test.Request.TargetVariant), test.Request.TargetModel != nil
	if c.Config == nil {
		return ""
	}
	if c.Config.Config.AsyncInferenceConfig != nil {
		return "an asynchronous endpoint does not answer requests directly"
	}
	var names []string
	for _, v := range c.Config.Config.ProductionVariants {
		names = append(names, aws.ToString(v.VariantName))
		if variant != "" && variant != aws.ToString(v.VariantName) {
			continue
		}
		if n := len(test.Request.Body); v.ServerlessConfig != nil && n > largestServerlessBody {
			return fmt.Sprintf("body has %d bytes, and a serverless variant takes at most %d", n, largestServerlessBody)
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
