package provider_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// This file plays the guide "From pull request to production". TestExamples leaves its two folders out.
const (
	moduleExample    = "guides/terraform-test"
	promotionExample = "guides/promotion"
	registryAccount  = "111122223333"
	inRegistry       = "arn:aws:sagemaker:us-east-1:" + registryAccount + ":"
)

// newPipeline returns an Env that holds the files of an example.
func newPipeline(t *testing.T, example string) *acctest.Env {
	t.Helper()
	e := acctest.New(t, acctest.Options{Simulator: simulator.Options{RegistryAccount: registryAccount}})
	e.Must(os.CopyFS(e.Dir, os.DirFS(examplesDir+"/"+example)))
	return e
}

// jq runs a filter of the guide on what Terraform has printed. Without jq, the rest of the test is skipped.
func jq(e *acctest.Env, input string, args ...string) string {
	e.T.Helper()
	if _, err := exec.LookPath("jq"); err != nil {
		e.T.Skip("the guide's filters need jq")
	}
	cmd := exec.CommandContext(e.T.Context(), "jq", args...)
	cmd.Dir, cmd.Stdin = e.Dir, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		e.T.Fatalf("jq %v: %v\n%s\n%s", args, err, out, input)
	}
	return strings.TrimSpace(string(out))
}

func TestPipelineTestsAModule(t *testing.T) {
	e := newPipeline(t, moduleExample)
	e.Exits(0, "test").Says("2 passed, 0 failed")
	acctest.Equal(t, "rollouts", stacks.Updates(e), 1)
	nothingIsLeft(e)
}

func TestPipelineAssertsThatABadModelIsStopped(t *testing.T) {
	e := newPipeline(t, moduleExample)
	isStopped := func() string {
		return jq(e, e.Exits(1, "test", "-json", "-test-directory=bad-model").Text, "-s", "-f", "stopped.jq")
	}
	acctest.Equal(t, "the verdict", isStopped(), "true")
	acctest.Equal(t, "rollouts", stacks.Updates(e), 0)
	nothingIsLeft(e)

	e.File("main.tf", strings.Replace(e.Read("main.tf"), "smoke_test {", "rollout { test_before_traffic = false }\nsmoke_test {", 1))
	acctest.Equal(t, "the verdict with no candidate", isStopped(), "false")
}

func TestPipelineAppliesTheVersionThatWasPlanned(t *testing.T) {
	e := newPipeline(t, promotionExample)
	client, group := e.SageMaker(), new(inRegistry+"model-package-group/churn")
	acctest.Do(e, client.CreateModelPackageGroup, &sagemaker.CreateModelPackageGroupInput{ModelPackageGroupName: new("churn")})
	for _, image := range []string{stacks.V1, stacks.V2, stacks.V3} {
		acctest.Do(e, client.CreateModelPackage, &sagemaker.CreateModelPackageInput{
			ModelPackageGroupName: group, ModelApprovalStatus: types.ModelApprovalStatusApproved,
			InferenceSpecification: &types.InferenceSpecification{Containers: []types.ModelPackageContainerDefinition{{Image: &image}}},
		})
	}
	promote := func(version string) {
		acctest.Do(e, client.UpdateModelPackage, &sagemaker.UpdateModelPackageInput{
			ModelPackageArn: new(inRegistry + "model-package/churn/" + version),
			ModelLifeCycle:  &types.ModelLifeCycle{Stage: new("Production"), StageStatus: new("Approved")},
		})
	}
	e.File("terraform.tfvars", `stage = "Production"`)
	promote("1")
	e.Exits(0, "apply", "-auto-approve")
	e.Serves("churn", stacks.V1)

	promote("2")
	e.Exits(0, "plan", "-out=tfplan").Omits("Marketplace")
	promote("3")
	e.Exits(0, "apply", "tfplan")
	e.Serves("churn", stacks.V2)

	changesSay := func(want string) {
		t.Helper()
		got := jq(e, e.Exits(0, "show", "-json", "tfplan").Text, "-r", "-f", "changes.jq")
		if !strings.HasPrefix(got, "sagemaker_deployment.churn "+want) {
			t.Errorf("changes.jq prints %q, want %q", got, want)
		}
	}
	changesSay("(update): new fleet: the model_package_name of AllTraffic changes")
	e.Exits(0, "plan", "-out=tfplan", "-destroy")
	changesSay("(delete): it stops serving")
	e.Exits(0, "plan", "-out=tfplan", "-replace=sagemaker_deployment.churn")
	changesSay("(delete, create): possibly a new fleet")

	e.Exits(0, "plan", "-out=tfplan")
	acctest.Do(e, client.UpdateModelPackage, &sagemaker.UpdateModelPackageInput{
		ModelPackageArn: new(inRegistry + "model-package/churn/3"), ModelApprovalStatus: types.ModelApprovalStatusRejected,
	})
	e.Exits(1, "apply", "tfplan").Says("Model package is not approved")
	e.Serves("churn", stacks.V2)
	e.Exits(0, "plan", "-detailed-exitcode")
}
