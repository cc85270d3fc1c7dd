package provider_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// releasedScene is a moment at which a user may upgrade the provider.
type releasedScene struct {
	// play leads there. It runs only to record a release.
	play func(e *acctest.Env)
	// converge takes it from there with this build.
	converge func(e *acctest.Env, hcl string)
	// only names the one release that can play it, if the others behave differently.
	only string
	// needs skips it on a CLI that lacks a feature.
	needs func(*testing.T)
}

var smoked = stacks.Stack{Endpoint: stacks.TestAfter}

func guardedDeployment(image string) string {
	return stacks.Deployment(stacks.Variant("main", image, "instance_count = 4"), stacks.Canary)
}

func renamedUnderCreateFirst(name, image string) string {
	return stacks.Stack{ModelName: fmt.Sprintf("name = %q", name), Image: image, Lifecycle: stacks.CreateFirst,
		Endpoint: stacks.TestAfter}.HCL()
}

// shadowedWithSecrets has a variant and a shadow that differ in nothing but their passwords.
func shadowedWithSecrets(production, shadow string) string {
	secret := func(password string) string {
		return fmt.Sprintf("secret_environment_wo = jsonencode({ PASSWORD = %q })\nsecret_environment_wo_version = 1", password)
	}
	return stacks.Deployment(stacks.Variant("main", stacks.V1, secret(production)),
		"shadow_"+stacks.Variant("trial", stacks.V1, secret(shadow)))
}

func passwords(e *acctest.Env) map[string]string {
	all := map[string]string{}
	for _, v := range e.Endpoint("live").Variants {
		all[v.Name] = v.Environment["PASSWORD"]
	}
	return all
}

// testingAfter takes the candidate from a scene of a release in which a smoke test alone had none.
func testingAfter(hcl string) string {
	if strings.Contains(hcl, stacks.TestAfter) {
		return hcl
	}
	return strings.Replace(hcl, stacks.SmokeTest, stacks.TestAfter, 1)
}

func noRecord(e *acctest.Env) {
	e.T.Helper()
	acctest.Equal(e.T, "the record's tags", e.RecordTags("endpoint", "live"), nil)
}

// overflowing is killed while its record, with the autoscaling in it, is in the tags of an unused configuration.
func overflowing(tags int) releasedScene {
	with := func(instanceType string) string {
		return stacks.AutoscaledDeployment(instanceType, stacks.ManyTags(tags)) +
			stacks.AutoscalingOf("sagemaker_deployment.d.name", 1, 4, stacks.TrackDefault)
	}
	return releasedScene{
		play: func(e *acctest.Env) {
			e.ApplyOnly(with("ml.m5.large"))
			cutShort(e, with("ml.c5.xlarge"), acctest.Kill, acctest.On("UpdateEndpoint"))
		},
		converge: func(e *acctest.Env, hcl string) {
			e.Holds(3, 1)
			acctest.Equal(e.T, "targets", e.AWS.ScalableTargets(), nil)
			e.Apply(hcl)
			acctest.Equal(e.T, "policies", len(stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4).Policies), 1)
			acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.c5.xlarge")
			acctest.Equal(e.T, "updates", stacks.Updates(e), 0)
			stacks.HoldsOnlyWhatIsNeeded(e)
			noRecord(e)
		},
	}
}

