package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const importedARN = "arn:aws:sagemaker:us-east-1:123456789012:"

func importByIdentity(to, identity string) string {
	return fmt.Sprintf("import {\n to = %s\n identity = { %s }\n}\n", to, identity)
}

// importsQuietly requires import blocks, with generated configuration, to take
// over their objects without a change, then or in the next plan.
func importsQuietly(e *acctest.Env, blocks ...string) {
	e.T.Helper()
	e.Sim.ResetCalls()
	e.PlanChanges(strings.Join(blocks, ""), "-generate-config-out=generated.tf").
		Says(fmt.Sprintf("Plan: %d to import, 0 to add, 0 to change, 0 to destroy.", len(blocks)))
	e.Exits(0, "apply", "-auto-approve").Says(fmt.Sprintf("%d imported, 0 added, 0 changed, 0 destroyed", len(blocks)))
	e.Exits(0, "plan", "-detailed-exitcode")
	acctest.Equal(e.T, "writes", e.Writes(), nil)
}

// importable has one of each type in a region that is not the provider's.
var importable = fmt.Sprintf(`
provider "sagemaker" { region = "eu-west-1" }
resource "sagemaker_model" "m" {
  name               = "far"
  execution_role_arn = %[1]q
  primary_container { image = %[2]q }
}
resource "sagemaker_endpoint_configuration" "c" {
  name               = "far"
  execution_role_arn = %[1]q
  production_variants {
    variant_name  = "main"
    instance_type = "ml.g5.12xlarge"
    managed_instance_scaling {
      status             = "ENABLED"
      min_instance_count = 0
      max_instance_count = 2
    }
  }
}
resource "sagemaker_endpoint" "e" {
  name                 = "far"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
}
resource "sagemaker_inference_component" "i" {
  name          = "far"
  endpoint_name = sagemaker_endpoint.e.name
  variant_name  = "main"
  specification {
    model_name = sagemaker_model.m.name
    compute_resource_requirements { min_memory_required_in_mb = 1024 }
  }
  runtime_config { copy_count = 1 }
}
resource "sagemaker_domain" "d" {
  domain_name = "far"
  auth_mode   = "IAM"
  vpc_id      = "vpc-1"
  subnet_ids  = ["subnet-1"]
  default_user_settings { execution_role = %[1]q }
}
resource "sagemaker_user_profile" "p" {
  domain_id         = sagemaker_domain.d.id
  user_profile_name = "far"
}
`, acctest.Role, stacks.V1)

func TestImportByID(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(importable)
	far := e.Sim.Region("eu-west-1").Domains()[0]
	const farARN = "arn:aws:sagemaker:eu-west-1:123456789012:"
	near := e.Neighbour()
	interop.Restore(near, interop.AWS6)
	domain := e.AWS.Domains()[0]

	other := e.Neighbour()
	importsQuietly(other,
		stacks.ImportByID("sagemaker_model.name", "Plain"),
		stacks.ImportByID("sagemaker_model.at", "far@eu-west-1"),
		stacks.ImportByID("sagemaker_model.arn", farARN+"model/far"),
		stacks.ImportByID("sagemaker_endpoint_configuration.name", "Plain"),
		stacks.ImportByID("sagemaker_endpoint_configuration.at", "far@eu-west"),
		stacks.ImportByID("sagemaker_endpoint_configuration.arn", farARN+"endpoint-config/far"),
		stacks.ImportByID("sagemaker_endpoint.name", "Plain"),
		stacks.ImportByID("sagemaker_endpoint.at", "far@EU-WEST-1b"),
		stacks.ImportByID("sagemaker_endpoint.arn", importedARN+"endpoint/plain"),
		stacks.ImportByID("sagemaker_deployment.name", "guarded"),
		stacks.ImportByID("sagemaker_deployment.at", "far@eu-west-1"),
		stacks.ImportByID("sagemaker_deployment.arn", importedARN+"endpoint/plain"),
		stacks.ImportByID("sagemaker_inference_component.at", "far@eu-west-1"),
		stacks.ImportByID("sagemaker_inference_component.arn", farARN+"inference-component/far"),
		stacks.ImportByID("sagemaker_domain.name", domain),
		stacks.ImportByID("sagemaker_domain.at", far+"@eu-west-1"),
		stacks.ImportByID("sagemaker_domain.arn", farARN+"domain/"+far),
		stacks.ImportByID("sagemaker_user_profile.name", domain+"/Tuned"),
		stacks.ImportByID("sagemaker_user_profile.at", far+"/far@eu-west-1"),
		stacks.ImportByID("sagemaker_user_profile.arn", importedARN+"user-profile/"+domain+"/tuned"),
	)
	for _, kind := range []string{"model", "endpoint_configuration", "endpoint", "deployment", "inference_component", "domain",
		"user_profile"} {
		acctest.Equal(t, "region of the "+kind, other.Attr("sagemaker_"+kind+".at", "region"), "eu-west-1")
	}
	// Some ARNs have their names in lower case, and invoking an endpoint takes the real one.
	acctest.Equal(t, "endpoint name", other.Attr("sagemaker_endpoint.arn", "name"), "Plain")
	acctest.Equal(t, "deployment name", other.Attr("sagemaker_deployment.arn", "name"), "Plain")
	acctest.Equal(t, "profile name", other.Attr("sagemaker_user_profile.arn", "user_profile_name"), "Tuned")
}

