package provider_test

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// All that the provider creates has the resource's tags and default_tags.

const (
	defaultTeamTag = "provider \"sagemaker\" {\n default_tags {\n tags = { team = \"ml\" }\n }\n}\n"
	ownAppTag      = "tags = { app = \"shop\" }\n"
)

// tagsAtCreation holds the tags that each object had when it was new, by its kind and name.
type tagsAtCreation struct {
	e    *acctest.Env
	mu   sync.Mutex
	tags map[string]map[string]string
}

func watchTagsAtCreation(e *acctest.Env) *tagsAtCreation {
	w := &tagsAtCreation{e: e, tags: map[string]map[string]string{}}
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		kind := map[string]string{
			"CreateModel": "model", "CreateEndpointConfig": "endpoint-config", "CreateEndpoint": "endpoint",
			"CreateInferenceComponent": "inference-component", "PutMetricAlarm": "alarm",
		}[c.Operation]
		if kind == "" {
			return nil
		}
		return &simulator.Fault{Then: func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			if tags := e.AWS.Tags(kind, c.Name); tags != nil {
				w.tags[kind+"/"+c.Name] = tags
			}
		}}
	})
	return w
}

// require wants an object to match each pattern, and all that match to have had both tags.
func (w *tagsAtCreation) require(patterns ...string) {
	w.e.T.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, pattern := range patterns {
		matches, found := regexp.MustCompile(pattern).MatchString, false
		for name, tags := range w.tags {
			found = found || matches(name)
			if matches(name) && (tags["team"] != "ml" || tags["app"] != "shop") {
				w.e.T.Errorf("%s has team = %q and app = %q", name, tags["team"], tags["app"])
			}
		}
		if !found {
			w.e.T.Errorf("nothing like %s was created", pattern)
		}
	}
}

func TestCustodyTagsOfAnEndpointsRollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	created := watchTagsAtCreation(e)
	config := func(image string) string {
		return defaultTeamTag + modelHCL("app", image, ownAppTag) + configHCL("", ownAppTag) + endpointHCL("live", ownAppTag+withLimits)
	}
	e.ApplyOnly(config(stacks.V1))
	e.Apply(config(stacks.V2))
	const backup, copyOfConfig = "^model/app-tfk", "^endpoint-config/config-.*-tf[0-9a-f]{8}$"
	created.require(backup, copyOfConfig, "^endpoint-config/live-tfcandidate-", "^endpoint/live-tfcandidate-", "^alarm/terraform-rollout/")
}

func TestCustodyTagsOfADeploymentsRollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	created := watchTagsAtCreation(e)
	e.ApplyOnly(defaultTeamTag + liveDeployment{more: ownAppTag + withLimits}.hcl())
	e.Apply(defaultTeamTag + liveDeployment{image: stacks.V2, more: ownAppTag + withLimits}.hcl())
	created.require("^model/", "^endpoint-config/", "^endpoint/live-tfcandidate-", "^alarm/terraform-rollout/")
}

func TestCustodyTagsOfAComponentsRollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	created := watchTagsAtCreation(e)
	config := func(image string) string {
		return defaultTeamTag + strings.Replace(componentHCL(image, ownAppTag+withLimits), "copy_count = 1", "copy_count = 2", 1)
	}
	e.ApplyOnly(config(stacks.V1))
	e.Apply(config(stacks.V2))
	created.require("^inference-component/llm-tfcandidate-", "^alarm/terraform-rollout/")
}

func TestCustodyTagsOfTheWakeUpAlarm(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	created := watchTagsAtCreation(e)
	config := func(tags string) string {
		return componentHCL(stacks.V1, "") + scalingHCL(0, 4, tags+"inference_component_name = sagemaker_inference_component.llm.name")
	}
	e.ApplyOnly(defaultTeamTag + config(ownAppTag))
	created.require("^alarm/terraform-wake-from-zero/")

	e.Apply(strings.Replace(defaultTeamTag, `"ml"`, `"search"`, 1) + config("tags = { stage = \"test\" }\n"))
	tags := e.AWS.Tags("alarm", e.Attr("sagemaker_autoscaling.a", "wake_alarm_name"))
	acctest.Equal(t, "team, stage and app", []string{tags["team"], tags["stage"], tags["app"]}, []string{"search", "test", ""})
}

func TestCustodyTagsOfTheOverflowConfiguration(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	created := watchTagsAtCreation(e)
	// The record holds the autoscaling that is moved aside, and these names cannot be compressed.
	scaled := "endpoint_name = sagemaker_deployment.d.name\n variant_name = \"main\"\n"
	for i := range 30 {
		name := sha256.Sum256(fmt.Append(nil, i))
		scaled += fmt.Sprintf("schedule {\n name = \"%x\"\n expression = \"cron(%d 8 * * ? *)\"\n min_capacity = 2\n}\n", name, i)
	}
	config := func(instanceType string) string {
		return defaultTeamTag + liveDeployment{instanceType: instanceType, more: ownAppTag}.hcl() + scalingHCL(1, 4, scaled)
	}
	e.ApplyOnly(config("ml.m5.large"))
	e.Apply(config("ml.c5.large"))
	created.require("^endpoint-config/live-tf")
	e.Holds(1, 1)
}
