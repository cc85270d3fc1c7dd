package provider_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	random "github.com/hashicorp/terraform-plugin-testing/helper/acctest"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/sweep"
)

// The tests in this file inject no fault, so `make testacc` can run them on AWS.

type accCase struct {
	t      *testing.T
	name   string
	config aws.Config
	client *sagemaker.Client
}

func newAccCase(t *testing.T) accCase {
	cfg, err := config.LoadDefaultConfig(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return accCase{t: t, name: sweep.Prefix + random.RandString(8), config: cfg, client: sagemaker.NewFromConfig(cfg)}
}

func (c accCase) run(steps ...resource.TestStep) {
	resource.ParallelTest(c.t, resource.TestCase{
		ProtoV5ProviderFactories: map[string]func() (tfprotov5.ProviderServer, error){
			"sagemaker": func() (tfprotov5.ProviderServer, error) { return provider.New(provider.Options{Version: "test"}), nil },
		},
		Steps: steps,
		CheckDestroy: func(*terraform.State) error {
			left, err := sweep.Find(context.Background(), c.config, c.name)
			if err == nil && len(left) > 0 {
				err = fmt.Errorf("left after destroy: %v", left)
			}
			return err
		},
	})
}

func (c accCase) hcl(body string) string {
	setting := func(name, onSimulator string) string {
		if onRealAWS() {
			return os.Getenv(name)
		}
		return onSimulator
	}
	return fmt.Sprintf("locals {\n name = %q\n role = %q\n image = %q\n artifact = %q\n vpc = %q\n subnet = %q\n}\n%s", c.name,
		setting("SAGEMAKER_ACC_ROLE_ARN", acctest.Role), setting("SAGEMAKER_ACC_IMAGE", stacks.V1),
		setting("SAGEMAKER_ACC_MODEL_DATA_URL", "s3://bucket/model.tar.gz"),
		setting("SAGEMAKER_ACC_VPC_ID", "vpc-1"), setting("SAGEMAKER_ACC_SUBNET_ID", "subnet-1"), body)
}

// serves asks the service, not state, which model the endpoint runs.
func (c accCase) serves(release string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		ctx := context.Background()
		e, err := c.client.DescribeEndpoint(ctx, &sagemaker.DescribeEndpointInput{EndpointName: &c.name})
		if err != nil {
			return err
		}
		configuration, err := c.client.DescribeEndpointConfig(ctx,
			&sagemaker.DescribeEndpointConfigInput{EndpointConfigName: e.EndpointConfigName})
		if err != nil {
			return err
		}
		model, err := c.client.DescribeModel(ctx, &sagemaker.DescribeModelInput{ModelName: configuration.ProductionVariants[0].ModelName})
		if err != nil {
			return err
		}
		if got := model.PrimaryContainer.Environment["RELEASE"]; got != release || e.EndpointStatus != types.EndpointStatusInService {
			return fmt.Errorf("the endpoint is %s with release %q, want %q", e.EndpointStatus, got, release)
		}
		return nil
	}
}

func imports(address string, ignore ...string) resource.TestStep {
	ignore = append(ignore, "planned_change", "releases")
	return resource.TestStep{ResourceName: address, ImportState: true, ImportStateVerify: true, ImportStateVerifyIgnore: ignore}
}

func accModel(release, more string) string {
	return fmt.Sprintf(`
resource "sagemaker_model" "m" {
  name_prefix        = "${local.name}-"
  execution_role_arn = local.role
  primary_container {
    image          = local.image
    model_data_url = local.artifact
    environment    = { RELEASE = %q }
  }
  %s
}`, release, more)
}

const accConfiguration = `
resource "sagemaker_endpoint_configuration" "c" {
  name_prefix = "${local.name}-"
  production_variants {
    model_name             = sagemaker_model.m.name
    instance_type          = "ml.m5.large"
    initial_instance_count = 1
    initial_variant_weight = 0.8
  }
}`

