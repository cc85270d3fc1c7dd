package provider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// What is someone else's is never touched, and what is this workspace's survives a change of address.

func TestSecondWorkspaceLeavesACreatingEndpointAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	hcl := stacks.Deployment(stacks.Variant("a", stacks.V1))
	_, release := e.Interrupt(hcl, acctest.Kill, acctest.On("CreateEndpoint"))
	e.Sim.ResetCalls()
	other := e.Neighbour()
	other.ApplyFails(stacks.Deployment(stacks.Variant("a", stacks.V2))).Says("Endpoint already exists")
	other.ApplyFails(hcl).Says("Endpoint already exists")
	acctest.Equal(t, "writes", e.Writes(), nil)

	release()
	e.Apply(stacks.Deployment(stacks.Variant("a", stacks.V2)))
	e.Serves("live", stacks.V2)
	acctest.Equal(t, "deletions", e.Sim.Count("DeleteEndpoint"), 0)
	e.Holds(1, 1)
}

var namesakeModel = `resource "sagemaker_model" "m" {
` + stacks.Fixed + "\n" + stacks.RoleArgument + `primary_container { image = "` + stacks.V3 + `" }
}`

func TestSecondWorkspaceLeavesARetiredModelAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{ModelName: stacks.Fixed}.HCL())
	renamed := stacks.Stack{ModelName: `name = "next"`, Image: stacks.Broken}
	e.ApplyFails(renamed.HCL())

	other := e.Neighbour()
	e.Sim.ResetCalls()
	other.ApplyFails(namesakeModel).Says("destroyed in Terraform by another workspace", `used by endpoint "live"`)
	acctest.Equal(t, "writes", e.Writes(), nil)

	e.Apply(renamed.With(stacks.V2).HCL())
	other.Apply(namesakeModel)
}

func TestSecondWorkspaceLeavesTheWayBackAlone(t *testing.T) {
	t.Parallel()
	onEndpoint := func(more string) func(name, image string) string {
		return func(name, image string) string {
			return stacks.Stack{ModelName: name, Image: image, Endpoint: stacks.TestAfter + more}.HCL()
		}
	}
	endpointServes := func(e *acctest.Env) { e.Serves("live", stacks.V1) }
	for name, fleet := range map[string]struct {
		with   func(name, image string) string
		update string
		isBack func(*acctest.Env)
	}{
		"endpoint":                    {onEndpoint(""), "UpdateEndpoint", endpointServes},
		"endpoint with no spare tags": {onEndpoint("\n" + stacks.ManyTags(49)), "UpdateEndpoint", endpointServes},
		"component": {
			func(name, image string) string {
				return stacks.Hosted{ModelName: name, Image: image, Component: stacks.TestAfter}.HCL()
			},
			"UpdateInferenceComponent", func(e *acctest.Env) { stacks.ComponentServes(e, stacks.V1, 1) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(fleet.with(stacks.Fixed, stacks.V1))
			renamed := fleet.with(`name = "next"`, stacks.Unanswering)
			_, release := e.Interrupt(renamed, acctest.Kill, func(c simulator.Call) bool {
				return c.Operation == "InvokeEndpoint" && e.Sim.Count(fleet.update) > 0
			})
			release()

			e.Sim.ResetCalls()
			e.Neighbour().ApplyFails(namesakeModel).
				Says("destroyed in Terraform by another workspace", "the rollout that replaces it is unfinished")
			acctest.Equal(t, "writes", e.Writes(), nil)

			e.ApplyFails(renamed)
			fleet.isBack(e)
		})
	}
}

func configurationNamed(name string) string {
	return fmt.Sprintf(`resource "sagemaker_endpoint_configuration" "c" {
		name = %q
		production_variants {
			model_name             = "app"
			instance_type          = "ml.m5.xlarge"
			initial_instance_count = 1
		}
	}`, name)
}

func TestSecondWorkspaceLeavesAStandInAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}.HCL())
	acctest.Do(e, e.SageMaker().DeleteEndpointConfig, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: new("app")})
	next := stacks.Stack{ModelName: stacks.Fixed, ConfigName: `name = "next"`}
	_, release := e.Interrupt(next.HCL(), acctest.Kill, func(c simulator.Call) bool {
		return c.Operation == "UpdateEndpoint" && e.Sim.Count("CreateEndpointConfig") == 3 // app, next and the stand-in
	})

	e.Sim.ResetCalls()
	e.Neighbour().ApplyFails(configurationNamed("app")).
		Says("made for the duration of a rollout by another workspace", `used by endpoint "live"`)
	acctest.Equal(t, "writes", e.Writes(), nil)
	release()
	e.Apply(next.HCL())
	e.Holds(1, 1)
}

func TestSecondWorkspaceLeavesACopyThatServesAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	first := stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}
	e.ApplyOnly(first.HCL())
	e.ApplyOnly(first.With(stacks.V2).HCL())
	copied := e.Endpoint("live").Config

	e.Sim.ResetCalls()
	namesake := configurationNamed(copied)
	other := e.Neighbour()
	other.ApplyFails(namesake).Says(`a copy that a rollout has made of "app"`)
	imported := fmt.Sprintf("\nimport {\nto = sagemaker_endpoint_configuration.c\nid = %q\n}", copied)
	other.PlanFails(namesake + imported).Says(`Import or refer to "app" instead`)
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.Apply(first.With(stacks.V2).HCL())
	e.Serves("live", stacks.V2)
}