// killedRedeploy is killed at the first call of an operation by the redeploy action.
func killedRedeploy(operation string) releasedScene {
	hcl := stacks.Deployment(stacks.Variant("main", stacks.V1, `model_data_url = "s3://models/model.tar.gz"`), stacks.TestAfter) +
		stacks.Action("redeploy", stacks.OnLive, stacks.Canary)
	return releasedScene{
		needs: stacks.NeedsQueriesAndActions,
		play: func(e *acctest.Env) {
			e.ApplyOnly(hcl)
			cutShort(e, hcl, acctest.Kill, acctest.On(operation), stacks.Invoke("redeploy"))
		},
		converge: func(e *acctest.Env, hcl string) {
			e.Apply(hcl)
			e.Serves("live", stacks.V1)
			acctest.Equal(e.T, "at most one more fleet is started", stacks.Updates(e) <= 1, true)
			stacks.NoCandidate(e)
			noRecord(e)
			e.Apply(strings.Replace(hcl, stacks.V1, stacks.V2, 1))
			e.Serves("live", stacks.V2)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	}
}

func cutShort(e *acctest.Env, hcl string, ending acctest.Ending, at func(simulator.Call) bool, flags ...string) {
	_, release := e.Interrupt(hcl, ending, at, flags...)
	e.T.Cleanup(release)
}

var releasedScenes = map[string]releasedScene{
	"interrupted": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(smoked.HCL())
			cutShort(e, smoked.With(stacks.V2).HCL(), acctest.CtrlC, acctest.On("UpdateEndpoint"))
		},
		converge: func(e *acctest.Env, hcl string) {
			e.Apply(hcl)
			e.Serves("live", stacks.V2)
			stacks.HoldsOnlyWhatIsNeeded(e)
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint"), 0)
			acctest.Equal(e.T, "the last request", stacks.LastBody(e, "InvokeEndpoint"), "{}")
			noRecord(e)
		},
	},
	"interrupted-component": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(stacks.Hosted{ModelName: stacks.Fixed}.HCL())
			e.ApplyOnly(stacks.Hosted{ModelName: stacks.Fixed, Image: stacks.V2}.HCL())
			cutShort(e, stacks.Hosted{ModelName: stacks.Fixed, Image: stacks.V3}.HCL(), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
		},
		converge: func(e *acctest.Env, hcl string) {
			e.Apply(hcl)
			stacks.ComponentServes(e, stacks.V3, 1)
			stacks.HoldsOnlyWhatIsNeeded(e)
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateInferenceComponent"), 0)
		},
	},
	"killed-with-scaling-aside": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(stacks.ScaledDeployment("ml.m5.large"))
			cutShort(e, stacks.ScaledDeployment("ml.c5.xlarge"), acctest.Kill, acctest.On("UpdateEndpoint"))
		},
		converge: func(e *acctest.Env, hcl string) {
			acctest.Equal(e.T, "targets", e.AWS.ScalableTargets(), nil)
			e.Apply(hcl)
			target := stacks.AutoscaledTarget(e, stacks.AutoscaledID, 1, 4)
			acctest.Equal(e.T, "policies and schedules", []int{len(target.Policies), len(target.ScheduledActions)}, []int{1, 1})
			acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.c5.xlarge")
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint"), 0)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	},
	"smoke-test-rolled-back": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(smoked.HCL())
			e.ApplyFails(smoked.With(stacks.Unanswering).HCL())
		},
		converge: func(e *acctest.Env, hcl string) {
			e.ApplyFails(testingAfter(hcl)).Says("Smoke test failed", "was rolled back")
			e.Serves("live", stacks.V1)
			e.Apply(strings.Replace(hcl, stacks.Unanswering, stacks.V2, 1))
			e.Serves("live", stacks.V2)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	},
	"smoke-test-left-serving": {
		only: "0.1.0",
		play: func(e *acctest.Env) {
			e.ApplyOnly(stacks.SmokedFixed.HCL())
			e.ApplyFails(stacks.SmokedFixed.With(stacks.Unanswering).HCL())
		},
		converge: func(e *acctest.Env, hcl string) {
			e.ApplyFails(hcl).Says("Smoke test failed")
			acctest.Equal(e.T, "updates", e.Sim.Count("UpdateEndpoint"), 0)
			e.Apply(strings.Replace(hcl, stacks.Unanswering, stacks.V2, 1))
			e.Serves("live", stacks.V2)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	},
	"killed-with-a-candidate": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(guardedDeployment(stacks.V1))
			cutShort(e, guardedDeployment(stacks.V2), acctest.Kill, stacks.OnCandidate("CreateEndpoint"))
		},
		converge: func(e *acctest.Env, hcl string) {
			acctest.Equal(e.T, "endpoints", len(e.AWS.Endpoints()), 2)
			e.Apply(hcl)
			e.Serves("live", stacks.V2)
			acctest.Equal(e.T, "updates", stacks.Updates(e), 1)
			stacks.NoCandidate(e)
			noRecord(e)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	},
	"killed-under-alarms": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(guardedDeployment(stacks.V1))
			cutShort(e, guardedDeployment(stacks.V2), acctest.Kill, acctest.On("UpdateEndpoint"))
		},
		converge: func(e *acctest.Env, hcl string) {
			acctest.Equal(e.T, "there are alarms", len(e.AWS.Alarms()) > 0, true)
			e.Apply(hcl)
			e.Serves("live", stacks.V2)
			acctest.Equal(e.T, "updates", stacks.Updates(e), 0)
			acctest.Equal(e.T, "alarms", e.AWS.Alarms(), nil)
			noRecord(e)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	},
	"rolled-back-with-a-deposed-model": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(renamedUnderCreateFirst("app", stacks.V1))
			e.ApplyFails(renamedUnderCreateFirst("next", stacks.Broken)).Says("Rollout was rolled back")
		},
		converge: func(e *acctest.Env, _ string) {
			acctest.Equal(e.T, "state has a deposed object", strings.Contains(e.Read("terraform.tfstate"), `"deposed"`), true)
			e.Apply(renamedUnderCreateFirst("app", stacks.V1))
			e.Serves("live", stacks.V1)
			acctest.Equal(e.T, "models", e.AWS.Models(), []string{"app"})
			stacks.HoldsOnlyWhatIsNeeded(e)
			noRecord(e)
		},
	},
	"taken-over-with-a-deposed-deployment": {
		play: func(e *acctest.Env) {
			e.ApplyFails(withDependent(stacks.Unanswering, 0))
			e.ApplyFails(withDependent(stacks.V1, 1))
		},
		converge: func(e *acctest.Env, _ string) {
			live := livingObject(e, "endpoint", "live")
			e.Apply(withDependent(stacks.V1, 0))
			acctest.Equal(e.T, "the endpoint", livingObject(e, "endpoint", "live"), live)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	},
	"settled-and-then-stripped": {
		play: func(e *acctest.Env) { e.ApplyOnly(liveDeployment{}.hcl()) },
		converge: func(e *acctest.Env, _ string) {
			stripAllTags(e)
			e.Apply(liveDeployment{count: 3}.hcl())
			acctest.Equal(e.T, "counts", stacks.LiveCounts(e), []int{3})
			acctest.Equal(e.T, "updates", stacks.Updates(e), 0)
		},
	},
	"settled-and-then-renamed-in-vain": {
		play: func(e *acctest.Env) { e.ApplyOnly(renamedUnderCreateFirst("app", stacks.V1)) },
		converge: func(e *acctest.Env, hcl string) {
			model := livingObject(e, "model", "app")
			e.ApplyFails(renamedUnderCreateFirst("next", stacks.Broken))
			e.Apply(hcl)
			acctest.Equal(e.T, "the model", livingObject(e, "model", "app"), model)
			stacks.HoldsOnlyWhatIsNeeded(e)
		},
	},
	"fixed-names-with-backups": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(stacks.SmokedFixed.HCL())
			edited := stacks.SmokedFixed.With(stacks.Broken)
			edited.InstanceType = "ml.c5.xlarge"
			e.ApplyFails(edited.HCL()).Says("Rollout was rolled back")
		},
		converge: func(e *acctest.Env, hcl string) {
			acctest.Equal(e.T, "the model and its backup", len(e.AWS.Models()), 2)
			e.ApplyFails(strings.Replace(testingAfter(hcl), stacks.Broken, stacks.Unanswering, 1)).Says("Smoke test failed", "was rolled back")
			e.Serves("live", stacks.V1)
			acctest.Equal(e.T, "instance type", e.Endpoint("live").Variants[0].InstanceType, "ml.m5.large")
			e.Apply(strings.Replace(hcl, stacks.Broken, stacks.V2, 1))
			e.Serves("live", stacks.V2)
			stacks.HoldsOnlyWhatIsNeeded(e)
			noRecord(e)
		},
	},
	"overflowing-with-49-tags":       overflowing(49),
	"overflowing-with-50-tags":       overflowing(50),
	"redeploy-killed-at-candidate":   killedRedeploy("CreateEndpoint"),
	"redeploy-killed-while-updating": killedRedeploy("UpdateEndpoint"),
	"different-secrets-in-one-model": {
		only:  "format-1",
		needs: stacks.NeedsWriteOnly,
		play:  func(e *acctest.Env) { e.ApplyOnly(shadowedWithSecrets("for-production", "for-staging")) },
		converge: func(e *acctest.Env, hcl string) {
			acctest.Equal(e.T, "passwords", passwords(e), map[string]string{"main": "for-production", "trial": "for-production"})
			plan := e.PlanChanges(hcl).Text
			if !regexp.MustCompile(`planned_change .*"new fleet: [^"]*secrets`).MatchString(plan) {
				e.T.Fatalf("planned_change does not give the secrets as the reason:\n%s", plan)
			}
			e.Apply(hcl)
			acctest.Equal(e.T, "passwords", passwords(e), map[string]string{"main": "for-production", "trial": "for-staging"})
			e.Holds(1, 2)
		},
	},
	"settled-with-equal-secrets": {
		needs:    stacks.NeedsWriteOnly,
		play:     func(e *acctest.Env) { e.ApplyOnly(shadowedWithSecrets("for-both", "for-both")) },
		converge: upgradeWritesNothing,
	},
	"settled-guarded": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(guardedDeployment(stacks.V1))
			e.ApplyOnly(guardedDeployment(stacks.V2))
		},
		converge: upgradeWritesNothing,
	},
	"settled-on-a-copy": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(stacks.SmokedFixed.HCL())
			e.ApplyOnly(stacks.SmokedFixed.With(stacks.V2).HCL())
		},
		converge: upgradeWritesNothing,
	},
	"settled-component": {
		play: func(e *acctest.Env) {
			e.ApplyOnly(stacks.Hosted{ModelName: stacks.Fixed}.HCL())
			e.ApplyOnly(stacks.Hosted{ModelName: stacks.Fixed, Image: stacks.V2}.HCL())
		},
		converge: upgradeWritesNothing,
	},
	"settled-with-scaling": {
		play:     func(e *acctest.Env) { e.ApplyOnly(stacks.ScaledDeployment("ml.m5.large")) },
		converge: upgradeWritesNothing,
	},
}

