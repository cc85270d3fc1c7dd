package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// leftBy returns an Env with the objects and the state that a release of hashicorp/aws made.
func leftBy(t *testing.T, release string, quirks simulator.Quirks) *acctest.Env {
	t.Helper()
	e := besideAWS(t, quirks)
	interop.Restore(e, release)
	return e
}

// besideAWS returns an Env for configurations that name hashicorp/aws.
//
// The CLI wants a schema from every provider that state names, so this provider
// stands in under that address too. interop.ManagedBy shows that nothing stays
// with the stand-in, and the interop package's tests use the real one.
func besideAWS(t *testing.T, quirks simulator.Quirks) *acctest.Env {
	t.Helper()
	standIn := t.TempDir()
	e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Quirks: quirks},
		Overrides: map[string]string{interop.AWSSource: standIn}})
	binary, err := tfcli.BuildProvider(t.Context(), standIn)
	e.Must(err)
	e.Must(os.Symlink(binary, filepath.Join(standIn, "terraform-provider-aws")))
	return e
}

func needsMoves(t *testing.T) {
	t.Helper()
	acctest.Needs(t, "1.8.0", "1.11.0")
}

// migratesQuietly requires a form of the configuration to hand everything over, and to change nothing.
func migratesQuietly(e *acctest.Env, form interop.Form) acctest.Output {
	e.T.Helper()
	before := len(interop.Instances(e))
	interop.Configure(e, form)
	interop.Quietly(e, "plan", "-refresh=false")
	out := interop.Quietly(e, "apply", "-auto-approve")
	interop.ManagedBy(e, tfcli.Source())
	acctest.Equal(e.T, "instances in state", len(interop.Instances(e)), before)
	acctest.Equal(e.T, "warnings besides the one about overrides", out.Count("Warning:"), out.Count("Warning: Provider development overrides"))
	return out
}

// rollsOutEverywhere gives every model of the fixtures a new image.
func rollsOutEverywhere(e *acctest.Env, flags ...string) {
	e.T.Helper()
	configs, models := len(e.AWS.Configs()), len(e.AWS.Models())
	e.File("terraform.tfvars", `image = "`+stacks.V2+"\"\n"+`fixed_image = "`+stacks.V2+`"`)
	e.Exits(0, append([]string{"apply", "-auto-approve"}, flags...)...)
	for _, name := range e.AWS.Endpoints() {
		endpoint := e.Endpoint(name)
		acctest.Equal(e.T, "rollouts of "+name, endpoint.Rollouts, 1)
		acctest.Equal(e.T, "image of "+name, endpoint.Variants[0].Image, stacks.V2)
	}
	e.Holds(configs+1, models) // the stack with fixed names runs a copy
	interop.ManagedBy(e, tfcli.Source())
	interop.Quietly(e, "plan", "-detailed-exitcode")
}

// forEachRelease runs a test on both fixtures, and one of them with AWS's unconfirmed behaviours read the other way.
func forEachRelease(t *testing.T, quirky string, test func(*acctest.Env)) {
	t.Parallel()
	for _, release := range []string{interop.AWS5, interop.AWS6} {
		t.Run(release, func(t *testing.T) {
			var quirks simulator.Quirks
			if release == quirky {
				quirks = simulator.AllQuirks()
			}
			test(leftBy(t, release, quirks))
		})
	}
}

func TestSwitchFromHashicorpAWS(t *testing.T) {
	forEachRelease(t, interop.AWS6, func(e *acctest.Env) {
		migratesQuietly(e, interop.Switched).Says("No changes.")
		acctest.Equal(e.T, "region", e.Attr("aws_sagemaker_endpoint.plain", "region"), acctest.Region)
		rollsOutEverywhere(e)
	})
}

var fixtureMoves = []string{
	"aws_sagemaker_model.plain has moved to sagemaker_model.plain",
	"aws_sagemaker_endpoint_configuration.serverless[1] has moved to sagemaker_endpoint_configuration.serverless[1]",
	`aws_sagemaker_endpoint.multi["Direct"] has moved to sagemaker_endpoint.multi["Direct"]`,
	"module.guarded.aws_sagemaker_endpoint.this has moved to module.guarded.sagemaker_endpoint.this",
	"aws_sagemaker_domain.studio has moved to sagemaker_domain.studio",
	"aws_sagemaker_user_profile.tuned has moved to sagemaker_user_profile.tuned",
}

func TestMoveFromHashicorpAWS(t *testing.T) {
	needsMoves(t)
	forEachRelease(t, interop.AWS5, func(e *acctest.Env) {
		migratesQuietly(e, interop.Moved).Says(fixtureMoves...)
		rollsOutEverywhere(e)
		e.Destroy()
	})
}

func TestMoveFromAliasTypes(t *testing.T) {
	needsMoves(t)
	e := leftBy(t, interop.AWS6, simulator.Quirks{})
	interop.Configure(e, interop.Switched)
	rollsOutEverywhere(e) // in the very apply that switches

	migratesQuietly(e, interop.Moved).Says(fixtureMoves...)
	acctest.Equal(t, "deployed_config_name", e.Attr("sagemaker_endpoint.plain", "deployed_config_name"), e.Endpoint("Plain").Config)
	e.Destroy()
}

