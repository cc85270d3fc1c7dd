package hosting

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/guardrail"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file reads the smoke_test and rollout blocks, and says at plan what cannot be done as they ask.

// ExpandProof adds what they and the replays ask for to a request.
func ExpandProof(fields shape.Fields, v shape.Value, request *rollout.Request) (err error) {
	if request.SmokeTests, err = ExpandSmokeTests(fields, v); err != nil {
		return err
	}
	if request.Replays, err = ExpandReplays(fields, v); err != nil {
		return err
	}
	request.TestFirst = testsFirst(v)
	request.FastRevert = fields.Only("rollout")[0].Children().Has("fast_revert") && revertsFast(v)
	return expandGuards(fields, v, &request.Guards)
}

// revertsFast reports whether a revert skips the checks. A deployment_config is skipped only for who has a rollout block to say so in.
func revertsFast(v shape.Value) bool {
	if block := v.Get("rollout"); block.IsSet() {
		return block.Get("fast_revert").BoolOr(true)
	}
	return blocks.HasTests(v) && v.Get("deployment_config").IsUnset()
}

// testsFirst reports whether a new model is tried on a candidate.
func testsFirst(v shape.Value) bool {
	return v.Get("rollout").Get("test_before_traffic").BoolOr(blocks.HasTests(v))
}

// ExpandSmokeTests reads the smoke_test blocks.
func ExpandSmokeTests(fields shape.Fields, v shape.Value) (tests []smoke.Test, _ error) {
	for _, block := range v.Get("smoke_test").Items() {
		test, err := expandSmokeTest(fields, block)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	return tests, nil
}

func expandGuards(fields shape.Fields, v shape.Value, policy *guardrail.Policy) error {
	return fields.Only("rollout")[0].Children().Expand(v.Get("rollout"), policy)
}

// PolicyOf returns as much of the rollout block's as a plan knows.
func PolicyOf(p *tf.Plan) (policy guardrail.Policy) {
	_ = expandGuards(p.Fields, p.Planned, &policy) // CheckStages reports the error
	return policy
}

func expandSmokeTest(fields shape.Fields, block shape.Value) (smoke.Test, error) {
	inside := fields.Only("smoke_test")[0].Children()
	test := smoke.Test{Attempts: blocks.DefaultSmokeAttempts, MaxLatency: time.Duration(block.Get("max_latency_ms").Int()) * time.Millisecond}
	err := cmp.Or(inside.Expand(block, &test), inside.Without("body").Expand(block, &test.Request))
	test.MaxFirstChunk = time.Duration(block.Get("max_first_chunk_ms").Int()) * time.Millisecond
	test.Request.Body = []byte(block.Get("body").Str())
	test.Request.ContentType = cmp.Or(test.Request.ContentType, aws.String(blocks.DefaultContentType))
	if most := block.Get("max_difference_from_live"); most.IsSet() {
		test.MaxDifference = new(most.Float())
	}
	if pattern := block.Get("response_pattern"); pattern.IsSet() && err == nil {
		test.Expect, err = regexp.Compile(pattern.Str())
	}
	return test, err
}

// CheckTests refuses at plan the smoke tests and the replays that cannot pass against the content.
func CheckTests(p *tf.Plan, c catalog.Content) error {
	for _, block := range p.Planned.Get("smoke_test").Items() {
		if !block.IsWhollyKnown() {
			continue
		}
		test, err := expandSmokeTest(p.Fields, block)
		if err != nil {
			return err
		}
		if why := test.CannotPass(c); why != "" {
			p.Report.Fail(block, "cannot work: %s", why)
		}
	}
	return checkReplays(p, c)
}

// CheckStages says what happens in place of the guardrails that a rollout cannot have.
func CheckStages(ctx context.Context, p *tf.Plan, fleet guardrail.Fleet) error {
	block, own := p.Planned.Get("rollout"), p.Planned.Get("deployment_config")
	var policy guardrail.Policy
	if err := expandGuards(p.Fields, p.Planned, &policy); err != nil || !block.IsWhollyKnown() || len(fleet.Counts) == 0 {
		return err
	}
	fleet.OwnPolicy = own.IsSet()
	stages := policy.StagesFor(fleet)
	if stages.Instead != "" {
		notice.Warn(ctx, "The rollout cannot be staged as written", "%s", stages.Instead)
	}
	others := len(policy.Alarms) + len(own.Get("auto_rollback_configuration").Get("alarms").Items())
	if _, err := policy.AlarmsFor(fleet, guardrail.Series{}, "", others); err != nil && stages.Watched {
		p.Report.Fail(block, "%s", err)
	}
	return nil
}

// CheckMarketplace warns of a model for which SageMaker may pass over the stages. Only its package's name shows that.
func CheckMarketplace(ctx context.Context, p *tf.Plan, c catalog.Content) {
	policy := PolicyOf(p)
	if policy.Watches() && slices.ContainsFunc(c.Models, (*catalog.Spec).IsFromMarketplace) {
		notice.Warn(ctx, "The rollout cannot be staged as written", "SageMaker has no guardrails for a Marketplace model, which this looks "+
			"like. If it is one, all traffic moves at once, and the provider then watches it for %d s.", policy.Bake())
	}
}

// StartsFleet reports whether an apply that begins with a step is going to start new instances.
func StartsFleet(first rollout.Step) bool { return first == rollout.Prepare }

// RequireApproved is for a plan that makes some models. Terraform plans again just before it makes them, also from a saved plan.
func RequireApproved(ctx context.Context, p *tf.Plan, c catalog.Content) error {
	if !p.IsOnline() {
		return nil
	}
	return CatalogOf(p.Region).RequireApproved(ctx, c.Models...)
}
