package serving

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hosting"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// This file holds what an endpoint and a deployment share: turning arguments
// into a hosting.Rollout, and its progress into state.

// statusDeleted keeps an object that was deleted by hand in state while it has
// leftovers. Its replacement, or destroy, sweeps them.
const statusDeleted = "Deleted"

// deadEnds are the statuses from which an endpoint or a component never serves again.
var deadEnds = []string{string(types.EndpointStatusFailed), string(types.EndpointStatusDeleting), statusDeleted}

var liveAttributes = []string{"status", "failure_reason", "production_variants", "shadow_production_variants", "pending_rollout"}

// planRollout makes the apply visit the endpoint, which may then find nothing to do.
func planRollout(p *tf.Plan) {
	p.Unknown(append(liveAttributes, "revision", "deployed_config_name")...)
	if p.Fields.Has("left_behind") && p.Prior.Get("left_behind").IsSet() {
		p.Unknown("left_behind")
	}
}

// planReplacement replaces an endpoint that is at a dead end, and warns before one that serves is replaced.
func planReplacement(ctx context.Context, p *tf.Plan) {
	if len(p.Replacing) > 0 && !slices.Contains(deadEnds, p.Prior.Get("status").Str()) {
		notice.Warn(ctx, "Replacing an endpoint is not a rollout", "Changing %s replaces endpoint %q. Unless it has create_before_destroy, "+
			"it is deleted first, and nothing serves until the new one does.", strings.Join(p.Replacing, " and "), p.Prior.Get("name").Str())
	}
	p.ReplaceIfStatus(deadEnds...)
}

// isUnfinished reports whether there is an outcome to wait for: that of a rollout,
// or of the creation of an endpoint that was imported meanwhile.
func isUnfinished(p *tf.Plan) bool {
	return p.Prior.Get("pending_rollout").IsSet() || p.Prior.Get("status").Str() == string(types.EndpointStatusCreating)
}

// rollsOut reports whether the plan asked for the endpoint to be visited.
func rollsOut(op *tf.Operation) bool { return op.Planned.Get("status").IsUnknown() }

func hashTriggers(v shape.Value) string {
	if triggers := v.Get("triggers").StringMap(); len(triggers) > 0 {
		return object.Hash(triggers)
	}
	return ""
}

func rolloutOf(op *tf.Operation, target hosting.Target) (hosting.Rollout, error) {
	r := hosting.Rollout{
		Target: target, Triggers: hashTriggers(op.Planned), Tags: op.WantedTags(),
		PreserveScaling: op.Planned.Get("preserve_autoscaling").BoolOr(true),
		LogLines:        op.Planned.Get("failure_log_lines").IntOr(defaultLogLines),
	}
	for _, block := range op.Planned.Get("smoke_test").Items() {
		test := hosting.SmokeTest{Attempts: block.Get("attempts").IntOr(defaultSmokeAttempts)}
		if err := op.Fields.Only("smoke_test")[0].Children().Without("body").Expand(block, &test.Request); err != nil {
			return r, err
		}
		test.Request.Body = []byte(block.Get("body").Str())
		test.Request.ContentType = cmp.Or(test.Request.ContentType, aws.String(defaultContentType))
		if pattern := block.Get("response_pattern"); pattern.IsSet() {
			var err error
			if test.Expect, err = regexp.Compile(pattern.Str()); err != nil {
				return r, fmt.Errorf("%s: %w", pattern.Address(), err)
			}
		}
		r.SmokeTests = append(r.SmokeTests, test)
	}
	return r, op.Expand(&r.Update)
}

// withProgress runs part of an endpoint's life, and records how far it got even if it fails.
func withProgress(op *tf.Operation, run func(*hosting.Progress) (*hosting.Endpoint, error)) error {
	p := &hosting.Progress{Serving: hosting.Serving{Triggers: hashTriggers(op.Prior)}}
	// Without a revision, the state was last written by hashicorp/aws, and any memory is older still.
	if op.Prior.Get("revision").IsSet() && memoryOf(op.Memory).Serving.Config != "" {
		p.Serving = memoryOf(op.Memory).Serving
	}
	p.Created, _ = time.Parse(time.RFC3339, op.Prior.Get("creation_time").Str())
	if pending := op.Prior.Get("pending_rollout"); pending.IsSet() {
		if err := json.Unmarshal([]byte(pending.Str()), &p.Pending); err != nil {
			return fmt.Errorf("pending_rollout in state is damaged: %w", err)
		}
	}

	e, err := run(p)

	memoryOf(op.Memory).Serving = p.Serving
	if !p.Created.IsZero() {
		op.SetString("creation_time", p.Created.UTC().Format(time.RFC3339Nano))
	}
	op.SetString("revision", p.Serving.Revision)
	op.SetString("deployed_config_name", p.Serving.Config)
	op.SetString("pending_rollout", "")
	if p.Pending != nil {
		text, marshalErr := json.Marshal(p.Pending)
		op.SetString("pending_rollout", string(text))
		err = cmp.Or(err, marshalErr)
	}
	if e != nil {
		setLive(op, e)
	}
	return err
}

