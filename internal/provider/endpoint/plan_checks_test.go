package endpoint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestWhatAWSHasAcceptedKeepsPlanning(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}.HCL())
	type members = map[string]any
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.Operation != "DescribeModel" {
			return nil
		}
		return &simulator.Fault{Reports: members{"PrimaryContainer": members{"Image": stacks.FarImage, "ModelDataUrl": "s3://b/odd "}}}
	})
	hcl := fmt.Sprintf("resource \"sagemaker_model\" \"m\" {\n name = \"app\"\n %s primary_container {\n image = %q\n model_data_url = "+
		"%q\n}\n",
		stacks.RoleArgument, stacks.FarImage, "s3://b/odd ")
	other := e.Neighbour()
	other.Apply(hcl + "}\n" + stacks.ImportByID("sagemaker_model.m", "app")).IsQuiet()
	other.Apply(hcl + `tags = { a = "b" }` + "\n}").IsQuiet()
}

func TestCopiesSendNothingThatDescribeAdded(t *testing.T) {
	e := acctest.Quirky(t)
	with := func(round string) string {
		s := stacks.Stack{Container: `model_data_url = "s3://b/m.tar.gz"`, Variant: stacks.Serverless, Endpoint: "triggers = { round = " + round +
			" }"}
		return strings.NewReplacer("instance_type ", "# ", "initial_instance_count ", "# ").Replace(s.HCL())
	}
	e.ApplyOnly(with("1"))
	e.ApplyOnly(with("2"))
	acctest.Do(e, e.SageMaker().DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: new(e.Endpoint("live").Config)})
	e.Apply(with("3"))
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 2)
}
