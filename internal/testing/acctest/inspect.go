package acctest

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// Equal requires two values to be equal; nil and empty are.
func Equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Attr returns an attribute from the state file, such as
// Attr("sagemaker_endpoint.e", "production_variants.0.current_weight").
// Anything but a string comes back as JSON, and null or absent as "".
func (e *Env) Attr(address, path string) string {
	e.T.Helper()
	file, err := os.ReadFile(filepath.Join(e.Dir, "terraform.tfstate"))
	e.Must(err)
	var state struct {
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct{ Attributes json.RawMessage }
		}
	}
	e.Must(json.Unmarshal(file, &state))
	for _, r := range state.Resources {
		if strings.TrimPrefix(r.Mode+"."+r.Type+"."+r.Name, "managed.") == address && len(r.Instances) > 0 {
			return descend(r.Instances[0].Attributes, path)
		}
	}
	return ""
}

func descend(value json.RawMessage, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &list) == nil && i < len(list) {
			value = list[i]
		} else if json.Unmarshal(value, &object) == nil && object[step] != nil {
			value = object[step]
		} else {
			return ""
		}
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	compact, _ := json.Marshal(value)
	return string(compact)
}

// Endpoint returns what an endpoint really serves. It must exist.
func (e *Env) Endpoint(name string) simulator.EndpointView {
	e.T.Helper()
	view, ok := e.AWS.Endpoint(name)
	if !ok {
		e.T.Fatalf("there is no endpoint %q, only %v", name, e.AWS.Endpoints())
	}
	return view
}

// Serves requires an endpoint to be in service with these images, in the order of its variants' names.
func (e *Env) Serves(endpoint string, images ...string) {
	e.T.Helper()
	view := e.Endpoint(endpoint)
	got := []string{view.Status}
	slices.SortFunc(view.Variants, func(a, b simulator.VariantView) int { return strings.Compare(a.Name, b.Name) })
	for _, v := range view.Variants {
		got = append(got, v.Image)
	}
	Equal(e.T, "endpoint "+endpoint, got, append([]string{"InService"}, images...))
}

// Kept returns the configurations of the releases that deployments keep, and that do not serve.
func (e *Env) Kept() []string {
	return slices.DeleteFunc(e.AWS.Configs(), func(name string) bool {
		serves := slices.ContainsFunc(e.AWS.Endpoints(), func(endpoint string) bool { return e.Endpoint(endpoint).Config == name })
		return serves || !strings.Contains(e.AWS.Tags("endpoint-config", name)[object.OwnerKey], " kept=")
	})
}

// Holds requires the region to hold so many configurations and models, beside kept releases and the copies of models that are serving.
func (e *Env) Holds(configs, models int) {
	e.T.Helper()
	history, serving := e.AWS.History(), map[string]bool{}
	for _, launch := range history.Launches {
		for _, id := range launch.Sources {
			name := history.Object(id).Name
			serving[name] = serving[name] || launch.Serves()
		}
	}
	isServingCopy := func(model string) bool { return serving[model] && custody.IsCopy(catalog.ModelRef(model)) }
	c, m := catalog.Without(e.AWS.Configs(), e.Kept()), slices.DeleteFunc(e.AWS.Models(), isServingCopy)
	for _, name := range e.Kept() {
		kept, _ := history.Living("endpoint-config", name)
		m = catalog.Without(m, kept.Models)
	}
	if len(c) != configs || len(m) != models {
		e.T.Fatalf("the region holds configurations %v and models %v, want %d and %d", c, m, configs, models)
	}
}

// RecordTags returns the keys of a fleet's tags that only an unfinished rollout has: its record, and what it failed to move away from.
func (e *Env) RecordTags(kind, name string) []string {
	const prefix = "terraform-provider-sagemaker:"
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.AWS.Tags(kind, name))), func(key string) bool {
		return !strings.HasPrefix(key, prefix+"rollout-log") && key != prefix+"leaving"
	})
}

// Tags returns those of an object in Region, but for the mark that says whose it is.
func (e *Env) Tags(kind, name string) map[string]string { return WithoutOwner(e.AWS.Tags(kind, name)) }

// WithoutOwner takes that mark out of some tags.
func WithoutOwner(tags map[string]string) map[string]string {
	delete(tags, "terraform-provider-sagemaker:owner")
	return tags
}

// Writes returns the operations that have changed something since the simulator's calls were reset.
func (e *Env) Writes() []string {
	var writes []string
	for _, c := range e.Sim.Calls() {
		if c.IsWrite() {
			writes = append(writes, c.Operation)
		}
	}
	return writes
}

// AWSConfig is that of the clients for changes by hand.
func (e *Env) AWSConfig() aws.Config {
	return aws.Config{Region: Region, BaseEndpoint: &e.Sim.URL, Credentials: credentials.NewStaticCredentialsProvider("by-hand", "dummy", "")}
}

// SageMaker returns a client for changes by hand.
func (e *Env) SageMaker() *sagemaker.Client { return sagemaker.NewFromConfig(e.AWSConfig()) }

// Runtime returns a client that invokes endpoints.
func (e *Env) Runtime() *sagemakerruntime.Client {
	return sagemakerruntime.NewFromConfig(e.AWSConfig())
}

// Scaling returns a client for changes by hand.
func (e *Env) Scaling() *applicationautoscaling.Client {
	return applicationautoscaling.NewFromConfig(e.AWSConfig())
}

// CloudWatch returns a client for changes by hand.
func (e *Env) CloudWatch() *cloudwatch.Client { return cloudwatch.NewFromConfig(e.AWSConfig()) }

// Do makes one call of an SDK client, which must succeed, as in Do(e, e.SageMaker().DeleteModel, &input).
func Do[In, Out, Option any](e *Env, call func(context.Context, *In, ...Option) (*Out, error), in *In) *Out {
	e.T.Helper()
	out, err := call(e.T.Context(), in)
	e.Must(err)
	return out
}

// MakeAlarms creates alarms as their user would. Destroy must leave them.
func (e *Env) MakeAlarms(names ...string) {
	e.T.Helper()
	for _, name := range names {
		Do(e, e.CloudWatch().PutMetricAlarm, &cloudwatch.PutMetricAlarmInput{
			AlarmName: &name, Namespace: new("Shop"), MetricName: new("FailedCheckouts"), Statistic: "Sum",
			Period: aws.Int32(60), EvaluationPeriods: aws.Int32(1), ComparisonOperator: "GreaterThanThreshold", Threshold: aws.Float64(0),
		})
	}
	e.usersAlarms = slices.Sorted(slices.Values(append(e.usersAlarms, names...)))
}