func upgradeWritesNothing(e *acctest.Env, hcl string) {
	reportDefaults(e) // AWS has moved on since, too
	e.Apply(hcl).Says("0 added, 0 changed, 0 destroyed")
	acctest.Equal(e.T, "writes", e.Writes(), nil)
}

func (s releasedScene) env(t *testing.T) *acctest.Env {
	t.Helper()
	if s.needs != nil {
		s.needs(t)
	}
	return acctest.NewScene(t)
}

func (s releasedScene) record(t *testing.T, dir string) {
	if s.only != "" && s.only != *recordRelease {
		t.Skipf("only %s has this scene", s.only)
	}
	e := s.env(t)
	save := e.RecordScene()
	s.play(e)
	save(dir)
}

func TestScenesOfEveryReleaseConverge(t *testing.T) {
	t.Parallel()
	if *recordRelease != "" {
		acctest.ThroughCLI(t)
	}
	for name, scene := range releasedScenes {
		if *recordRelease != "" {
			t.Run(name, func(t *testing.T) { scene.record(t, filepath.Join(releasedDir, *recordRelease, name)) })
			continue
		}
		dirs, err := filepath.Glob(filepath.Join(releasedDir, "*", name))
		if err != nil || len(dirs) == 0 {
			t.Fatalf("no release has the scene %s: %v", name, err)
		}
		for _, dir := range dirs {
			t.Run(filepath.Base(filepath.Dir(dir))+" "+name, func(t *testing.T) {
				e := scene.env(t)
				scene.converge(e, e.RestoreScene(dir))
				e.Destroy()
			})
		}
	}
}