func TestAccModel_basic(t *testing.T) {
	c := newAccCase(t)
	c.run(
		resource.TestStep{Config: c.hcl(accModel("1", `tags = { stage = "a" }`))},
		resource.TestStep{Config: c.hcl(accModel("1", `tags = { team = "b" }`)), Check: func(s *terraform.State) error {
			arn := s.RootModule().Resources["sagemaker_model.m"].Primary.Attributes["arn"]
			out, err := c.client.ListTags(context.Background(), &sagemaker.ListTagsInput{ResourceArn: &arn})
			if err != nil {
				return err
			}
			var keys []string
			for _, tag := range out.Tags {
				keys = append(keys, aws.ToString(tag.Key))
			}
			if slices.Sort(keys); !slices.Equal(keys, []string{"team", "terraform-provider-sagemaker:owner"}) {
				err = fmt.Errorf("the model has the tags %v, want team and the provider's mark", keys)
			}
			return err
		}},
		imports("sagemaker_model.m"),
	)
}

func TestAccEndpointConfiguration_basic(t *testing.T) {
	c := newAccCase(t)
	const address = "sagemaker_endpoint_configuration.c"
	c.run(
		resource.TestStep{Config: c.hcl(accModel("1", "") + accConfiguration),
			Check: resource.TestCheckResourceAttr(address, "production_variants.0.variant_name", "variant-1")},
		imports(address),
	)
}

func TestAccEndpoint_basic(t *testing.T) {
	c := newAccCase(t)
	release := func(n string) resource.TestStep {
		return resource.TestStep{Check: c.serves(n), Config: c.hcl(accModel(n, "") + accConfiguration + `
resource "sagemaker_endpoint" "e" {
  name                 = local.name
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
}`)}
	}
	c.run(release("1"), release("2"), imports(stacks.EndpointAddress))
}

func TestAccDeployment_basic(t *testing.T) {
	c := newAccCase(t)
	release := func(n string) resource.TestStep {
		return resource.TestStep{Check: c.serves(n), Config: c.hcl(fmt.Sprintf(`
resource "sagemaker_deployment" "d" {
  name               = local.name
  execution_role_arn = local.role
  variant {
    image          = local.image
    model_data_url = local.artifact
    environment    = { RELEASE = %q }
    instance_type  = "ml.m5.large"
  }
}`, n))}
	}
	c.run(release("1"), release("2"), imports(stacks.DeploymentAddress))
}

func TestAccInferenceComponent_basic(t *testing.T) {
	c := newAccCase(t)
	copies := func(n int) resource.TestStep {
		return resource.TestStep{
			Check: resource.TestCheckResourceAttr(stacks.ComponentAddress, "current_copy_count", fmt.Sprint(n)),
			Config: c.hcl(accModel("1", "") + fmt.Sprintf(`
resource "sagemaker_deployment" "d" {
  name               = local.name
  execution_role_arn = local.role
  variant {
    inference_components = true
    instance_type        = "ml.m5.2xlarge"
  }
}
resource "sagemaker_inference_component" "llm" {
  name          = local.name
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  specification {
    model_name = sagemaker_model.m.name
    compute_resource_requirements {
      min_memory_required_in_mb    = 1024
      number_of_cpu_cores_required = 1
    }
  }
  runtime_config { copy_count = %d }
}`, n)),
		}
	}
	c.run(copies(1), copies(2), imports(stacks.ComponentAddress))
}

