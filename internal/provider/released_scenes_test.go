package provider_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

// releasedScene is a moment at which a user may upgrade the provider.
type releasedScene struct {
	// play leads there. It runs only to record a release.
	play func(e *acctest.Env)
	// converge takes it from there with this build.
	converge func(e *acctest.Env, hcl string)
}

var (
	smoked      = stack{endpoint: smokeTest}
	smokedFixed = stack{modelName: fixed, configName: fixed, endpoint: smokeTest}
)

func scaledDeployment(instanceType string) string {
	const night = "schedule {\n name = \"night\"\n expression = \"cron(0 22 * * ? *)\"\n max_capacity = 2\n}"
	return autoscaledDeployment(instanceType, "") + autoscalingOf("sagemaker_deployment.d.name", 1, 4, trackDefault+night)
}

func cutShort(e *acctest.Env, hcl string, ending acctest.Ending, operation string) {
	_, release := e.Interrupt(hcl, ending, acctest.On(operation))
	e.T.Cleanup(release)
	time.Sleep(100 * time.Millisecond) // for the held call to be answered
}

var releasedScenes = map[string]releasedScene{
	"interrupted": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(smoked.hcl())
			cutShort(e, smoked.with(v2).hcl(), acctest.CtrlC, "UpdateEndpoint")
		},
		converge: func(e *acctest.Env, hcl string) {
			e.Apply(hcl)
			e.Serves("live", v2)
			e.Holds(1, 1)
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint"), 0)
			acctest.Equal(e.T, "the last request", lastBody(e, "InvokeEndpoint"), "{}")
			acctest.Equal(e.T, "marks", e.AWS.Tags("endpoint", "live"), nil)
		},
	},
	"interrupted-component": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(hosted{modelName: fixed}.hcl())
			e.ApplyOnly(hosted{modelName: fixed, image: v2}.hcl())
			cutShort(e, hosted{modelName: fixed, image: v3}.hcl(), acctest.CtrlC, "UpdateInferenceComponent")
		},
		converge: func(e *acctest.Env, hcl string) {
			e.Apply(hcl)
			componentServes(e, v3, 1)
			e.Holds(1, 1)
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateInferenceComponent"), 0)
		},
	},
	"killed-with-scaling-aside": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(scaledDeployment("ml.m5.large"))
			cutShort(e, scaledDeployment("ml.c5.xlarge"), acctest.Kill, "UpdateEndpoint")
		},
		converge: func(e *acctest.Env, hcl string) {
			acctest.Equal(e.T, "targets", e.AWS.ScalableTargets(), nil)
			e.Apply(hcl)
			target := autoscaledTarget(e, autoscaledID, 1, 4)
			acctest.Equal(e.T, "policies and schedules", []int{len(target.Policies), len(target.ScheduledActions)}, []int{1, 1})
			acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.c5.xlarge")
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint"), 0)
			e.Holds(1, 1)
		},
	},
	"smoke-test-rolled-back": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(smoked.hcl())
			e.ApplyFails(smoked.with(unanswering).hcl())
		},
		converge: func(e *acctest.Env, hcl string) {
			e.ApplyFails(hcl).Says("Smoke test failed", "was rolled back")
			e.Serves("live", v1)
			e.Apply(strings.Replace(hcl, unanswering, v2, 1))
			e.Serves("live", v2)
			e.Holds(1, 1)
		},
	},
	"smoke-test-left-serving": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(smokedFixed.hcl())
			e.ApplyFails(smokedFixed.with(unanswering).hcl())
		},
		converge: func(e *acctest.Env, hcl string) {
			e.ApplyFails(hcl).Says("Smoke test failed")
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint"), 0)
			e.Apply(strings.Replace(hcl, unanswering, v2, 1))
			e.Serves("live", v2)
			e.Holds(1, 1)
		},
	},
	"settled-on-a-copy": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(smokedFixed.hcl())
			e.ApplyOnly(smokedFixed.with(v2).hcl())
		},
		converge: upgradeWritesNothing,
	},
	"settled-component": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(hosted{modelName: fixed}.hcl())
			e.ApplyOnly(hosted{modelName: fixed, image: v2}.hcl())
		},
		converge: upgradeWritesNothing,
	},
	"settled-with-scaling": {
		play:     func(e *acctest.Env) { e.ApplyOnly(scaledDeployment("ml.m5.large")) },
		converge: upgradeWritesNothing,
	},
}

func upgradeWritesNothing(e *acctest.Env, hcl string) {
	reportDefaults(e) // AWS has moved on since, too
	e.Apply(hcl).Says("0 added, 0 changed, 0 destroyed")
	acctest.Equal(e.T, "writes", e.Writes(), nil)
}

func TestScenesOfEveryReleaseConverge(t *testing.T) {
	t.Parallel()
	for name, scene := range releasedScenes {
		if *recordRelease != "" {
			t.Run(name, func(t *testing.T) {
				e := acctest.New(t, acctest.Options{})
				save := e.RecordScene()
				scene.play(e)
				save(filepath.Join(releasedDir, *recordRelease, name))
			})
			continue
		}
		dirs, err := filepath.Glob(filepath.Join(releasedDir, "*", name))
		if err != nil || len(dirs) == 0 {
			t.Fatalf("no release has the scene %s: %v", name, err)
		}
		for _, dir := range dirs {
			t.Run(filepath.Base(filepath.Dir(dir))+" "+name, func(t *testing.T) {
				e := acctest.New(t, acctest.Options{})
				scene.converge(e, e.RestoreScene(dir))
				e.Destroy()
			})
		}
	}
}