func TestImportByIdentity(t *testing.T) {
	acctest.Needs(t, "1.12.0", "")
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(importable)
	far := e.Sim.Region("eu-west-1").Domains()[0]
	const there = `, region = "eu-west-1"`
	interop.Restore(e.Neighbour(), interop.AWS6)

	importsQuietly(e.Neighbour(),
		importByIdentity("sagemaker_model.near", `name = "Plain"`),
		importByIdentity("sagemaker_model.m", `name = "far", account_id = "123456789012"`+there),
		importByIdentity("sagemaker_endpoint_configuration.c", `name = "far", region = "eu-west"`),
		importByIdentity("sagemaker_endpoint.e", `name = "far"`+there),
		importByIdentity("sagemaker_deployment.d", `name = "far"`+there),
		importByIdentity("sagemaker_inference_component.i", `name = "far"`+there),
		importByIdentity("sagemaker_domain.d", `id = "`+far+`"`+there),
		importByIdentity("sagemaker_user_profile.p", `domain_id = "`+far+`", user_profile_name = "far"`+there),
	)

	e.Neighbour().PlanFails(
		importByIdentity("sagemaker_model.account", `name = "Plain", account_id = "210987654321"`)+
			importByIdentity("sagemaker_model.name", `name = "not a name"`), "-generate-config-out=generated.tf",
	).Says("names account 210987654321", `cannot import the identity "not a name"`)
}

func TestImportOfABadID(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	interop.Restore(e.Neighbour(), interop.AWS6)
	var blocks, errors []string
	for i, c := range []struct{ kind, id, says string }{
		{"model", "absent", "Cannot import non-existent remote object"},
		{"model", "two words", `"two words": it must be <name>, with or without @<region>, or an ARN`},
		{"model", "Plain@", `"Plain@": it has no region after the @`},
		{"model", "Plain@nowhere", `"nowhere"`},
		{"model", importedARN + "endpoint/Plain", "it is not the ARN of a SageMaker model"},
		{"endpoint", "arn:aws:s3:::endpoint/Plain", "it is not the ARN of a SageMaker endpoint"},
		{"endpoint", importedARN + "endpoint/Plain@eu-west-1", "its ARN and its @ name different regions"},
		{"endpoint", "arn:aws:sagemaker:us-east-1:210987654321:endpoint/Plain",
			"names account 210987654321, but the provider works in account 123456789012"},
		{"user_profile", "Tuned", `cannot import "Tuned"`},
	} {
		blocks, errors = append(blocks, stacks.ImportByID(fmt.Sprintf("sagemaker_%s.bad%d", c.kind, i), c.id)), append(errors, c.says)
	}
	out := e.PlanFails(strings.Join(blocks, ""), "-generate-config-out=generated.tf").Says(errors...)
	acctest.Equal(t, "errors", out.Count("Error: "), len(errors))
}

