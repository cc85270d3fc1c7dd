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
)

func needsWriteOnly(t *testing.T) {
	t.Helper()
	acctest.Needs(t, "1.11.0", "1.11.0")
}

// Every secret starts with this. Its key does not look like a secret's.
const hush = "hush-hush"

const ephemeralWord = "variable \"word\" {\n ephemeral = true\n default = \"\"\n}\n"

func secretOf(version int) string {
	return fmt.Sprintf(`
environment                   = { PLAIN = "yes" }
secret_environment_wo         = jsonencode({ GREETING = var.word })
secret_environment_wo_version = %d`, version)
}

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
		if at := strings.Index(text, hush); at >= 0 {
			e.T.Fatalf("a secret is in %s: %s", place, text[max(0, at-200):at+len(hush)])
		}
	}
}

func TestSecretsReachTheContainerAndNothingElse(t *testing.T) {
	needsWriteOnly(t)
	t.Parallel()
	onEndpoint := func(e *acctest.Env) map[string]string { return e.Endpoint("live").Variants[0].Environment }
	for name, c := range map[string]struct {
		with        func(image string, version int) string
		environment func(*acctest.Env) map[string]string
		address     string
		id          string
	}{
		"deployment": {func(image string, version int) string {
			return deployment(variant("a", image, secretOf(version)), testFirst)
		}, onEndpoint, deploymentAddress, "live"},
		"fixed names": {func(image string, version int) string {
			return stack{image: image, modelName: fixed, configName: fixed, container: secretOf(version), endpoint: testFirst,
				other: `data "sagemaker_model" "m" { name = sagemaker_model.m.name }`}.hcl()
		}, onEndpoint, "sagemaker_model.m", "app"},
		"component": {func(image string, version int) string {
			own, _, _ := strings.Cut(inline(image, "", testFirst), `resource "sagemaker_inference_component" "adapter"`)
			return strings.Replace(own, fmt.Sprintf("{ image = %q }", image), fmt.Sprintf("{\n image = %q%s\n}", image, secretOf(version)), 1)
		}, func(e *acctest.Env) map[string]string {
			component, _ := e.AWS.Component("llm")
			return component.Environment
		}, componentAddress, "llm"},
	} {
		t.Run(name, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{Env: []string{"TF_LOG_PROVIDER=TRACE", "TF_LOG_CORE=WARN", "TF_LOG_PATH=trace.log"}})
			e.File("variables.tf", ephemeralWord)
			word := func(n string) string { return "-var=word=" + hush + n }
			e.PlanChanges(c.with(v1, 1), word("-at-plan"), "-out=saved.plan")
			created := e.Exits(0, "apply", word("1"), "saved.plan")
			acctest.Equal(t, "secret", c.environment(e)["GREETING"], hush+"1")

			quiet := e.PlanIsEmpty(c.with(v1, 1), word("2"), "-out=saved.plan")
			failed := e.ApplyFails(c.with(broken, 2), word("2")).Says("GREETING=", "PLAIN=yes", "ModuleNotFoundError")
			keepsSecrets(e, created, quiet, failed)

			rotated := e.Apply(c.with(v1, 3), word("3"))
			acctest.Equal(t, "secret of a new version", c.environment(e)["GREETING"], hush+"3")
			e.Exits(0, "state", "rm", c.address)
			imported := e.Apply(c.with(v1, 3)+"\n"+importByID(c.address, c.id), word("4"))
			acctest.Equal(t, "rollouts", updates(e), 1)
			keepsSecrets(e, rotated, imported, e.Destroy())
		})
	}
}

func TestSecretsGoWithTheirVariantAndComeBackWithARollback(t *testing.T) {
	needsWriteOnly(t)
	e := acctest.Quirky(t)
	own := func(name, image string, version int) string {
		return variant(name, image, fmt.Sprintf("secret_environment_wo = jsonencode({ WHO = \"%s%d\" })\nsecret_environment_wo_version = %[2]d",
			name, version))
	}
	who := func() map[string]string {
		all := map[string]string{}
		for _, v := range e.Endpoint("live").Variants {
			all[v.Name] = v.Environment["WHO"]
		}
		return all
	}
	e.ApplyOnly(deployment(own("a", v1, 1), own("b", v2, 1)))
	e.Apply(deployment(own("b", v2, 1), own("a", v1, 1), `triggers = { again = 1 }`))
	acctest.Equal(t, "secrets", who(), map[string]string{"a": "a1", "b": "b1"})
	e.ApplyFails(deployment(own("b", unanswering, 2), own("a", v1, 1), smokeTest)).Says("was rolled back")
	acctest.Equal(t, "secrets after a rollback", who(), map[string]string{"a": "a1", "b": "b1"})
	e.Apply(deployment(variant("b", v2), own("a", v1, 1)))
	acctest.Equal(t, "secrets after one is removed", who(), map[string]string{"a": "a1", "b": ""})
}

func TestBadSecretsAreRefusedWithoutAnEcho(t *testing.T) {
	needsWriteOnly(t)
	e := acctest.New(t, acctest.Options{})
	model := func(value, message string) planCase {
		return planCase{"model", "primary_container {\nenvironment = { BOTH = \"x\" }\nsecret_environment_wo = " + value +
			"\nsecret_environment_wo_version = 1\n}", message}
	}
	hcl, messages := hclOf([]planCase{
		model(`"`+hush+`"`, "must be a JSON object of strings"),
		model(`jsonencode({ A = ["`+hush+`"] })`, "must be a JSON object of strings"),
		model(`jsonencode({ A = null, B = "`+hush+`" })`, "has a null in it"),
		model(`jsonencode({ BOTH = "`+hush+`" })`, "has the key BOTH, and so does environment"),
		model(`jsonencode({ "`+hush+`" = "x" })`, "has a key that is not allowed"),
		model(`jsonencode({ A = format("`+hush+`%02000d", 1) })`, "has a value of more than 1024 characters"),
		model(`null`, "secret_environment_wo must be set with secret_environment_wo_version"),
		{"model", "primary_container {\nsecret_environment_wo = jsonencode({ A = \"" + hush + "\" })\n}",
			"secret_environment_wo_version must be set"},
	})
	e.PlanFails(hcl).Says(messages...).Omits(hush)
}
