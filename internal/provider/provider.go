// Package provider puts the provider together: its block, and the types of the packages below.
package provider

import (
	"context"
	"net/http"
	"os"
	runtimedebug "runtime/debug"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/action"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/autoscaling"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/component"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/deployment"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/endpoint"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/endpointconfig"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/lookup"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/model"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/studio"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Address is the provider's source address.
const Address = "registry.terraform.io/tfsagemaker/sagemaker"

// Options are what the provider takes from the program that serves it.
type Options struct {
	Version string
	// Workspace stands for the state that Terraform works on. By default it is that of tf.CurrentCommand.
	Workspace string
	// Destroys says of a run that is given a Workspace that it is a destroy.
	Destroys bool
	// HTTPClient replaces the client that the provider block configures.
	HTTPClient *http.Client
}

// The types hold nothing of a run, so all the servers of a process share them.
var resources = sync.OnceValue(func() []*tf.Resource {
	all := append([]*tf.Resource{
		model.Resource(), endpointconfig.Resource(), endpoint.Resource(), deployment.Resource(), component.Resource(), autoscaling.Resource(),
	}, studio.Resources()...)
	for _, r := range all {
		r.Zeroed = inAWSProvider(r.Name)
	}
	return all
})

var dataSources = sync.OnceValue(func() []*tf.DataSource {
	return []*tf.DataSource{
		lookup.Model(), lookup.EndpointConfiguration(), lookup.Endpoint(), lookup.ModelPackage(),
		lookup.Image(), lookup.PrebuiltImage(), lookup.JumpStartModel(),
	}
})

// New returns the provider's protocol server.
func New(o Options) *tf.Server {
	return tf.NewServer(tf.Provider{
		Fields: providerFields(), Resources: resources(), DataSources: dataSources(),
		Actions: []*tf.Action{action.SmokeTest(), action.Replay(), action.Redeploy(), action.RollBack(), action.Abort()},
		Configure: func(ctx context.Context, config shape.Value, cliVersion string) (*tf.Configured, diag.Diagnostics) {
			return configure(ctx, config, o, cliVersion)
		},
	})
}

// Declarations returns the fields of each resource and data source, by type
// name. The manual needs them: the protocol carries no descriptions for the
// inside of a read-only block.
func Declarations() (ofResources, ofDataSources map[string]shape.Fields) {
	ofResources, ofDataSources = map[string]shape.Fields{}, map[string]shape.Fields{}
	for _, r := range resources() {
		ofResources[tf.TypePrefix+r.Name] = r.Fields()
	}
	for _, d := range dataSources() {
		ofDataSources[tf.TypePrefix+d.Name] = d.Fields()
	}
	return ofResources, ofDataSources
}

// Serve serves the provider until Terraform is done with it.
func Serve(o Options, debug bool) error {
	// The protocol log repeats every diagnostic, and a failed rollout's quotes the container's own log, which may print its environment.
	// The SDK traces every call, for Terraform to parse and drop.
	for variable, level := range map[string]string{"TF_LOG_SDK_PROTO": "OFF", "TF_LOG_SDK_HELPER_SCHEMA": "WARN"} {
		if _, chosen := os.LookupEnv(variable); !chosen {
			if err := os.Setenv(variable, level); err != nil {
				return err
			}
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
