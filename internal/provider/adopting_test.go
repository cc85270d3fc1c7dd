package provider_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func listBlock(typeName, more string) string {
	return fmt.Sprintf("list %q \"found\" {\n provider = sagemaker\n%s\n}\n", typeName, more)
}

func startByHand(e *acctest.Env, name string) {
	e.T.Helper()
	makeByHand(e, name, stacks.V1)
	acctest.Do(e, e.SageMaker().CreateEndpoint, &sagemaker.CreateEndpointInput{EndpointName: &name, EndpointConfigName: &name})
}

func TestQueryGeneratesConfigurationThatPlansEmpty(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	acctest.EitherWay(t, func(e *acctest.Env) {
		e.Neighbour().ApplyOnly(stacks.Hosted{}.HCL())
		startByHand(e, "notebook-a")
		startByHand(e, "notebook-b")
		e.File("main.tf", `provider "sagemaker" {}`)
		e.File("find.tfquery.hcl", listBlock("sagemaker_model", "")+listBlock("sagemaker_endpoint_configuration", "")+
			listBlock("sagemaker_endpoint", `config { name_contains = "book-a" }`)+
			listBlock("sagemaker_deployment", `config { name_contains = "book-b" }`)+listBlock("sagemaker_inference_component", ""))
		e.Sim.ResetCalls()
		e.Exits(0, "query").Says("name=notebook-a", "name=llm").Omits("name=live")
		e.Exits(0, "query", "-generate-config-out=found.tf")
		e.Exits(0, "apply", "-auto-approve").Says("8 imported, 0 added, 0 changed, 0 destroyed")
		e.Exits(0, "plan", "-detailed-exitcode")
		acctest.Equal(e.T, "writes", e.Writes(), nil)
	})
}

func TestQuerySaysWhatItLeavesOut(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	for _, name := range []string{"a", "b", "c"} {
		startByHand(e, name)
	}
	acctest.Do(e, e.SageMaker().DeleteModel, &sagemaker.DeleteModelInput{ModelName: new("a")})
	e.File("main.tf", `provider "sagemaker" {}`)
	e.File("find.tfquery.hcl", listBlock("sagemaker_deployment", "include_resource = true"))
	e.Exits(0, "query").Says("name=b", "name=c", "Left out of the list", `model "a" has been deleted`)
	e.File("find.tfquery.hcl", listBlock("sagemaker_endpoint", "limit = 2"))
	e.Exits(0, "query").Says("name=b", "The list is cut short").Omits("name=c")
	e.File("find.tfquery.hcl", listBlock("sagemaker_deployment", "include_resource = true\nlimit = 2"))
	e.Exits(0, "query").Says("name=b", "name=c", "Left out of the list").Omits("cut short")
	e.File("find.tfquery.hcl", listBlock("sagemaker_endpoint", `config { name_contains = "a*" }`))
	e.Exits(1, "query").Says("name_contains", "letters, digits and hyphens")
	e.Sim.Deny("sagemaker:ListEndpoints")
	e.File("find.tfquery.hcl", listBlock("sagemaker_endpoint", ""))
	e.Exits(1, "query").Says("sagemaker:ListEndpoints")
}

func TestImportedDeploymentNamesItsFormerObjects(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	startByHand(e, "live")
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("main", image, `model_data_url = "s3://models/model.tar.gz"`))
	}
	e.ApplyOnly(with(stacks.V1) + stacks.ImportByID(stacks.DeploymentAddress, "live")).Says("0 changed")
	e.Apply(with(stacks.V2)).Says(`It no longer uses model "live", endpoint configuration "live"`)
	e.Serves("live", stacks.V2)
	e.Holds(2, 2)
}

func TestImportRefusesToBlendModelsThatAreIsolatedDifferently(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Neighbour().ApplyOnly(stacks.Stack{
		Config: "production_variants {\n variant_name = \"b\"\n model_name = sagemaker_model.b.name\n instance_type = \"ml.m5.large\"\n}",
		Other: fmt.Sprintf("resource \"sagemaker_model\" \"b\" {\n execution_role_arn = %q\n enable_network_isolation = true\n"+
			"primary_container { image = %q }\n}", acctest.Role, stacks.V1),
	}.HCL())
	e.PlanFails(stacks.Deployment(stacks.Variant("main", stacks.V1), stacks.Variant("b", stacks.V1)) +
		stacks.ImportByID(stacks.DeploymentAddress, "live")).Says("network isolation")
}

