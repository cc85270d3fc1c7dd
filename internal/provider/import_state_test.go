package provider_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// attributes are those of one resource instance, as the state file has them.
type attributes = map[string]any

// instancesIn returns the managed instances of a state file's root module, by address.
func instancesIn(e *acctest.Env, text string) map[string]attributes {
	var state struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes attributes
			}
		}
	}
	e.Must(json.Unmarshal([]byte(text), &state))
	all := map[string]attributes{}
	for _, r := range state.Resources {
		for _, instance := range r.Instances {
			if address := r.Type + "." + r.Name; r.Mode == "managed" && r.Module == "" && instance.Key == nil {
				all[address] = instance.Attributes
			} else if r.Mode == "managed" && r.Module == "" {
				all[address+"["+string(instance.Key)+"]"] = instance.Attributes
			}
		}
	}
	return all
}

const hollowQueue = "async_inference_config {\n client_config {}\n output_config {\n s3_output_path = \"s3://b/o\"\n " +
	"notification_config {}\n}\n}"

// sparse leaves out, or leaves empty, all that it can.
func sparse() string {
	named := func(label, hcl string) string {
		return strings.NewReplacer(`"d"`, `"`+label+`"`, `"live"`, `"`+label+`"`).Replace(hcl)
	}
	artifact := `model_data_url = "s3://b/m.tar.gz"`
	return stacks.Stack{Container: artifact, Config: hollowQueue, Endpoint: "deployment_config {}"}.HCL() +
		stacks.AutoscalingOf("sagemaker_endpoint.e.name", 0, 4, stacks.TrackDefault) +
		named("sparse", stacks.Deployment(stacks.Variant("a", stacks.V1, artifact, "multi_model_config {}"), hollowQueue)) +
		stacks.StudioSite{Users: "jupyter_lab_app_settings {}", Profile: "ann", Own: `user_settings { execution_role = "` +
			stacks.StudioOtherRole +
			`" }`}.HCL() + `
resource "sagemaker_user_profile" "bare" {
  domain_id         = sagemaker_domain.d.id
  user_profile_name = "bare"
}`
}

func TestStateAfterImportEqualsStateAfterCreate(t *testing.T) {
	t.Parallel()
	inOrder := simulator.AllQuirks()
	inOrder.ReverseVariants = false // an import cannot know the order of the configuration
	for name, hcl := range map[string]string{"sparse": sparse(), "rich": beyondHashicorpAWS} {
		for reading, quirks := range map[string]simulator.Quirks{"likely": {}, "quirky": inOrder} {
			t.Run(name+", "+reading, func(t *testing.T) {
				e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Quirks: quirks}})
				e.Apply(hcl)
				created, imports := instancesIn(e, e.Read("terraform.tfstate")), ""
				for address, attrs := range created {
					imports += stacks.ImportByID(address, fmt.Sprint(attrs["id"]))
					if attrs["planned_change"] != nil { // an import has had no change
						attrs["planned_change"] = nil
						delete(attrs, "releases") // an import knows only what serves
					}
				}
				other := e.Neighbour()
				other.Apply(hcl + "\n" + imports).Says("0 added, 0 changed, 0 destroyed")
				imported := instancesIn(other, other.Read("terraform.tfstate"))
				for _, attrs := range imported {
					delete(attrs, "releases")
				}
				if quirks.FillUnconfirmed { // where it sets some of such values, nothing tells its own from AWS's
					delete(created, "sagemaker_deployment.rich")
					delete(imported, "sagemaker_deployment.rich")
				}
				acctest.Equal(t, "state", imported, created)
			})
		}
	}
}