// scalesUpTo asks the service for the maximum of the endpoint's one target, which must have its one policy.
func (c accCase) scalesUpTo(most int32) resource.TestCheckFunc {
	return func(*terraform.State) error {
		ctx, client, id := context.Background(), aas.NewFromConfig(c.config), "endpoint/"+c.name+"/variant/AllTraffic"
		targets, err := client.DescribeScalableTargets(ctx,
			&aas.DescribeScalableTargetsInput{ServiceNamespace: "sagemaker", ResourceIds: []string{id}})
		if err != nil {
			return err
		}
		policies, err := client.DescribeScalingPolicies(ctx, &aas.DescribeScalingPoliciesInput{ServiceNamespace: "sagemaker", ResourceId: &id})
		if err != nil {
			return err
		}
		if len(targets.ScalableTargets) != 1 || *targets.ScalableTargets[0].MaxCapacity != most || len(policies.ScalingPolicies) != 1 {
			return fmt.Errorf("there are %d targets and %d policies, want one of each with a maximum of %d",
				len(targets.ScalableTargets), len(policies.ScalingPolicies), most)
		}
		return nil
	}
}

func TestAccAutoscaling_basic(t *testing.T) {
	c := newAccCase(t)
	with := func(instanceType string, most int32) resource.TestStep {
		return resource.TestStep{Check: c.scalesUpTo(most), Config: c.hcl(fmt.Sprintf(`
resource "sagemaker_deployment" "d" {
  name               = local.name
  execution_role_arn = local.role
  variant {
    image          = local.image
    model_data_url = local.artifact
    instance_type  = %q
  }
}
resource "sagemaker_autoscaling" "a" {
  endpoint_name = sagemaker_deployment.d.name
  variant_name  = "AllTraffic"
  min_capacity  = 1
  max_capacity  = %d
  target_tracking { target_value = 100 }
}`, instanceType, most))}
	}
	c.run(with("ml.m5.large", 2), with("ml.m5.large", 3), with("ml.c5.large", 3), imports("sagemaker_autoscaling.a"))
}

func TestAccStudio_basic(t *testing.T) {
	if onRealAWS() && (os.Getenv("SAGEMAKER_ACC_VPC_ID") == "" || os.Getenv("SAGEMAKER_ACC_SUBNET_ID") == "") {
		t.Skip("set SAGEMAKER_ACC_VPC_ID and SAGEMAKER_ACC_SUBNET_ID")
	}
	c := newAccCase(t)
	var firstVolume string
	with := func(instanceType types.AppInstanceType) resource.TestStep {
		check := func(s *terraform.State) error {
			id := s.RootModule().Resources[stacks.StudioDomainAddress].Primary.ID
			domain, err := c.client.DescribeDomain(context.Background(), &sagemaker.DescribeDomainInput{DomainId: &id})
			if err != nil {
				return err
			}
			volume := aws.ToString(domain.HomeEfsFileSystemId)
			got := domain.DefaultUserSettings.JupyterLabAppSettings.DefaultResourceSpec.InstanceType
			firstVolume = cmp.Or(firstVolume, volume)
			if volume != firstVolume || got != instanceType {
				return fmt.Errorf("the domain has %s and volume %s, want %s and %s", got, volume, instanceType, firstVolume)
			}
			return nil
		}
		return resource.TestStep{Check: check, Config: c.hcl(fmt.Sprintf(`
resource "sagemaker_domain" "d" {
  domain_name = local.name
  auth_mode   = "IAM"
  vpc_id      = local.vpc
  subnet_ids  = [local.subnet]
  retention_policy { home_efs_file_system = "Delete" }
  default_user_settings {
    execution_role = local.role
    jupyter_lab_app_settings {
      default_resource_spec { instance_type = %[1]q }
    }
  }
}
resource "sagemaker_user_profile" "p" {
  domain_id         = sagemaker_domain.d.id
  user_profile_name = "tester"
  user_settings {
    execution_role = local.role
    jupyter_lab_app_settings {
      default_resource_spec { instance_type = %[1]q }
    }
  }
}`, instanceType))}
	}
	c.run(with("ml.t3.medium"), with("ml.t3.large"), imports(stacks.StudioDomainAddress, "retention_policy"),
		imports(stacks.StudioProfileAddress))
}