// beyondHashicorpAWS has what the fixtures cannot.
var beyondHashicorpAWS = fmt.Sprintf(`
resource "sagemaker_deployment" "rich" {
  name               = "rich"
  execution_role_arn = %[1]q
  tags               = { team = "ml" }
  variant {
    name           = "a"
    image          = %[2]q
    model_data_url = "s3://models/a.tar.gz"
    environment    = { EMPTY = "", WORKERS = "2" }
    instance_type  = "ml.m5.large"
    instance_count = 3
    weight         = 0.8
  }
  variant {
    name   = "b"
    weight = 0
    container { image = %[2]q }
    container { image = %[2]q }
    instance_pools {
      instance_type = "ml.m5.large"
      priority      = 1
    }
    instance_pools {
      instance_type = "ml.c5.large"
      priority      = 2
    }
  }
  metrics_config { enable_enhanced_metrics = true }
  explainer_config {
    clarify_explainer_config {
      shap_config {
        seed = 0
        shap_baseline_config { shap_baseline = "1,2" }
      }
      inference_config { label_index = 0 }
    }
  }
}
resource "sagemaker_deployment" "host" {
  name               = "host"
  execution_role_arn = %[1]q
  variant {
    inference_components = true
    instance_type        = "ml.g5.12xlarge"
    routing_config { routing_strategy = "LEAST_OUTSTANDING_REQUESTS" }
  }
}
resource "sagemaker_inference_component" "base" {
  name_prefix   = "base-"
  endpoint_name = sagemaker_deployment.host.name
  variant_name  = "AllTraffic"
  specification {
    container {
      image        = %[2]q
      artifact_url = "s3://models/base.tar.gz"
      environment  = { WORKERS = "2" }
    }
    compute_resource_requirements {
      min_memory_required_in_mb              = 1024
      number_of_cpu_cores_required           = 0.3
      number_of_accelerator_devices_required = 1
    }
    startup_parameters { model_data_download_timeout_in_seconds = 600 }
    data_cache_config { enable_caching = false }
  }
  runtime_config { copy_count = 2 }
}
resource "sagemaker_inference_component" "adapter" {
  name          = "adapter"
  endpoint_name = sagemaker_deployment.host.name
  specification {
    base_inference_component_name = sagemaker_inference_component.base.name
    container { artifact_url = "s3://models/adapter.tar.gz" }
  }
}
`, acctest.Role, stacks.V1)

// Every object in the region is imported, and every endpoint as a deployment too.
func TestImportGeneratesConfiguration(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		e.ApplyOnly(beyondHashicorpAWS)
		interop.Restore(e.Neighbour(), interop.AWS6)
		var blocks []string
		for kind, ids := range map[string][]string{
			"model": e.AWS.Models(), "endpoint_configuration": e.AWS.Configs(), "endpoint": e.AWS.Endpoints(), "deployment": e.AWS.Endpoints(),
			"inference_component": e.AWS.Components(), "domain": e.AWS.Domains(), "user_profile": e.AWS.Profiles(),
		} {
			for _, id := range ids {
				blocks = append(blocks, stacks.ImportByID("sagemaker_"+kind+"."+strings.ReplaceAll(id, "/", "_"), id))
			}
		}
		other := e.Neighbour()
		importsQuietly(other, blocks...)

		// What was generated is enough to make the objects again, which an empty plan does not show.
		generated, err := os.ReadFile(filepath.Join(other.Dir, "generated.tf"))
		e.Must(err)
		var again []string
		for _, block := range generatedResource.FindAllStringSubmatch(string(generated), -1) {
			if region, ok := map[string]string{"deployment": "eu-west-1", "domain": "eu-west-1", "model": "eu-north-1"}[block[1]]; ok {
				again = append(again, strings.ReplaceAll(block[0], `"us-east-1"`, strconv.Quote(region)))
			}
		}
		e.Neighbour().ApplyOnly(strings.Join(again, "\n"))
		for _, name := range e.AWS.Endpoints() {
			made, _ := e.Sim.Region("eu-west-1").Endpoint(name)
			acctest.Equal(e.T, "variants of "+name, anonymousVariants(made), anonymousVariants(e.Endpoint(name)))
		}
	})
}

var generatedResource = regexp.MustCompile(`(?ms)^resource "sagemaker_(\w+)".*?^\}`)

// anonymousVariants returns an endpoint's variants by name, without the names of their models.
func anonymousVariants(endpoint simulator.EndpointView) map[string]simulator.VariantView {
	variants := map[string]simulator.VariantView{}
	for _, v := range endpoint.Variants {
		v.Model = ""
		variants[v.Name] = v
	}
	return variants
}
