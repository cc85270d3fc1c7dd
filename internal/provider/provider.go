// Package provider is Terraform's side of the provider: schemas, plans and state.
// What happens in AWS is decided in the hosting and studio packages.
package provider

import (
	"context"
	"net/http"
	"os"
	runtimedebug "runtime/debug"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Address is the provider's source address.
const Address = "registry.terraform.io/tfsagemaker/sagemaker"

const (
	typePrefix  = "sagemaker_"
	aliasPrefix = "aws_"
)

// Options are what the provider takes from the program that serves it.
type Options struct {
	Version string
	// HTTPClient replaces the client that the provider block configures.
	HTTPClient *http.Client
}

func resources() []*resource {
	return []*resource{
		modelResource(),
		endpointConfigurationResource(),
		endpointResource(),
		deploymentResource(),
		inferenceComponentResource(),
		domainResource(),
		userProfileResource(),
		autoscalingResource(),
	}
}

func dataSources() []*dataSource {
	return []*dataSource{modelData(), endpointConfigurationData(), endpointData(), modelPackageData()}
}

func init() { schema.DescriptionKind = schema.StringMarkdown }

// New returns the provider's protocol server.
func New(o Options) tfprotov5.ProviderServer {
	p := &schema.Provider{
		Schema:         providerFields().Schema(),
		ResourcesMap:   map[string]*schema.Resource{},
		DataSourcesMap: map[string]*schema.Resource{},
	}
	p.ConfigureContextFunc = func(ctx context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
		return configure(ctx, shape.Wrap(d.GetRawConfig()), o, p.TerraformVersion)
	}
	s := &server{ProviderServer: schema.NewGRPCProviderServer(p), provider: p, resources: map[string]*resource{}}
	for _, r := range resources() {
		r.build()
		for _, name := range r.typeNames() {
			p.ResourcesMap[name], s.resources[name] = r.sdk, r
		}
	}
	for _, d := range dataSources() {
		p.DataSourcesMap[typePrefix+d.name] = d.build()
	}
	return s
}

// Serve serves the provider until Terraform is done with it.
func Serve(o Options, debug bool) error {
	// The protocol log repeats every diagnostic, and a failed rollout's quotes the
	// container's own log, which may print its environment.
	if _, chosen := os.LookupEnv("TF_LOG_SDK_PROTO"); !chosen {
		if err := os.Setenv("TF_LOG_SDK_PROTO", "OFF"); err != nil {
			return err
		}
	}
	// Nearly all that the SDK allocates is garbage at once, and the live heap is a few megabytes.
	if _, chosen := os.LookupEnv("GOGC"); !chosen {
		runtimedebug.SetGCPercent(300)
	}
	plugin.Serve(&plugin.ServeOpts{
		ProviderAddr: Address, Debug: debug,
		GRPCProviderFunc: func() tfprotov5.ProviderServer { return New(o) },
	})
	return nil
}
