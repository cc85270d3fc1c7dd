package provider_test

import (
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// Red blames the right party, and keeps secrets.

func TestDeniedInvocationCostsNoRollout(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		allow := e.Sim.Deny("sagemaker:InvokeEndpoint")
		e.ApplyFails(with(stacks.V1, stacks.TestAfter)).Says("Smoke test could not be run", "Allow sagemaker:InvokeEndpoint")
		acctest.Equal(e.T, "endpoints", e.AWS.Endpoints(), nil)
		e.ApplyOnly(with(stacks.V1))
		e.ApplyFails(with(stacks.V2, stacks.TestAfter)).Says("was not changed", "Allow sagemaker:InvokeEndpoint")
		acctest.Equal(e.T, "rollouts", e.Endpoint("live").Rollouts, 0)
		allow()
		e.Apply(with(stacks.V2, stacks.TestAfter))
		e.Holds(1, 1)
	})
}

func TestSmokeTestThatCannotBeRunRollsNothingBack(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(stacks.V1, stacks.TestAfter))
		e.Inject("InvokeEndpoint", 15, &simulator.Fault{Status: 503, Code: "ServiceUnavailable", Message: "Try again."})
		e.ApplyOnly(with(stacks.V2, stacks.TestAfter))
		acctest.Equal(e.T, "rollouts", e.Endpoint("live").Rollouts, 1)

		denied := make(chan func(), 1)
		e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { denied <- e.Sim.Deny("sagemaker:InvokeEndpoint") }})
		e.ApplyFails(with(stacks.V3, stacks.TestAfter)).Says("Smoke test could not be run", "Nothing was rolled back").Omits("Smoke test failed")
		(<-denied)()
		e.Sim.ResetCalls()
		e.Apply(with(stacks.V3, stacks.TestAfter))
		acctest.Equal(e.T, "smoke tests and updates", []int{e.Sim.Count("InvokeEndpoint"), e.Sim.Count("UpdateEndpoint")}, []int{1, 0})
		e.Holds(1, 1)
	})
}

// theirConfig creates a model and a configuration that are both named "theirs".
func theirConfig(e *acctest.Env, image string) {
	acctest.Do(e, e.SageMaker().CreateModel, &sagemaker.CreateModelInput{
		ModelName: new("theirs"), ExecutionRoleArn: new(acctest.Role), PrimaryContainer: &types.ContainerDefinition{Image: &image},
	})
	configByHand(e, "theirs", "theirs")
}

func configByHand(e *acctest.Env, name, model string) {
	acctest.Do(e, e.SageMaker().CreateEndpointConfig, &sagemaker.CreateEndpointConfigInput{
		EndpointConfigName: &name,
		ProductionVariants: []types.ProductionVariant{
			{VariantName: new("main"), ModelName: &model, InstanceType: "ml.m5.large", InitialInstanceCount: new(int32(1))},
		},
	})
}

func repoint(e *acctest.Env, endpoint, config string) {
	acctest.Do(e, e.SageMaker().UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: &endpoint, EndpointConfigName: &config})
}

func TestSomeoneElsesUpdateIsNoRollback(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(stacks.V1))
		theirConfig(e, stacks.V3)
		e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { repoint(e, "live", "theirs") }})
		e.ApplyFails(with(stacks.V2)).Says("Someone else updated the endpoint", `"theirs"`).Omits("rolled back")
		e.Apply(with(stacks.V2))
		e.Serves("live", stacks.V2)
		e.Holds(2, 2)
	})
}

func TestExpiredCredentialsAreNoTimeout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.Stack{}.HCL())
	expired := &simulator.Fault{Code: "ExpiredTokenException", Message: "The security token included in the request is expired"}
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { e.Inject("DescribeEndpoint", 1, expired) }})
	e.ApplyFails(stacks.Stack{Image: stacks.V2}.HCL()).Says("Rollout is unfinished", "Renew them").Omits("timeouts")
	e.Apply(stacks.Stack{Image: stacks.V2}.HCL())
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}

func TestSecretsStayOutOfErrors(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const variable = "variable \"secret\" {\n default = \"hun/ter \\\"2\\\"\"\n sensitive = true\n}\n"
	const spelled = `hun/ter "2", hun\/ter \"2\" and ?k=hun%2Fter+%222%22`
	with := func(image string) string {
		return variable + stacks.Stack{Image: image, Container: "environment = { API_KEY = var.secret }"}.HCL()
	}
	e.Inject("CreateModel", 1, simulator.Refuse("The environment is not valid: "+spelled))
	e.ApplyFails(with(stacks.V1)).Says("not valid: ***, *** and ?k=***").Omits("hun")
	e.ApplyOnly(with(stacks.V1))
	e.AWS.FailNextUpdate("live", "InService", "The container said "+spelled)
	e.ApplyFails(with(stacks.V2)).Says("said ***, *** and ?k=***").Omits("hun")
	e.PlanChanges(with(stacks.V2)).Says("failure_reason").Omits("hun")
}

// loseEachFirstReply drops the reply to the first call of every write, once the call has taken effect.
func loseEachFirstReply(e *acctest.Env) {
	var lost sync.Map
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if _, again := lost.LoadOrStore(c.Operation+string(c.Body), true); again || !c.IsWrite() {
			return nil
		}
		return &simulator.Fault{AfterEffect: true, Drop: true}
	})
}

func TestNoLostReplyFailsAnApply(t *testing.T) {
	t.Parallel()
	const phase = 300 * time.Millisecond
	slow := simulator.Options{
		Quirks: simulator.AllQuirks(), Durations: simulator.Durations{Create: phase, Update: phase, Scale: phase, Delete: phase},
	}
	for name, versions := range map[string][]string{
		"endpoint": {stacks.SmokedFixed.HCL(), stacks.Stack{ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Image: stacks.V2,
			Endpoint: `tags = { a = "b" }`}.HCL()},
		"autoscaling": {stacks.AutoscaledAsync("ml.m5.large", 0, `tags = { a = "b" }`), stacks.AutoscaledAsync("ml.c5.large", 1, "")},
		"resize": {stacks.Deployment(stacks.Variant("a", stacks.V1)),
			stacks.Deployment(stacks.Variant("a", stacks.V1, "instance_count = 2\nweight = 3"))},
		"component": {stacks.Hosted{}.HCL(), stacks.Hosted{Image: stacks.V2, Copies: 2}.HCL()},
		"studio": {
			stacks.StudioSite{Profile: "ann"}.HCL(),
			stacks.StudioSite{Profile: "ann", Role: stacks.StudioOtherRole,
				Own: stacks.StudioBlock("user_settings", `security_groups = ["sg-1"]`)}.HCL(),
		},
	} {
		for speed, options := range map[string]simulator.Options{"instant": {}, "slow": slow} {
			t.Run(name+", "+speed, func(t *testing.T) {
				e := acctest.New(t, acctest.Options{Simulator: options})
				loseEachFirstReply(e)
				e.ApplyOnly(versions[0])
				e.Apply(versions[1])
				e.Destroy()
			})
		}
	}
}
