package model_test

import (
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestSecondResourceWithTheSameNameIsRefused(t *testing.T) {
	acctest.ThroughCLI(t)
	e := acctest.New(t, acctest.Options{})
	first := stacks.BareModel("")
	second := strings.Replace(first, `"m" {`, `"twin" {`, 1)
	e.ApplyFails(first + "\n" + second).Says("Model already exists")

	e.ApplyOnly(first)
	e.Sim.ResetCalls()
	e.ApplyFails(first + "\n" + second).Says("Two resources have one name")
	acctest.Equal(t, "writes", e.Writes(), nil)
	e.PlanIsEmpty(first)
	e.Destroy()
}

func TestMarkMakesRoomForTheFiftiethTag(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	e.ApplyOnly(stacks.BareModel(""))
	e.Apply(stacks.BareModel(stacks.ManyTags(50)))
	acctest.Equal(t, "tags", len(e.Tags("model", "m")), 50)
	e.Destroy()
}
