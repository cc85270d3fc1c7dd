package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
)

func withWord(t *testing.T) *acctest.Env {
	t.Helper()
	needsWriteOnly(t)
	e := acctest.New(t, acctest.Options{})
	e.File("variables.tf", ephemeralWord)
	return e
}

func TestAReasonStaysMaskedAfterARefresh(t *testing.T) {
	e := withWord(t)
	e.ApplyOnly(deployment(variant("a", v1, secretOf(1))), "-var=word="+hush+"1")
	e.AWS.FailNextUpdate("live", "InService", "bad token "+hush+"2")
	e.ApplyFails(deployment(variant("a", v1, secretOf(2))), "-var=word="+hush+"2").Omits(hush)
	e.Exits(0, "apply", "-refresh-only", "-auto-approve").Omits(hush)
	acctest.Equal(t, "reason", e.Attr(deploymentAddress, "failure_reason"), "bad token ***")

	e.AWS.SetStatus("live", "Failed", "old token "+hush+"1")
	reader := e.Neighbour()
	reader.ApplyOnly(`data "sagemaker_endpoint" "e" { name = "live" }`)
	acctest.Equal(t, "reason in a data source", reader.Attr("data.sagemaker_endpoint.e", "failure_reason"), "old token ***")
}

func TestAnInterruptedRolloutLeavesNoStaleSecret(t *testing.T) {
	e := withWord(t)
	e.ApplyOnly(deployment(variant("a", v1, secretOf(1))))
	e.File("terraform.tfvars", `word = "wrong"`)
	next := deployment(variant("a", v1, secretOf(2)))
	_, release := e.Interrupt(next, acctest.Kill, acctest.On("CreateEndpointConfig"))
	release()
	e.Apply(next, "-var=word=right")
	acctest.Equal(t, "secret", e.Endpoint("live").Variants[0].Environment["GREETING"], "right")
}

func TestAComponentIsNotRolledBackWithoutItsSecrets(t *testing.T) {
	e := withWord(t)
	with := func(image, secret string) string {
		own, _, _ := strings.Cut(inline(image, "", smokeTest), `resource "sagemaker_inference_component" "adapter"`)
		return strings.Replace(own, fmt.Sprintf("{ image = %q }", image), fmt.Sprintf("{\n image = %q\n%s\n}", image, secret), 1)
	}
	e.File("terraform.tfvars", `word = "right"`)
	e.ApplyOnly(with(v1, secretOf(1)))
	_, release := e.Interrupt(with(unanswering, ""), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
	release()
	e.ApplyFails(with(unanswering, "")).Says("Smoke test failed").Omits("serving again")
	e.Apply(with(v1, secretOf(1)))
	c, _ := e.AWS.Component("llm")
	acctest.Equal(t, "secret", c.Environment["GREETING"], "right")
}
