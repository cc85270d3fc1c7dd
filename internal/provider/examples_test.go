package provider_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const examplesDir = "../../examples"

// exampleSeeds create what an example looks up, by the type of its data source.
var exampleSeeds = map[string]func(*acctest.Env){
	"sagemaker_model":                  seedExampleEndpoint,
	"sagemaker_endpoint_configuration": seedExampleEndpoint,
	"sagemaker_endpoint":               seedExampleEndpoint,
	"sagemaker_model_package":          seedExamplePackage,
}

// exampleSequels try what an example's comments promise, once it is applied.
var exampleSequels = map[string]func(*acctest.Env, string){
	"scenarios/open-llm":           checkExampleToken,
	"scenarios/jumpstart":          checkExampleIsolation,
	"scenarios/shared-gpu":         stopExampleModel,
	"scenarios/ab-traffic-shift":   shiftExampleTraffic,
	"scenarios/canary-with-alarms": tripExampleCanary,
}

var (
	exampleLookup   = regexp.MustCompile(`(?m)^data "(\w+)"`)
	exampleResource = regexp.MustCompile(`(?m)^resource "`)
	exampleType     = regexp.MustCompile(`ml\.\w+\.\w+`)
	exampleQuota    = regexp.MustCompile(`"(\S+) for endpoint usage" to (\d+)`)
	readmeBlock     = regexp.MustCompile("(?ms)^```(?:terraform|hcl)\n(.*?)^```")
)

// exampleFolders returns the configuration in each folder under examples, without its import blocks' files and the actions.
func exampleFolders(t *testing.T) map[string]string {
	t.Helper()
	found, files := map[string]string{}, os.DirFS(examplesDir)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".terraform" || path == "actions"):
			return fs.SkipDir
		case filepath.Ext(path) != ".tf" || strings.HasPrefix(entry.Name(), "import"):
			return nil
		}
		text, err := fs.ReadFile(files, path)
		found[filepath.ToSlash(filepath.Dir(path))] += string(text) + "\n"
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// readmeExamples returns the README's blocks that hold a resource.
func readmeExamples(t *testing.T) map[string]string {
	t.Helper()
	text, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	for i, block := range readmeBlock.FindAllStringSubmatch(string(text), -1) {
		if exampleResource.MatchString(block[1]) {
			found[fmt.Sprintf("README-%d", i+1)] = block[1]
		}
	}
	return found
}

func TestExamplesAreFormatted(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.Must(os.CopyFS(filepath.Join(e.Dir, "examples"), os.DirFS(examplesDir)))
	for name, hcl := range readmeExamples(t) {
		e.File(name+".tf", hcl)
	}
	e.Exits(0, "fmt", "-check", "-recursive")
}

func TestExamples(t *testing.T) {
	t.Parallel()
	folders := exampleFolders(t)
	delete(folders, moduleExample)
	delete(folders, promotionExample)
	for name := range exampleSequels {
		if folders[name] == "" {
			t.Errorf("there is no example in %s", name)
		}
	}
	for _, examples := range []map[string]string{folders, readmeExamples(t)} {
		for name, hcl := range examples {
			t.Run(name, func(t *testing.T) {
				if strings.Contains(hcl, "secret_environment_wo") {
					stacks.NeedsWriteOnly(t)
				}
				// path.module is relative to the folder in which the CLI starts the provider.
				e := acctest.New(t, acctest.Options{OwnProcess: strings.Contains(hcl, "path.module")})
				e.Workspace = e.With("TF_VAR_hf_token=" + exampleToken).With("TF_VAR_accept_eula=true")
				e.File("golden.jsonl", `{"request": {}}`) // in place of what the real model's training writes
				runExample(e, name, hcl)
			})
		}
	}
}

func TestExamplesOfActionsAndLists(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	hcl := readmeExamples(t)["README-1"]
	e.ApplyOnly(hcl)
	e.AWS.Overwrite("s3://example-capture/churn/golden.jsonl", `{"request": {"tenure": 12}}`)
	for name, says := range map[string]string{"smoke_test": "sending smoke_test[0]", "redeploy": "sending smoke_test[0]",
		"replay": "replay[0]"} {
		e.Must(os.CopyFS(filepath.Join(e.Dir, name), os.DirFS(examplesDir+"/actions/sagemaker_"+name)))
		e.Apply(hcl+e.Read(name+"/action.tf"), "-invoke=action.sagemaker_"+name+".churn").Says(says)
	}
	lists, err := filepath.Glob(examplesDir + "/list-resources/*/*.hcl")
	e.Must(err)
	for i, path := range lists {
		text, err := os.ReadFile(path)
		e.Must(err)
		e.File(fmt.Sprint(i, ".tfquery.hcl"), string(text))
	}
	acctest.Equal(t, "the endpoint, under two types", e.Exits(0, "query").Count("name=churn,"), 2)
}

