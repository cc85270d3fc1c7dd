package deployment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAReasonStaysMaskedAfterARefresh(t *testing.T) {
	e := stacks.WithWord(t)
	e.ApplyOnly(stacks.Deployment(stacks.Variant("a", stacks.V1, stacks.SecretOf(1))), "-var=word="+stacks.Hush+"1")
	e.AWS.FailNextUpdate("live", "InService", "bad token "+stacks.Hush+"2")
	e.ApplyFails(stacks.Deployment(stacks.Variant("a", stacks.V1, stacks.SecretOf(2))), "-var=word="+stacks.Hush+"2").Omits(stacks.Hush)
	e.Exits(0, "apply", "-refresh-only", "-auto-approve").Omits(stacks.Hush)
	acctest.Equal(t, "reason", e.Attr(stacks.DeploymentAddress, "failure_reason"), "bad token ***")
	reader := e.Neighbour()
	reader.ApplyOnly(`data "sagemaker_endpoint" "e" { name = "live" }`)
	acctest.Equal(t, "a data source withholds it", strings.HasPrefix(reader.Attr("data.sagemaker_endpoint.e", "failure_reason"), "Withheld"),
		true)

	e.AWS.SetStatus("live", "Failed", "old token "+stacks.Hush+"1")
	reader.ApplyOnly(`data "sagemaker_endpoint" "e" { name = "live" }`)
	acctest.Equal(t, "reason in a data source", reader.Attr("data.sagemaker_endpoint.e", "failure_reason"), "old token ***")
}

func TestAReasonThatCannotBeMaskedIsNotStored(t *testing.T) {
	e := stacks.WithWord(t)
	e.ApplyOnly(stacks.Deployment(stacks.Variant("a", stacks.V1)))
	e.AWS.FailNextUpdate("live", "InService", "bad token "+stacks.Hush)
	next := stacks.Deployment(stacks.Variant("a", stacks.V1, stacks.SecretOf(1)))
	_, release := e.Interrupt(next, acctest.CtrlC, acctest.On("UpdateEndpoint"), "-var=word="+stacks.Hush)
	release()
	e.Exits(0, "apply", "-refresh-only", "-auto-approve").Omits(stacks.Hush)
	acctest.Equal(t, "it is withheld", strings.HasPrefix(e.Attr(stacks.DeploymentAddress, "failure_reason"), "Withheld"), true)
	e.Apply(next, "-var=word=right")
	acctest.Equal(t, "reason", e.Attr(stacks.DeploymentAddress, "failure_reason"), "")
}

func TestAnInterruptedRolloutLeavesNoStaleSecret(t *testing.T) {
	e := stacks.WithWord(t)
	e.ApplyOnly(stacks.Deployment(stacks.Variant("a", stacks.V1, stacks.SecretOf(1))))
	e.File("terraform.tfvars", `word = "wrong"`)
	next := stacks.Deployment(stacks.Variant("a", stacks.V1, stacks.SecretOf(2)))
	_, release := e.Interrupt(next, acctest.Kill, acctest.On("CreateEndpointConfig"))
	release()
	e.Apply(next, "-var=word=right")
	acctest.Equal(t, "secret", e.Endpoint("live").Variants[0].Environment["GREETING"], "right")
}

func TestSecretsGoWithTheirVariantAndComeBackWithARollback(t *testing.T) {
	stacks.NeedsWriteOnly(t)
	e := acctest.Quirky(t)
	own := func(name, image string, version int) string {
		return stacks.Variant(name, image,
			fmt.Sprintf("secret_environment_wo = jsonencode({ WHO = \"%s%d\" })\nsecret_environment_wo_version = %[2]d",
				name, version))
	}
	who := func() map[string]string {
		all := map[string]string{}
		for _, v := range e.Endpoint("live").Variants {
			all[v.Name] = v.Environment["WHO"]
		}
		return all
	}
	e.ApplyOnly(stacks.Deployment(own("a", stacks.V1, 1), own("b", stacks.V2, 1)))
	e.Apply(stacks.Deployment(own("b", stacks.V2, 1), own("a", stacks.V1, 1), `triggers = { again = 1 }`))
	acctest.Equal(t, "secrets", who(), map[string]string{"a": "a1", "b": "b1"})
	e.ApplyFails(stacks.Deployment(own("b", stacks.Unanswering, 2), own("a", stacks.V1, 1), stacks.TestAfter)).Says("was rolled back")
	acctest.Equal(t, "secrets after a rollback", who(), map[string]string{"a": "a1", "b": "b1"})
	e.Apply(stacks.Deployment(stacks.Variant("b", stacks.V2), own("a", stacks.V1, 1)))
	acctest.Equal(t, "secrets after one is removed", who(), map[string]string{"a": "a1", "b": ""})
}