func forget(addresses ...string) (hcl string) {
	for _, address := range addresses {
		hcl += fmt.Sprintf("removed {\n from = %s\n lifecycle { destroy = false }\n}\n", address)
	}
	return hcl
}

func moved(from, to string) string {
	return fmt.Sprintf("moved {\n from = %s\n to = %s\n}\n", from, to)
}

func TestThreeResourcesMoveIntoADeployment(t *testing.T) {
	needsMoves(t)
	t.Parallel()
	const kept = stacks.TestAfter + "\ntriggers = { run = 1 }\ntags = { team = \"a\" }\n" + protected
	for name, c := range map[string]struct {
		prefix string
		forget bool
		left   int
	}{"forgotten": {"aws_", true, 1}, "destroyed": {"", false, 0}} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(strings.NewReplacer("sagemaker_", c.prefix+"sagemaker_", "\" {\n", "\" {\n provider = sagemaker\n").
				Replace(stacks.Stack{Count: 2, Endpoint: kept}.HCL()))
			move := moved(c.prefix+stacks.EndpointAddress, stacks.DeploymentAddress)
			if c.forget {
				move += forget(c.prefix+"sagemaker_model.m", c.prefix+"sagemaker_endpoint_configuration.c")
			}
			with := func(image string) string {
				return stacks.Deployment(stacks.Variant("main", image, "instance_count = 2"), kept) + move
			}
			e.PlanFails(with(stacks.V1), "-refresh=false").Says("The move needs a refresh")
			e.Apply(with(stacks.V1)).Says("0 added, 0 changed")
			acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 0)

			acctest.Equal(t, "warnings", e.Apply(with(stacks.V2)).Count("former objects are left to you"), c.left)
			e.Serves("live", stacks.V2)
			e.Holds(1+c.left, 1+c.left)
		})
	}
}

func TestARefusedMoveNamesTypesThatExist(t *testing.T) {
	needsMoves(t)
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	e.PlanFails(stacks.Deployment(stacks.Variant("main", stacks.V1)) + moved("sagemaker_model.m", stacks.DeploymentAddress)).
		Says("takes only the state of sagemaker_deployment or sagemaker_endpoint or aws_sagemaker_endpoint.")
}

// The fixture is written from the schema of hashicorp/aws 6.70, which the tests cannot run.
func TestSwitchOfAnInferenceComponent(t *testing.T) {
	needsMoves(t)
	e := besideAWS(t, simulator.AllQuirks())
	read := func(name string) string {
		text, err := os.ReadFile(e.Fixture("aws-inference-component", name))
		e.Must(err)
		return string(text)
	}
	hcl, maker := read("main.tf"), e.Neighbour()
	maker.ApplyOnly(stacks.ComponentHost("") + strings.NewReplacer(`"live"`, "sagemaker_deployment.d.name", "# filled: ", "").Replace(hcl))
	const address = "aws_sagemaker_inference_component.llm"
	e.File("terraform.tfstate", strings.Replace(read("state.json"), "2026-01-01T00:00:00Z", maker.Attr(address, "creation_time"), 1))
	e.Sim.ResetCalls()
	e.PlanIsEmpty(hcl, "-refresh=false")
	e.Apply(hcl).Says("No changes")
	acctest.Equal(t, "image", e.Attr(address, "specification.0.container.0.resolved_image") != "", true)
	acctest.Equal(t, "endpoint", e.Attr(address, "endpoint_arn"), maker.Attr(stacks.DeploymentAddress, "arn"))

	hcl = strings.Replace(hcl, "aws_sagemaker", "sagemaker", 1) + moved(address, stacks.ComponentAddress)
	e.Apply(hcl).Says("0 changed")
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.ApplyOnly(strings.Replace(hcl, "copy_count = 1", "copy_count = 2", 1)).Says("in place: copy_count goes from 1 to 2")
	acctest.Equal(t, "writes", e.Writes(), []string{"AddTags", "UpdateInferenceComponentRuntimeConfig", "DeleteTags"})
	e.Apply(strings.Replace(hcl, stacks.V1, stacks.V2, 1)).Says("new fleet")
	stacks.ComponentServes(e, stacks.V2, 1)
}