func TestSecondWorkspaceLeavesTheSameAutoscalingAlone(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	scaling := stacks.AutoscalingOf(`"live"`, 1, 4, stacks.TrackDefault)
	host := stacks.AutoscaledDeployment("ml.m5.large", "")
	e.ApplyOnly(host)
	e.ApplyOnly(host + scaling)
	other := e.Neighbour()
	other.ApplyFails(scaling).Says("Scalable target already exists")
	other.Exits(0, "destroy", "-auto-approve")
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4)

	// Nor does the first take what the second has registered since.
	acctest.Do(e, e.Scaling().DeregisterScalableTarget, &aas.DeregisterScalableTargetInput{
		ServiceNamespace: "sagemaker", ResourceId: new(stacks.AutoscaledID), ScalableDimension: "sagemaker:variant:DesiredInstanceCount",
	})
	other.ApplyOnly(scaling)
	e.Apply(host)
	stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4)
}

func TestDestroySparesLaterObjectsOfTheSameName(t *testing.T) {
	t.Parallel()
	for name, hcl := range map[string]string{
		"endpoint":   stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed}.HCL(),
		"deployment": stacks.Deployment(stacks.Variant("a", stacks.V1)),
		"component":  stacks.Hosted{ModelName: stacks.Fixed}.HCL(),
	} {
		for _, refresh := range []string{"-refresh=true", "-refresh=false"} {
			t.Run(name+refresh, func(t *testing.T) {
				e := acctest.New(t, acctest.Options{})
				e.ApplyOnly(hcl)
				state := e.Read("terraform.tfstate")
				e.Destroy()
				other := e.Neighbour()
				other.ApplyOnly(hcl)

				e.File("terraform.tfstate", state)
				e.Sim.ResetCalls()
				e.Exits(0, "destroy", "-auto-approve", refresh)
				acctest.Equal(t, "writes", e.Writes(), nil)
				other.PlanIsEmpty(hcl)
			})
		}
	}
}

func TestDestroySparesALaterProfileOfTheSameName(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.StudioSite{Profile: "ann"}.HCL())
	domain := stacks.StudioDomain(e).DomainId
	acctest.Do(e, e.SageMaker().DeleteUserProfile, &sagemaker.DeleteUserProfileInput{DomainId: domain, UserProfileName: new("ann")})
	acctest.Do(e, e.SageMaker().CreateUserProfile, &sagemaker.CreateUserProfileInput{DomainId: domain, UserProfileName: new("ann")})
	e.PlanChanges(stacks.StudioSite{Profile: "ann"}.HCL()).Says("not the one that Terraform created")
	e.Apply(stacks.StudioSite{}.HCL(), "-refresh=false")
	acctest.Equal(t, "profiles", len(e.AWS.Profiles()), 1)
}

// pause is a resource whose creation takes a while.
func pause(seconds int) string {
	return fmt.Sprintf("\nresource \"terraform_data\" \"pause\" {\n provisioner \"local-exec\" { command = \"sleep %d\" }\n}\n", seconds)
}

// Nothing refers to the resources that get another address.
func TestChangeOfAddressEndsServing(t *testing.T) {
	t.Parallel()
	scaled, _, _ := strings.Cut(stacks.ScaledDeployment("ml.m5.large"), "output")
	for address, c := range map[string]struct {
		hcl   string
		check func(*acctest.Env)
	}{
		stacks.EndpointAddress:    {smoked.HCL(), func(e *acctest.Env) { e.Serves("live", stacks.V1) }},
		stacks.DeploymentAddress:  {stacks.Deployment(stacks.Variant("a", stacks.V1)), func(e *acctest.Env) { e.Serves("live", stacks.V1) }},
		stacks.ComponentAddress:   {stacks.Hosted{}.HCL(), func(e *acctest.Env) { stacks.ComponentServes(e, stacks.V1, 1) }},
		"sagemaker_autoscaling.a": {scaled, func(e *acctest.Env) { stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4) }},
	} {
		header := `resource "` + strings.Replace(address, ".", `" "`, 1) + `" {`
		with := func(meta string) string { return strings.Replace(c.hcl, header, header+"\n"+meta, 1) }
		counted, keyed := with("count = 1"), with(`for_each = { a = 1 }`)

		t.Run(address+", together", func(t *testing.T) {
			const phase = 500 * time.Millisecond
			e := acctest.New(t, acctest.Options{Simulator: simulator.Options{Durations: simulator.Durations{Create: phase, Delete: phase}}})
			e.ApplyOnly(counted)
			e.Apply(keyed)
			c.check(e)
			e.Destroy()
		})
		t.Run(address+", delete first", func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			e.ApplyOnly(counted)
			e.Apply(with("for_each = { a = 1 }\ndepends_on = [terraform_data.pause]") + pause(1))
			c.check(e)
			e.Destroy()
		})
	}
}