func TestOrderOfVariantsIsNoChange(t *testing.T) {
	e := acctest.Quirky(t)
	with := func(order, weight string) string {
		blocks := func(block, inside string) string {
			return fmt.Sprintf("dynamic %q {\n for_each = %s\n iterator = v\n content {\n instance_type = \"ml.m5.large\"\n"+
				"volume_size_in_gb = v.value == \"amber\" ? 9 : null\n%s\n}\n}\n", block, order, inside)
		}
		return stacks.BareModel("") + stacks.Deployment(blocks("variant", "name = v.value\nimage = \""+stacks.V1+"\"\nweight = "+weight)) +
			"\nresource \"sagemaker_endpoint_configuration\" \"c\" {\n name = \"pair\"\n" +
			blocks("production_variants", "variant_name = v.value\nmodel_name = sagemaker_model.m.name") + "}\n"
	}
	const one, other = `["amber", "slate"]`, `["slate", "amber"]`
	e.ApplyOnly(with(one, "1"))
	e.PlanIsEmpty(with(other, "1"))
	e.Apply(with(other, "2"))
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 0)
	for _, order := range []string{one, other} {
		e.Exits(0, "state", "rm", "sagemaker_endpoint_configuration.c")
		e.Apply(with(order, "2") + stacks.ImportByID("sagemaker_endpoint_configuration.c", "pair")).
			Says("1 imported, 0 added, 0 changed, 0 destroyed")
	}
}

// nullsBeside lists where ours is null and theirs is not.
func nullsBeside(ours, theirs any, path string) (paths []string) {
	switch theirs := theirs.(type) {
	case attributes:
		inside, _ := ours.(attributes)
		for name, value := range theirs {
			if own, ok := inside[name]; ok {
				paths = append(paths, nullsBeside(own, value, path+"."+name)...)
			}
		}
	case []any:
		inside, _ := ours.([]any)
		for i := range min(len(inside), len(theirs)) {
			paths = append(paths, nullsBeside(inside[i], theirs[i], fmt.Sprint(path, ".", i))...)
		}
	}
	if ours == nil && theirs != nil {
		paths = append(paths, path)
	}
	return paths
}

func TestAliasesStoreWhatIsLeftOutAsHashicorpAWSDoes(t *testing.T) {
	e := besideAWS(t, simulator.Quirks{})
	interop.Configure(e, interop.Switched)
	e.Exits(0, "apply", "-auto-approve")
	e.Exits(0, "plan", "-detailed-exitcode")
	recorded, err := os.ReadFile(e.Fixture("hashicorp-aws", interop.AWS6, "terraform.tfstate"))
	e.Must(err)
	ours := instancesIn(e, e.Read("terraform.tfstate"))
	for address, theirs := range instancesIn(e, string(recorded)) {
		acctest.Equal(t, "null in place of a zero", nullsBeside(ours[address], theirs, address), nil)
	}
}

func TestModulesComputeWithUnsetValuesOfAliases(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string) string {
		aliased := strings.NewReplacer(`" "m" {`, "\" \"m\" {\nprovider = sagemaker", `" "c" {`, "\" \"c\" {\nprovider = sagemaker",
			`" "e" {`, "\" \"e\" {\nprovider = sagemaker", "sagemaker_", "aws_sagemaker_")
		return aliased.Replace(stacks.Stack{Image: image, ModelName: stacks.Fixed}.HCL() + `
locals { main = sagemaker_endpoint_configuration.c.production_variants[0] }
resource "terraform_data" "sum" {
  input = length(sagemaker_model.m.primary_container[0].model_data_url) + local.main.model_data_download_timeout_in_seconds + (
  local.main.enable_ssm_access ? 1 : 0) + length(sagemaker_model.m.primary_container[0].environment)
}`)
	}
	e.Apply(with(stacks.V1))
	e.Apply(with(stacks.V2))
	e.Serves("live", stacks.V2)
	acctest.Equal(t, "a zero was sent", strings.Contains(stacks.LastBody(e, "CreateEndpointConfig"), "EnableSSMAccess"), false)

	// Terraform's own generator copies the zeros into the configuration.
	const block = "import {\n provider = sagemaker\n to = aws_sagemaker_endpoint_configuration.c\n id = %q\n}"
	importsQuietly(e.Neighbour(), fmt.Sprintf(block, e.AWS.Configs()[0]))
}
