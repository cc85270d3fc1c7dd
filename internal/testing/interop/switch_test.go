package interop_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// become puts the configuration in a form, which must change nothing but the provider in state.
func become(e *acctest.Env, form interop.Form, source string) acctest.Output {
	e.T.Helper()
	interop.Configure(e, form)
	out := interop.Quietly(e, "apply", "-auto-approve")
	interop.ManagedBy(e, source)
	return out
}

func TestSwitchingBackAndForth(t *testing.T) {
	e := withAWS(t, interop.AWS6)
	e.MakeAlarms(interop.RollbackAlarms...)
	interop.Configure(e, interop.Original)
	e.Exits(0, "apply", "-auto-approve", "-parallelism=30")

	become(e, interop.Switched, tfcli.Source()).Says("No changes.")
	become(e, interop.Original, interop.AWSSource).Says("No changes.")

	// A rollout of ours leaves nothing that hashicorp/aws would notice, once it is told to pass over our tags.
	interop.Configure(e, interop.Switched)
	e.File("terraform.tfvars", `image = "`+v2+`"`)
	e.Exits(0, "apply", "-auto-approve")
	e.Serves("guarded", v2, v2)
	e.File("ignore_override.tf", ignoreOurTags)
	become(e, interop.Original, interop.AWSSource).Says("No changes.")

	become(e, interop.Moved, tfcli.Source()).
		Says("module.guarded.aws_sagemaker_endpoint.this has moved to module.guarded.sagemaker_endpoint.this")
	interop.Quietly(e, "plan", "-detailed-exitcode")
}

// After a rollout under fixed names the endpoint runs a copy of its configuration.
// hashicorp/aws sees the copy's name, and moves the endpoint to the original. It also takes our tag off each object.
func TestGoingBackFromACopy(t *testing.T) {
	e := withAWS(t, interop.AWS6)
	const name = "app"
	e.ApplyOnly(interop.Switched(stack(name, name, name, v1)))
	e.ApplyOnly(interop.Switched(stack(name, name, name, v2)))
	copied := e.Endpoint(name).Config

	e.ApplyOnly(stack(name, name, name, v2)).Says(`"`+copied+`" -> "app"`, "sagemaker:owner", "0 to add, 3 to change, 0 to destroy")
	e.Serves(name, v2)
	acctest.Equal(t, "the configuration served", e.Endpoint(name).Config, name)
	acctest.Equal(t, "configurations", e.AWS.Configs(), []string{name, copied})

	// What this provider remembers from before is out of date, and must not be believed.
	withPolicy := strings.Replace(stack(name, name, name, v2), "  endpoint_config_name", allAtOnce+"  endpoint_config_name", 1)
	e.Sim.ResetCalls()
	e.ApplyOnly(interop.Switched(withPolicy))
	acctest.Equal(t, "writes", e.Writes(), nil)
	acctest.Equal(t, "deployed_config_name", e.Attr("aws_sagemaker_endpoint.app", "deployed_config_name"), name)

	// AWS learns of a policy only with the next rollout.
	e.PlanChanges(withPolicy).Says("+ deployment_config")
}

// These are the steps of "Go back" in the guide to migration.
const (
	limits        = "smoke_test { body = \"{}\" }\nrollout { max_error_percent = 1 }\n"
	lastRollout   = "smoke_test { body = \"{}\" }\ntriggers = { leaving = 1 }" + allAtOnce
	neverReplaced = allAtOnce + "lifecycle { prevent_destroy = true }\n"
	ignoreOurTags = "provider \"aws\" {\n ignore_tags { key_prefixes = [\"terraform-provider-sagemaker:\"] }\n}"
)

// keepsServing applies the last step, and requires that hashicorp/aws has the same endpoint, and nothing to change.
func keepsServing(e *acctest.Env, name, hcl string) {
	e.T.Helper()
	e.File("ignore_override.tf", ignoreOurTags)
	e.Sim.ResetCalls()
	e.Apply(hcl)
	interop.ManagedBy(e, interop.AWSSource)
	e.Serves(name, v2)
	acctest.Equal(e.T, "deletions", e.Sim.Count("DeleteEndpoint"), 0)
}

func TestGoingBackAfterARolloutWithLimits(t *testing.T) {
	e := withAWS(t, interop.AWS6)
	const name = "app"
	with := func(stem, image, more string) string {
		return strings.Replace(stack(name, stem, stem, image), "  endpoint_config_name", more+"  endpoint_config_name", 1)
	}
	e.ApplyOnly(interop.Switched(with("first", v1, limits)))
	e.ApplyOnly(interop.Switched(with("second", v2, limits)))
	e.PlanFails(with("second", v2, neverReplaced)).Says("prevent_destroy") // if the last rollout is left out

	e.ApplyOnly(interop.Switched(with("second", v2, lastRollout)))
	keepsServing(e, name, with("second", v2, neverReplaced))
}

func TestGoingBackFromADeployment(t *testing.T) {
	e := withAWS(t, interop.AWS6)
	e.ApplyOnly(stacks.Deployment(stacks.Variant("main", v1), limits))
	e.ApplyOnly(stacks.Deployment(stacks.Variant("main", v2), limits))

	e.ApplyOnly(stacks.Deployment(stacks.Variant("main", v2), lastRollout))
	keepsServing(e, "live", stacks.ImportByID("aws_sagemaker_endpoint.live", "live")+fmt.Sprintf(`
removed {
  from = sagemaker_deployment.d
  lifecycle { destroy = false }
}
resource "aws_sagemaker_endpoint" "live" {
  name                 = "live"
  endpoint_config_name = %q
  %s
}`, e.Attr(stacks.DeploymentAddress, "deployed_config_name"), neverReplaced))
	acctest.Equal(t, "writes", e.Writes(), nil)
}

const allAtOnce = `
  deployment_config {
    blue_green_update_policy {
      traffic_routing_configuration {
        type                     = "ALL_AT_ONCE"
        wait_interval_in_seconds = 0
      }
    }
  }
`
