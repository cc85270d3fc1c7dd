package endpointconfig_test

import (
	"fmt"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestTwoEndpointsOnOneConfiguration(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Other: `
resource "sagemaker_endpoint" "second" {
  name                 = "second"
  endpoint_config_name = sagemaker_endpoint_configuration.c.name
}`}
	e.ApplyOnly(s.HCL())
	e.AWS.FailNextUpdate("second", "InService", "no capacity")
	e.ApplyFails(s.With(stacks.V2).HCL()).Omits("Kept")
	e.Serves("live", stacks.V2)
	e.Serves("second", stacks.V1)
	e.Holds(2, 2)

	e.Apply(s.With(stacks.V2).HCL())
	e.Serves("second", stacks.V2)
	e.Holds(1, 1)
	e.ApplyOnly(s.With(stacks.V3).HCL())
	e.Holds(1, 1)
	e.Destroy()
}

func TestRenamingAConfiguration(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"plain": "", "create first": stacks.CreateFirst} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			named := func(name string) string {
				return stacks.Stack{ModelName: stacks.Fixed, ConfigName: fmt.Sprintf("name = %q", name), Lifecycle: lifecycle}.HCL()
			}
			e.ApplyOnly(named("one"))
			stop := stacks.WatchServing(e)
			e.Apply(named("two"))
			stop()
			acctest.Equal(t, "configurations", e.AWS.Configs(), []string{"two"})
			acctest.Equal(t, "served", e.Endpoint("live").Config, "two")

			e.AWS.FailNextUpdate("live", "InService", "an alarm fired")
			e.ApplyFails(named("three")).Says("an alarm fired")
			acctest.Equal(t, "configurations", e.AWS.Configs(), []string{"three", "two"})
			e.PlanChanges(named("three")).Says(`"two" -> "three"`)

			e.Apply(named("two"))
			acctest.Equal(t, "configurations", e.AWS.Configs(), []string{"two"})
			acctest.Equal(t, "rollouts", e.Endpoint("live").Rollouts, 2)
			acctest.Equal(t, "marks", e.RecordTags("endpoint", "live"), nil)
			e.Destroy()
		})
	}
}
