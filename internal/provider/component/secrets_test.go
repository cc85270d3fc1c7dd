package component_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestAComponentIsNotRolledBackWithoutItsSecrets(t *testing.T) {
	e := stacks.WithWord(t)
	with := func(image, secret string) string {
		own, _, _ := strings.Cut(stacks.Inline(image, "", stacks.TestAfter), `resource "sagemaker_inference_component" "adapter"`)
		return strings.Replace(own, fmt.Sprintf("{ image = %q }", image), fmt.Sprintf("{\n image = %q\n%s\n}", image, secret), 1)
	}
	e.File("terraform.tfvars", `word = "right"`)
	e.ApplyOnly(with(stacks.V1, stacks.SecretOf(1)))
	_, release := e.Interrupt(with(stacks.Unanswering, ""), acctest.CtrlC, acctest.On("UpdateInferenceComponent"))
	release()
	e.ApplyFails(with(stacks.Unanswering, "")).Says("Smoke test failed").Omits("serving again")
	e.Apply(with(stacks.V1, stacks.SecretOf(1)))
	c, _ := e.AWS.Component("llm")
	acctest.Equal(t, "secret", c.Environment["GREETING"], "right")
}
