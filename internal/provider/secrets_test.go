package provider_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

// keepsSecrets requires that none is in the outputs, in state, in private state, in a saved plan or in any log.
func keepsSecrets(e *acctest.Env, outputs ...acctest.Output) {
	e.T.Helper()
	state := e.Read("terraform.tfstate")
	places := map[string]string{"state": state, "log": e.Read("trace.log")}
	for i, out := range outputs {
		places[fmt.Sprint("output ", i)] = out.Text
	}
	for i, m := range regexp.MustCompile(`"private": ?"([^"]*)"`).FindAllStringSubmatch(state, -1) {
		private, err := base64.StdEncoding.DecodeString(m[1])
		e.Must(err)
		places[fmt.Sprint("private state ", i)] = string(private)
	}
	saved := []byte(e.Read("saved.plan"))
	if plan, err := zip.NewReader(bytes.NewReader(saved), int64(len(saved))); err == nil {
		for _, file := range plan.File {
			content, _ := fs.ReadFile(plan, file.Name) // a folder has none
			places["the saved plan's "+file.Name] = string(content)
		}
	}
	for _, c := range e.Sim.Calls() {
		if strings.HasSuffix(c.Operation, "Tags") {
			places["tags"] += string(c.Body)
		}
	}
	for place, text := range places {
		if at := strings.Index(text, stacks.Hush); at >= 0 {
			e.T.Fatalf("a secret is in %s: %s", place, text[max(0, at-200):at+len(stacks.Hush)])
		}
	}
}

func TestSecretsReachTheContainerAndNothingElse(t *testing.T) {
	stacks.NeedsWriteOnly(t)
	t.Parallel()
	onEndpoint := func(e *acctest.Env) map[string]string { return e.Endpoint("live").Variants[0].Environment }
	for name, c := range map[string]struct {
		with        func(image string, version int) string
		environment func(*acctest.Env) map[string]string
		address     string
		id          string
	}{
		"deployment": {func(image string, version int) string {
			return stacks.Deployment(stacks.Variant("a", image, stacks.SecretOf(version)), stacks.TestFirst)
		}, onEndpoint, stacks.DeploymentAddress, "live"},
		"fixed names": {func(image string, version int) string {
			return stacks.Stack{Image: image, ModelName: stacks.Fixed, ConfigName: stacks.Fixed, Container: stacks.SecretOf(version),
				Endpoint: stacks.TestFirst,
				Other:    `data "sagemaker_model" "m" { name = sagemaker_model.m.name }`}.HCL()
		}, onEndpoint, "sagemaker_model.m", "app"},
		"component": {func(image string, version int) string {
			own, _, _ := strings.Cut(stacks.Inline(image, "", stacks.TestFirst), `resource "sagemaker_inference_component" "adapter"`)
			return strings.Replace(own, fmt.Sprintf("{ image = %q }", image), fmt.Sprintf("{\n image = %q%s\n}", image, stacks.SecretOf(version)), 1)
		}, func(e *acctest.Env) map[string]string {
			component, _ := e.AWS.Component("llm")
			return component.Environment
		}, stacks.ComponentAddress, "llm"},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{Env: []string{"TF_LOG_PROVIDER=TRACE", "TF_LOG_CORE=WARN", "TF_LOG_PATH=trace.log"}})
			e.File("variables.tf", stacks.EphemeralWord)
			word := func(n string) string { return "-var=word=" + stacks.Hush + n }
			e.PlanChanges(c.with(stacks.V1, 1), word("-at-plan"), "-out=saved.plan")
			created := e.Exits(0, "apply", word("1"), "saved.plan")
			acctest.Equal(t, "secret", c.environment(e)["GREETING"], stacks.Hush+"1")

			quiet := e.PlanIsEmpty(c.with(stacks.V1, 1), word("2"), "-out=saved.plan")
			failed := e.ApplyFails(c.with(stacks.Broken, 2), word("2")).Says("GREETING=", "PLAIN=yes", "ModuleNotFoundError")
			keepsSecrets(e, created, quiet, failed)

			rotated := e.Apply(c.with(stacks.V1, 3), word("3"))
			acctest.Equal(t, "secret of a new version", c.environment(e)["GREETING"], stacks.Hush+"3")
			e.Exits(0, "state", "rm", c.address)
			imported := e.Apply(c.with(stacks.V1, 3)+"\n"+stacks.ImportByID(c.address, c.id), word("4"))
			acctest.Equal(t, "rollouts", stacks.Updates(e), 1)
			keepsSecrets(e, rotated, imported, e.Destroy())
		})
	}
}