func TestMoveAndEditWithoutARefresh(t *testing.T) {
	needsMoves(t)
	e := leftBy(t, interop.AWS5, simulator.Quirks{})
	interop.Configure(e, interop.Moved)
	rollsOutEverywhere(e, "-refresh=false")
}

func TestStudioIsEditedInPlaceAfterASwitch(t *testing.T) {
	e := leftBy(t, interop.AWS5, simulator.Quirks{})
	domains, volumes := e.AWS.Domains(), e.AWS.Volumes()
	interop.Configure(e, func(hcl string) string {
		if strings.Contains(hcl, `resource "aws_sagemaker_domain"`) {
			hcl = strings.NewReplacer(`"subnet-2"`, `"subnet-2", "subnet-3"`, "ml.t3.medium", "ml.t3.large").Replace(hcl)
		}
		return interop.Switched(hcl)
	})
	e.Exits(0, "apply", "-auto-approve")
	acctest.Equal(t, "writes", e.Writes(), []string{"UpdateDomain", "UpdateUserProfile"})
	acctest.Equal(t, "volumes", e.AWS.Volumes(), volumes)
	domain, _ := e.AWS.Domain(domains[0])
	acctest.Equal(t, "the domain has the new subnet", strings.Contains(string(domain.JSON), "subnet-3"), true)
	interop.Quietly(e, "plan", "-detailed-exitcode")
}

func TestMoveFromAnUnrelatedTypeIsRefused(t *testing.T) {
	needsMoves(t)
	e := leftBy(t, interop.AWS6, simulator.Quirks{})
	e.PlanFails(`
provider "aws" {}
resource "sagemaker_endpoint" "e" { endpoint_config_name = "Plain" }
moved {
  from = aws_sagemaker_model.plain
  to   = sagemaker_endpoint.e
}`, "-refresh=false").Says("Unsupported move", "aws_sagemaker_model of", "cannot be moved to sagemaker_endpoint", "import block")
	acctest.Equal(t, "writes", e.Writes(), nil)
}

type inMemoryAWS struct {
	sim   *simulator.Simulator
	watch func(*http.Request)
}

func (a inMemoryAWS) RoundTrip(r *http.Request) (*http.Response, error) {
	a.watch(r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	reply := httptest.NewRecorder()
	a.sim.ServeHTTP(reply, r)
	return reply.Result(), nil
}

// configuredProvider returns the provider on a simulator in memory, whose requests watch sees first.
func configuredProvider(t *testing.T, watch func(*http.Request)) tfprotov5.ProviderServer {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	server := provider.New(provider.Options{HTTPClient: &http.Client{Transport: inMemoryAWS{simulator.New(simulator.Options{}), watch}}})
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov5.GetProviderSchemaRequest{})
	acceptedCall(t, err, schemas.Diagnostics...)
	settings := tfprotov5.DynamicValue{JSON: fmt.Appendf(nil, `{
		"region": "us-east-1", "access_key": "test", "secret_key": "dummy", "skip_metadata_api_check": true,
		"shared_config_files": [%[1]q], "shared_credentials_files": [%[1]q]
	}`, os.DevNull)}
	value, err := settings.Unmarshal(schemas.Provider.ValueType())
	acceptedCall(t, err)
	config, err := tfprotov5.NewDynamicValue(value.Type(), value)
	acceptedCall(t, err)
	configured, err := server.ConfigureProvider(t.Context(),
		&tfprotov5.ConfigureProviderRequest{TerraformVersion: tfcli.PinnedTerraform, Config: &config})
	acceptedCall(t, err, configured.Diagnostics...)
	return server
}

func acceptedCall(t *testing.T, err error, diags ...*tfprotov5.Diagnostic) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	acctest.Equal(t, "diagnostics", diags, nil)
}

// The SDK would give a resource whose private state holds no timeouts 20 minutes.
func TestMovedEndpointGetsOurTimeouts(t *testing.T) { synctest.Test(t, deleteMovedEndpointSlowly) }

func deleteMovedEndpointSlowly(t *testing.T) {
	var slow time.Duration
	server := configuredProvider(t, func(*http.Request) {
		time.Sleep(slow)
		slow = 0
	})
	defer func() { _, _ = server.StopProvider(t.Context(), &tfprotov5.StopProviderRequest{}) }()
	slow = 17 * time.Hour

	moved, err := server.MoveResourceState(t.Context(), &tfprotov5.MoveResourceStateRequest{
		SourceProviderAddress: "registry.terraform.io/" +
			interop.AWSSource, SourceTypeName: "aws_sagemaker_endpoint", TargetTypeName: "sagemaker_endpoint",
		SourcePrivate: []byte("null"),
		SourceState:   &tfprotov5.RawState{JSON: []byte(`{"id":"Plain","name":"Plain","arn":"` + importedARN + `endpoint/Plain"}`)},
	})
	acceptedCall(t, err, moved.Diagnostics...)

	null := &tfprotov5.DynamicValue{MsgPack: []byte{0xc0}}
	deleted, err := server.ApplyResourceChange(t.Context(), &tfprotov5.ApplyResourceChangeRequest{
		TypeName: "sagemaker_endpoint", PriorState: moved.TargetState, PlannedState: null, Config: null, PlannedPrivate: moved.TargetPrivate,
	})
	acceptedCall(t, err, deleted.Diagnostics...)
	acctest.Equal(t, "time still to wait", slow, 0)
}
