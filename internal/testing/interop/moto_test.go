package interop_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// startMoto serves moto on a free loopback port until the test ends, and returns its URL.
func startMoto(t *testing.T) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), needs(t, "INTEROP_MOTO_SERVER"), "-H", "127.0.0.1", "-p", "0")
	cmd.Env = tfcli.Environ("")
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // It has been killed, which Wait calls an error.

	for lines := bufio.NewScanner(log); lines.Scan(); t.Log(lines.Text()) {
		if m := listening.FindStringSubmatch(lines.Text()); m != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }() // A full pipe would stop the server.
			return m[1]
		}
	}
	t.Fatal("moto ended before it listened")
	return ""
}

func tagged(tags string) string {
	return fmt.Sprintf(`
resource "sagemaker_model" "m" {
  name               = "app"
  execution_role_arn = %[1]q
  tags               = %[3]s
  primary_container {
    image          = %[2]q
    model_data_url = "s3://models/app.tar.gz"
    environment    = { WORKERS = "2" }
  }
}
resource "sagemaker_endpoint_configuration" "c" {
  name = "app"
  tags = %[3]s
  production_variants {
    variant_name  = "main"
    model_name    = sagemaker_model.m.name
    instance_type = "ml.m5.large"
  }
}
resource "sagemaker_endpoint" "e" {
  name                 = "app"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
  tags                 = %[3]s
}
`, acctest.Role, v1, tags)
}

const imports = `
import {
  to = sagemaker_model.m
  id = "app"
}
import {
  to = sagemaker_endpoint_configuration.c
  id = "app@us-east-1"
}
import {
  to = sagemaker_endpoint.e
  id = "arn:aws:sagemaker:us-east-1:123456789012:endpoint/app"
}
`

// moto has no UpdateEndpoint, so rollouts are beyond this test.
func TestLifeOnMoto(t *testing.T) {
	url := startMoto(t)
	e := acctest.New(t, acctest.Options{Env: []string{"AWS_ENDPOINT_URL=" + url}})
	moto := sagemaker.New(sagemaker.Options{
		Region: acctest.Region, BaseEndpoint: &url, Credentials: credentials.NewStaticCredentialsProvider("test", "dummy", ""),
	})
	holds := func(want int) {
		t.Helper()
		acctest.Equal(t, "models, configurations and endpoints", []int{
			len(acctest.Do(e, moto.ListModels, &sagemaker.ListModelsInput{}).Models),
			len(acctest.Do(e, moto.ListEndpointConfigs, &sagemaker.ListEndpointConfigsInput{}).EndpointConfigs),
			len(acctest.Do(e, moto.ListEndpoints, &sagemaker.ListEndpointsInput{}).Endpoints),
		}, []int{want, want, want})
	}

	e.Apply(tagged(`{ kept = "1", dropped = "1" }`))
	holds(1)
	acctest.Equal(t, "status", e.Attr("sagemaker_endpoint.e", "status"), "InService")

	retagged := tagged(`{ kept = "1", added = "1" }`)
	e.Apply(retagged).Says("0 added, 3 changed, 0 destroyed")
	for _, instance := range interop.Instances(e) {
		tags := object.Tags{}
		for _, tag := range acctest.Do(e, moto.ListTags, &sagemaker.ListTagsInput{ResourceArn: &instance.Attributes.ARN}).Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		acctest.Equal(t, "tags of "+instance.Type, tags.Plain(), object.Tags{"kept": "1", "added": "1"})
	}

	e.Must(os.Remove(filepath.Join(e.Dir, "terraform.tfstate")))
	e.Apply(retagged + imports).Says("3 imported, 0 added, 0 changed, 0 destroyed")

	e.Exits(0, "destroy", "-auto-approve")
	holds(0)
}