func TestBadSecretsAreRefusedWithoutAnEcho(t *testing.T) {
	acctest.ThroughCLI(t)
	stacks.NeedsWriteOnly(t)
	e := acctest.New(t, acctest.Options{})
	model := func(value, message string) planCase {
		return planCase{"model", "primary_container {\nenvironment = { BOTH = \"x\" }\nsecret_environment_wo = " + value +
			"\nsecret_environment_wo_version = 1\n}", message}
	}
	hcl, messages := hclOf([]planCase{
		model(`"`+stacks.Hush+`"`, "must be a JSON object of strings"),
		model(`jsonencode({ A = ["`+stacks.Hush+`"] })`, "must be a JSON object of strings"),
		model(`jsonencode({ A = null, B = "`+stacks.Hush+`" })`, "has a null in it"),
		model(`jsonencode({ BOTH = "`+stacks.Hush+`" })`, "has the key BOTH, and so does environment"),
		model(`jsonencode({ "`+stacks.Hush+`" = "x" })`, "has a key that is not allowed"),
		model(`jsonencode({ A = format("`+stacks.Hush+`%02000d", 1) })`, "has a value of more than 1024 characters"),
		model(`null`, "secret_environment_wo must be set with secret_environment_wo_version"),
		{"model", "primary_container {\nsecret_environment_wo = jsonencode({ A = \"" + stacks.Hush + "\" })\n}",
			"secret_environment_wo_version must be set"},
	})
	e.PlanFails(hcl).Says(messages...).Omits(stacks.Hush)
}

func TestImportLeavesCredentialsInAWS(t *testing.T) {
	stacks.NeedsWriteOnly(t)
	e := acctest.New(t, acctest.Options{Env: []string{"TF_LOG_PROVIDER=TRACE", "TF_LOG_CORE=WARN", "TF_LOG_PATH=trace.log"}})
	const environment = `environment = { MAX_TOKENS = "512", HF_TOKEN = "` + stacks.Hush + `" }`
	e.Neighbour().ApplyOnly(stacks.Stack{Container: environment}.HCL())
	e.File("variables.tf", stacks.EphemeralWord)
	hcl := stacks.ProviderBlock("") + stacks.ImportByID(stacks.DeploymentAddress, "live")
	planned := e.PlanChanges(hcl, "-generate-config-out=found.tf", "-out=saved.plan").Says("Credentials were left out", "HF_TOKEN")
	found := e.Read("found.tf")
	acctest.Equal(t, "what is in "+found, []bool{strings.Contains(found, "MAX_TOKENS"), strings.Contains(found, stacks.Hush)},
		[]bool{true, false})
	keepsSecrets(e, planned, e.Apply(hcl))
	acctest.Equal(t, "rollouts", stacks.Updates(e), 0)

	e.File("found.tf", "")
	with := func(more string) string {
		return stacks.Deployment(stacks.Variant("main", stacks.V2, `environment = { MAX_TOKENS = "512" }`, more))
	}
	e.PlanFails(with("")).Says("A credential is missing", "HF_TOKEN", "secret_environment_wo")
	given := with("secret_environment_wo = jsonencode({ HF_TOKEN = var.word })\nsecret_environment_wo_version = 1")
	keepsSecrets(e, e.Apply(given, "-var=word="+stacks.Hush+"2"))
	acctest.Equal(t, "token", e.Endpoint("live").Variants[0].Environment["HF_TOKEN"], stacks.Hush+"2")
}

func TestQueryLeavesCredentialsInAWS(t *testing.T) {
	stacks.NeedsQueriesAndActions(t)
	e := acctest.New(t, acctest.Options{})
	e.Neighbour().ApplyOnly(stacks.Stack{Container: `environment = { HF_TOKEN = "` + stacks.Hush + `" }`}.HCL())
	e.File("main.tf", stacks.ProviderBlock(""))
	e.File("find.tfquery.hcl", listBlock("sagemaker_model", "")+listBlock("sagemaker_deployment", ""))
	e.Exits(0, "query", "-json", "-generate-config-out=found.tf").Omits(stacks.Hush)
	e.Exits(0, "apply", "-auto-approve").Says("2 imported, 0 added, 0 changed").Omits(stacks.Hush)
	acctest.Equal(t, "the token is stored", strings.Contains(e.Read("found.tf")+e.Read("terraform.tfstate"), stacks.Hush), false)
}
