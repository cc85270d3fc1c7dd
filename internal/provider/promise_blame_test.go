package provider_test

import (
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// Red blames the right party, and keeps secrets.

func TestDeniedInvocationCostsNoRollout(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		allow := e.Sim.Deny("sagemaker:InvokeEndpoint")
		e.ApplyFails(with(v1, smokeTest)).Says("Smoke test cannot be run", "Allow sagemaker:InvokeEndpoint")
		acctest.Equal(e.T, "endpoints", e.AWS.Endpoints(), nil)
		e.ApplyOnly(with(v1))
		e.ApplyFails(with(v2, smokeTest)).Says("was not changed", "Allow sagemaker:InvokeEndpoint")
		acctest.Equal(e.T, "rollouts", e.Endpoint("live").Rollouts, 0)
		allow()
		e.Apply(with(v2, smokeTest))
		e.Holds(1, 1)
	})
}

func TestSmokeTestThatCannotBeRunRollsNothingBack(t *testing.T) {
	bothKinds(t, func(e *acctest.Env, with func(string, ...string) string) {
		e.ApplyOnly(with(v1, smokeTest))
		e.Inject("InvokeEndpoint", 15, &simulator.Fault{Status: 503, Code: "ServiceUnavailable", Message: "Try again."})
		e.ApplyOnly(with(v2, smokeTest))
		acctest.Equal(e.T, "rollouts", e.Endpoint("live").Rollouts, 1)

		denied := make(chan func(), 1)
		e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { denied <- e.Sim.Deny("sagemaker:InvokeEndpoint") }})
		e.ApplyFails(with(v3, smokeTest)).Says("Smoke test could not be run", "Nothing was rolled back").Omits("Smoke test failed")
		(<-denied)()
		e.Sim.ResetCalls()
		e.Apply(with(v3, smokeTest))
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
		e.ApplyOnly(with(v1))
		theirConfig(e, v3)
		e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { repoint(e, "live", "theirs") }})
		e.ApplyFails(with(v2)).Says("Someone else updated the endpoint", `"theirs"`).Omits("rolled back")
		e.Apply(with(v2))
		e.Serves("live", v2)
		e.Holds(2, 2)
	})
}

func TestExpiredCredentialsAreNoTimeout(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stack{}.hcl())
	expired := &simulator.Fault{Code: "ExpiredTokenException", Message: "The security token included in the request is expired"}
	e.Inject("UpdateEndpoint", 1, &simulator.Fault{Then: func() { e.Inject("DescribeEndpoint", 1, expired) }})
	e.ApplyFails(stack{image: v2}.hcl()).Says("Rollout is unfinished", "Renew them").Omits("timeouts")
	e.Apply(stack{image: v2}.hcl())
	acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 1)
}

func TestSecretsStayOutOfErrors(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	const variable = "variable \"secret\" {\n default = \"hun/ter \\\"2\\\"\"\n sensitive = true\n}\n"
	const spelled = `hun/ter "2", hun\/ter \"2\" and ?k=hun%2Fter+%222%22`
	with := func(image string) string {
		return variable + stack{image: image, container: "environment = { API_KEY = var.secret }"}.hcl()
	}
	e.Inject("CreateModel", 1, simulator.Refuse("The environment is not valid: "+spelled))
	e.ApplyFails(with(v1)).Says("not valid: ***, *** and ?k=***").Omits("hun")
	e.ApplyOnly(with(v1))
	e.AWS.FailNextUpdate("live", "InService", "The container said "+spelled)
	e.ApplyFails(with(v2)).Says("said ***, *** and ?k=***").Omits("hun")
	e.PlanChanges(with(v2)).Says("failure_reason").Omits("hun")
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
		"endpoint":    {smokedFixed.hcl(), stack{modelName: fixed, configName: fixed, image: v2, endpoint: `tags = { a = "b" }`}.hcl()},
		"autoscaling": {autoscaledAsync("ml.m5.large", 0, `tags = { a = "b" }`), autoscaledAsync("ml.c5.large", 1, "")},
		"resize":      {deployment(variant("a", v1)), deployment(variant("a", v1, "instance_count = 2\nweight = 3"))},
		"component":   {hosted{}.hcl(), hosted{image: v2, copies: 2}.hcl()},
		"studio": {
			studioSite{profile: "ann"}.hcl(),
			studioSite{profile: "ann", role: studioOtherRole, own: studioBlock("user_settings", `security_groups = ["sg-1"]`)}.hcl(),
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