func runExample(e *acctest.Env, name, hcl string) {
	if strings.Contains(hcl, "required_providers") {
		e.File("versions.tf", "")
	}
	if lookup := exampleLookup.FindStringSubmatch(hcl); lookup != nil && exampleSeeds[lookup[1]] != nil {
		exampleSeeds[lookup[1]](e)
	}
	raise := limitToStatedQuotas(e, hcl)
	e.Apply(hcl)
	raise()
	if sequel := exampleSequels[name]; sequel != nil {
		sequel(e, hcl)
	}
	if exampleResource.MatchString(hcl) {
		e.Destroy()
	}
}

// limitToStatedQuotas gives an example a new account's quotas, and half of what its comments ask for. raise adds the second fleet's half.
func limitToStatedQuotas(e *acctest.Env, hcl string) (raise func()) {
	e.AWS.UseDefaultQuotas(append(exampleType.FindAllString(hcl, -1), simulator.PerEndpoint, simulator.ServerlessConcurrency)...)
	grant := func(fleets int) {
		for _, stated := range exampleQuota.FindAllStringSubmatch(hcl, -1) {
			n, err := strconv.Atoi(stated[2])
			e.Must(err)
			e.AWS.SetQuota(stated[1], n/2*fleets)
		}
	}
	grant(1)
	return func() { grant(2) }
}

func seedExampleEndpoint(e *acctest.Env) {
	client, name := e.SageMaker(), new("fraud")
	acctest.Do(e, client.CreateModel, &sagemaker.CreateModelInput{
		ModelName: name, ExecutionRoleArn: new(acctest.Role), PrimaryContainer: &types.ContainerDefinition{Image: new(stacks.V1)},
	})
	acctest.Do(e, client.CreateEndpointConfig, &sagemaker.CreateEndpointConfigInput{
		EndpointConfigName: name,
		ProductionVariants: []types.ProductionVariant{{VariantName: new("main"), ModelName: name, InstanceType: "ml.m5.large",
			InitialInstanceCount: aws.Int32(1)}},
	})
	acctest.Do(e, client.CreateEndpoint, &sagemaker.CreateEndpointInput{EndpointName: name, EndpointConfigName: name})
}

func seedExamplePackage(e *acctest.Env) {
	client, group := e.SageMaker(), new("churn")
	acctest.Do(e, client.CreateModelPackageGroup, &sagemaker.CreateModelPackageGroupInput{ModelPackageGroupName: group})
	acctest.Do(e, client.CreateModelPackage, &sagemaker.CreateModelPackageInput{
		ModelPackageGroupName: group, ModelApprovalStatus: types.ModelApprovalStatusApproved,
		InferenceSpecification: &types.InferenceSpecification{Containers: []types.ModelPackageContainerDefinition{{Image: new(stacks.V1)}}},
	})
}

func shiftExampleTraffic(e *acctest.Env, hcl string) {
	weights := func() map[string]float64 {
		all := map[string]float64{}
		for _, v := range e.Endpoint("ranking").Variants {
			all[v.Name] = v.Weight
		}
		return all
	}
	acctest.Equal(e.T, "weights", weights(), map[string]float64{"champion": 90, "challenger": 10})
	e.Sim.ResetCalls()
	e.File("terraform.tfvars", "challenger_percent = 60")
	e.Apply(hcl)
	acctest.Equal(e.T, "weights", weights(), map[string]float64{"champion": 40, "challenger": 60})
	acctest.Equal(e.T, "new fleets", e.Endpoint("ranking").Rollouts, 0)
	acctest.Equal(e.T, "writes", e.Writes(), []string{"AddTags", "UpdateEndpointWeightsAndCapacities", "DeleteTags"})
}

func tripExampleCanary(e *acctest.Env, hcl string) {
	const alarm = "checkout-5xx-errors"
	image := e.Endpoint("checkout").Variants[0].Image
	e.MakeAlarms(alarm, "checkout-latency")
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { e.AWS.SetAlarm(alarm) }})
	e.ApplyFails(hcl, "-var=image_tag=v2").Says("Rollout was rolled back", alarm)
	e.Serves("checkout", image)
}

const exampleToken = "hf_made_up"

func checkExampleToken(e *acctest.Env, _ string) {
	acctest.Equal(e.T, "the container's token", e.Endpoint("gemma").Variants[0].Environment["HF_TOKEN"], exampleToken)
	acctest.Equal(e.T, "it is in state", strings.Contains(e.Read("terraform.tfstate"), exampleToken), false)
}

func checkExampleIsolation(e *acctest.Env, _ string) {
	stacks.Sent(e, "CreateModel", `"EnableNetworkIsolation":true`, `"AcceptEula":true`)
	stacks.Sent(e, "CreateEndpointConfig", `"InstanceType":"ml.g5.4xlarge"`, `"ModelDataDownloadTimeoutInSeconds":1200`)
}

func stopExampleModel(e *acctest.Env, hcl string) {
	e.ApplyFails(hcl, "-var=release=faltering").Says("failed on a candidate", "reported a failure in mid-stream")
	acctest.Equal(e.T, "updates", stacks.Updates(e), 0)
}
