package provider_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// The second plan is empty for every way in which AWS answers differently from what it was told.
func TestSecondPlanIsEmpty(t *testing.T) {
	hcl, err := os.ReadFile("../../test-fixtures/spellings.tf")
	if err != nil {
		t.Fatal(err)
	}
	acctest.EitherWay(t, func(e *acctest.Env) {
		e.Apply(string(hcl))
		refreshChangesNothing(e)

		weights := map[string]float64{}
		for _, v := range e.Endpoint("Weights").Variants {
			weights[v.Name] = float64(float32(v.Weight))
		}
		acctest.Equal(e.T, "weights", weights, map[string]float64{"z": float64(float32(0.8)), "a": 0, "variant-1": 1})
		acctest.Equal(e.T, "environment", e.Endpoint("Weights").Variants[0].Environment, map[string]string{"SET": "1", "EMPTY": ""})
		acctest.Equal(e.T, "length of the longest generated name", len(e.Attr("sagemaker_model.bare", "name")), 63)

		// Without the provider's memory of having created them, they are compared field by field.
		forgetPrivateState(e)
		e.PlanIsEmpty(string(hcl))
		e.Destroy()
	})
}

// refreshChangesNothing compares state files, because the exit code of plan -refresh-only proves nothing on Terraform 1.11:
// it compares its in-memory values, and exits 2 even for a resource that the provider hands back byte for byte.
func refreshChangesNothing(e *acctest.Env) {
	resources := func() string {
		_, rest, _ := strings.Cut(e.Read("terraform.tfstate"), `"resources"`)
		return rest
	}
	before := resources()
	e.Exits(0, "apply", "-refresh-only", "-auto-approve").Says("No changes")
	acctest.Equal(e.T, "state after a refresh", resources(), before)
}

func forgetPrivateState(e *acctest.Env) {
	state := e.Read("terraform.tfstate")
	forgotten := privateState.ReplaceAllString(state, `"private": ""`)
	if forgotten == state {
		e.T.Fatal("the state has nothing private")
	}
	e.File("terraform.tfstate", forgotten)
}

var privateState = regexp.MustCompile(`"private": ?"[^"]+"`)

func TestEditsThatTheSDKCannotSeeAreDeployed(t *testing.T) {
	e := acctest.Quirky(t)
	scaling := func(minimum string) string {
		return stacks.RoleArgument + "production_variants {\n instance_type = \"ml.m5.large\"\n initial_instance_count = 1\n" +
			"managed_instance_scaling {\n max_instance_count = 2\n" + minimum + "\n}\n}\n"
	}
	config := func(body string) string {
		return "resource \"sagemaker_model\" \"m\" {\n name = \"m\"\n" + stacks.RoleArgument + "}\n" +
			"resource \"sagemaker_endpoint_configuration\" \"c\" {\n depends_on = [sagemaker_model.m]\n" + body + "}"
	}
	e.ApplyOnly(config(scaling("")))
	e.Apply(config(scaling("min_instance_count = 0"))).Says("must be replaced")
	stacks.Sent(e, "CreateEndpointConfig", `"MinInstanceCount":0`)

	sized := productionVariant("instance_type = \"ml.m5.large\"\nvolume_size_in_gb = 200")
	e.ApplyOnly(config(sized))
	e.Apply(config(strings.Replace(sized, "volume_size_in_gb = 200", "", 1))).Says("must be replaced")
	if body := stacks.LastBody(e, "CreateEndpointConfig"); strings.Contains(body, "VolumeSizeInGB") {
		t.Errorf("the removed volume size was sent: %s", body)
	}
}