func setLive(op *tf.Operation, e *hosting.Endpoint) {
	op.SetString("arn", aws.ToString(e.EndpointArn))
	sorted := *e
	byName := func(a, b types.ProductionVariantSummary) int {
		return strings.Compare(aws.ToString(a.VariantName), aws.ToString(b.VariantName))
	}
	sorted.ProductionVariants = slices.SortedFunc(slices.Values(e.ProductionVariants), byName)
	op.State = op.Fields.Only(liveAttributes...).Flatten(&sorted, op.State)
}

// launchEndpoint creates the endpoint, and keeps in state whatever comes to exist.
func launchEndpoint(ctx context.Context, op *tf.Operation, r hosting.Rollout) error {
	return withProgress(op, func(p *hosting.Progress) (*hosting.Endpoint, error) {
		e, err := hostingIn(op.Region).Launch(ctx, r, p)
		if p.Serving.Config != "" {
			op.SetID(r.Name)
		}
		return e, err
	})
}

// observeEndpoint refreshes what an endpoint and a deployment share. It returns nil if the endpoint is gone.
func observeEndpoint(ctx context.Context, op *tf.Operation, target hosting.Target) (*hosting.Endpoint, error) {
	var seen hosting.Observation
	err := withProgress(op, func(p *hosting.Progress) (_ *hosting.Endpoint, err error) {
		seen, err = hostingIn(op.Region).Observe(ctx, target, p)
		return seen.Endpoint, err
	})
	if err == nil && !target.Owned { // a deployment finds its children by their names
		err = setLeftBehind(op, seen.Behind)
	}
	switch e := seen.Endpoint; {
	case err != nil:
	case e == nil && seen.Leftovers:
		op.SetString("status", statusDeleted)
	case e == nil:
		op.Gone()
	default:
		op.SetTags(seen.Tags)
		if op.Importing() { // afterwards the policy is the user's word: AWS holds only the last one used
			op.SetID(aws.ToString(e.EndpointName))
			op.SetName(op.ID())
			op.State = op.Fields.Only("deployment_config").Flatten(struct{ DeploymentConfig *types.DeploymentConfig }{e.LastDeploymentConfig}, op.State)
		}
	}
	return seen.Endpoint, err
}

// setLeftBehind keeps part of the trail in plain state, because the delete of a
// tainted endpoint is given no private state.
func setLeftBehind(op *tf.Operation, refs []hosting.Ref) error {
	text, err := json.Marshal(refs)
	if len(refs) == 0 {
		text = nil
	}
	op.SetString("left_behind", string(text))
	return err
}

func deployEndpoint(ctx context.Context, op *tf.Operation, r hosting.Rollout) error {
	return withProgress(op, func(p *hosting.Progress) (*hosting.Endpoint, error) { return hostingIn(op.Region).Deploy(ctx, r, p) })
}

func removeEndpoint(ctx context.Context, op *tf.Operation, target hosting.Target) error {
	removal := hosting.Removal{Target: target, WithComponents: op.State.Get("force_delete_components").Bool()}
	return withProgress(op, func(p *hosting.Progress) (*hosting.Endpoint, error) {
		p.Serving.Config = cmp.Or(p.Serving.Config, op.State.Get("deployed_config_name").Str())
		if !target.Owned && op.State.Get("left_behind").IsSet() && p.Serving.Trail == nil {
			behind := op.State.Get("left_behind")
			if err := json.Unmarshal([]byte(behind.Str()), &p.Serving.Trail); err != nil {
				return nil, fmt.Errorf("left_behind in state is damaged: %w", err)
			}
		}
		return nil, hostingIn(op.Region).Remove(ctx, removal, p)
	})
}

// checkSmokeTests refuses at plan the tests that cannot pass against the content.
func checkSmokeTests(tests shape.Value, c hosting.Content) error {
	for _, test := range tests.Items() {
		if !test.IsWhollyKnown() {
			continue
		}
		if why := c.CannotAnswer(test.Get("target_variant").Str(), test.Get("target_model").IsSet()); why != "" {
			return tf.AttributeErrorf("smoke_test", "Invalid "+test.Address(), "%s cannot work: %s.", test.Address(), why)
		}
	}
	return nil
}
