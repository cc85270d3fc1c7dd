package provider_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const lookUp = `data "sagemaker_model" "m" { name = "m" }`

// withModel returns an Env in which lookUp finds something.
func withModel(t *testing.T) *acctest.Env {
	e := acctest.New(t, acctest.Options{})
	acctest.Do(e, e.SageMaker().CreateModel,
		&sagemaker.CreateModelInput{ModelName: aws.String("m"), ExecutionRoleArn: aws.String(acctest.Role)})
	return e
}

func keysUsed(e *acctest.Env, operation string) (keys []string) {
	for _, c := range e.Sim.Calls() {
		if c.Operation == operation {
			keys = append(keys, c.AccessKey)
		}
	}
	return keys
}

func TestCredentials(t *testing.T) {
	e := withModel(t)
	e.File("credentials", "[ml]\naws_access_key_id = FROMFILE\naws_secret_access_key = dummy\n")
	plan := func(body string) {
		t.Helper()
		e.Sim.ResetCalls()
		e.PlanIsEmpty(stacks.ProviderBlock(body) + lookUp)
	}

	plan("access_key = \"STATIC\"\nsecret_key = \"dummy\"\nskip_credentials_validation = true\nskip_requesting_account_id = " +
		"true\nskip_metadata_api_check = true\nassume_role {}")
	acctest.Equal(t, "keys", append(keysUsed(e, "GetCallerIdentity"), keysUsed(e, "DescribeModel")...), []string{"STATIC"})

	plan("profile = \"ml\"\nshared_credentials_files = [\"credentials\"]\nallowed_account_ids = [\"" + simulator.Account + "\"]")
	acctest.Equal(t, "keys", append(keysUsed(e, "GetCallerIdentity"), keysUsed(e, "DescribeModel")...), []string{"FROMFILE", "FROMFILE"})

	const chain = `
assume_role { role_arn = "arn:aws:iam::111111111111:role/first" }
assume_role {
  role_arn    = "arn:aws:iam::222222222222:role/second"
  external_id = "outside"
  duration    = "20m"
}
`
	plan(chain + `allowed_account_ids = ["222222222222"]`)
	stacks.Sent(e, "AssumeRole", "second", "ExternalId=outside", "DurationSeconds=1200")
	if hops := slices.Compact(keysUsed(e, "AssumeRole")); len(hops) != 2 || hops[0] == hops[1] || keysUsed(e, "DescribeModel")[0] == hops[1] {
		t.Errorf("the roles were not chained: %v, then %v", hops, keysUsed(e, "DescribeModel"))
	}

	plan("assume_role_with_web_identity {\n role_arn = \"arn:aws:iam::333333333333:role/ci\"\n web_identity_token = \"a-token\"\n}")
	stacks.Sent(e, "AssumeRoleWithWebIdentity", "a-token")

	e.PlanFails(stacks.ProviderBlock(chain+`forbidden_account_ids = ["222222222222"]`)+lookUp).Says("Wrong AWS account", "222222222222")
	e.PlanFails(stacks.ProviderBlock("skip_credentials_validation = true\nskip_requesting_account_id = true\nallowed_account_ids = [\"1\"]") +
		lookUp).Says("Wrong AWS account")
	e.PlanFails(stacks.ProviderBlock("retry_mode = \"eager\"\nendpoints { sagemaker = \"nowhere\" }")+lookUp).
		Says("retry_mode must be one of", "endpoints[0].sagemaker must be a URL")
}

func TestTransport(t *testing.T) {
	e := withModel(t)
	var arrived atomic.Int32
	counting := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived.Add(1)
		e.Sim.ServeHTTP(w, r)
	})
	secure := httptest.NewTLSServer(counting)
	t.Cleanup(secure.Close)
	e.File("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	e.PlanIsEmpty(stacks.ProviderBlock(fmt.Sprintf("custom_ca_bundle = \"ca.pem\"\nendpoints { sagemaker = %q }", secure.URL)) + lookUp)
	acctest.Equal(t, "calls over TLS", arrived.Swap(0), 2)

	// Loopback addresses are never proxied. This reserved name is not even looked up: the proxy answers.
	proxy := httptest.NewServer(counting)
	t.Cleanup(proxy.Close)
	e.PlanIsEmpty(stacks.ProviderBlock(fmt.Sprintf(
		"http_proxy = %q\nhttps_proxy = \"\"\nendpoints { sagemaker = \"http://sagemaker.localhost\" }",
		proxy.URL)) + lookUp)
	acctest.Equal(t, "calls through the proxy", arrived.Load(), 2)

	e.Sim.ResetCalls()
	e.Inject("DescribeModel", 100, simulator.ServerError())
	e.PlanFails(stacks.ProviderBlock("max_retries = 3")+lookUp).Says("DescribeModel failed", "The fault is on AWS's side")
	acctest.Equal(t, "attempts", e.Sim.Count("DescribeModel"), 3)
}

func TestRegions(t *testing.T) {
	e := acctest.New(t, acctest.Options{Env: []string{"AWS_REGION=EU-north"}})
	models := func(region string) []string { return e.Sim.Region(region).Models() }
	e.ApplyOnly(stacks.BareModel(""))
	acctest.Equal(t, "region", e.Attr("sagemaker_model.m", "region"), "eu-north-1")
	e.PlanIsEmpty(stacks.BareModel(`region = "EU-NORTH-1b"`))

	moved := stacks.ProviderBlock(`region = "us-west-1c"`)
	e.PlanIsEmpty(moved + stacks.BareModel("")).Says("It stays in eu-north-1")
	e.PlanFails(moved + strings.Replace(stacks.BareModel(""), `name = "m"`, `name = "n"`, 1)).
		Says("its replacement would be created in us-west-1")
	e.Apply(moved + stacks.BareModel(`region = "xx-newest-7a"`)).Says("must be replaced")
	acctest.Equal(t, "region", e.Attr("sagemaker_model.m", "region"), "xx-newest-7")
	acctest.Equal(t, "models", [][]string{models("eu-north-1"), models("xx-newest-7")}, [][]string{nil, {"m"}})

	e.PlanFails(moved + stacks.BareModel(`region = "mars"`)).Says(`region "mars" is not a region`)
	e.ApplyOnly(moved)
	acctest.Equal(t, "models", models("xx-newest-7"), nil)

	// A provider block that is not known until apply.
	e.Apply("resource \"terraform_data\" \"late\" { input = \"eu-west\" }\n" +
		stacks.ProviderBlock("region = terraform_data.late.output\ndefault_tags { tags = { at = terraform_data.late.output } }") +
		stacks.BareModel(""))
	acctest.Equal(t, "tags", acctest.WithoutOwner(e.Sim.Region("eu-west-1").Tags("model", "m")), map[string]string{"at": "eu-west"})
}

func TestDefaultAndIgnoredTags(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	withDefaults := func(tags string) string {
		return stacks.ProviderBlock("default_tags { tags = " + tags + " }\nignore_tags {\n keys = [\"cost\"]\n key_prefixes = [\"ops:\"]\n}")
	}
	own := stacks.BareModel(`tags = { team = "ml", same = "x", blank = "" }`)
	e.Apply(withDefaults(`{ team = "all", same = "x", stage = "dev" }`) + own)
	acctest.Equal(t, "tags", e.Tags("model", "m"), map[string]string{"team": "ml", "same": "x", "blank": "", "stage": "dev"})

	byHand := object.Tags{"cost": "1", "ops:owner": "them", "stray": "x", "stage": "edited"}
	acctest.Do(e, e.SageMaker().AddTags,
		&sagemaker.AddTagsInput{ResourceArn: aws.String(e.Attr("sagemaker_model.m", "arn")), Tags: byHand.SDK()})
	e.Apply(withDefaults(`{ stage = "prod" }`) + stacks.BareModel("")).Says("updated in-place").Omits("ops:owner")
	acctest.Equal(t, "tags", e.Tags("model", "m"), map[string]string{"stage": "prod", "cost": "1", "ops:owner": "them"})
	acctest.Equal(t, "tags_all", e.Attr("sagemaker_model.m", "tags_all"), `{"stage":"prod"}`)

	e.PlanFails(withDefaults(`{ stage = "prod" }`) + stacks.BareModel(`tags = { for i in range(50) : "k${i}" => "v" }`)).Says("come to 51")
}

func TestObjectsFullOfTagsStillRollOut(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Other: stacks.ProviderBlock(`default_tags { tags = { for i in range(50) : "k${i}" => "v" } }`)}
	e.ApplyOnly(s.HCL())
	e.Apply(s.With(stacks.V2).HCL())
	e.Serves("live", stacks.V2)
	e.Holds(1, 1)
}

func TestAliasTypes(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	s := stacks.Stack{Model: "provider = sagemaker", Config: "provider = sagemaker", Endpoint: "provider = sagemaker"}
	aliased := func(s stacks.Stack) string { return strings.ReplaceAll(s.HCL(), "sagemaker_", "aws_sagemaker_") }
	e.ApplyOnly(aliased(s))
	e.Apply(aliased(s.With(stacks.V2)))
	e.Serves("live", stacks.V2)
	e.Destroy()
}

func TestTraceLogHoldsNoSecret(t *testing.T) {
	log := filepath.Join(t.TempDir(), "trace.log")
	e := acctest.New(t, acctest.Options{Env: []string{"TF_LOG=trace", "TF_LOG_PATH=" + log, "AWS_SECRET_ACCESS_KEY=canary-from-the-shell"}})
	const environment = `environment = { API_KEY = "canary-secret", PLAIN = "canary-plain", UNSET = null }`
	s := stacks.Stack{Container: environment, Other: stacks.ProviderBlock(`
access_key = "STATIC"
secret_key = "canary-key"
token      = "canary-token"
assume_role { role_arn = "`+acctest.Role+`" }`) + strings.Replace(stacks.Deployment(stacks.Variant("a", stacks.V1, environment)), `"live"`,
		`"second"`, 1)}
	e.ApplyOnly(s.HCL())
	e.ApplyFails(s.With(stacks.Broken).HCL()).Says("PLAIN=canary-plain")

	text, err := os.ReadFile(log)
	e.Must(err)
	if !strings.Contains(string(text), `is InService`) {
		t.Fatal("the log lacks the provider's own lines")
	}
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, "canary-") {
			t.Errorf("logged: %s", line)
		}
	}
}

func TestUnknownSettingMakesNoCallAndKeepsState(t *testing.T) {
	t.Parallel()
	for setting, body := range map[string]string{
		"region":      `region = terraform_data.late.output.region`,
		"assume_role": `assume_role { role_arn = terraform_data.late.output.role }`,
		"endpoints":   `endpoints { sagemaker = terraform_data.late.output.url }`,
	} {
		t.Run(setting, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			with := func(round int, s stacks.Stack) string {
				s.ModelName, s.ConfigName = stacks.Fixed, stacks.Fixed
				return s.HCL() + stacks.AutoscalingOf("sagemaker_endpoint.e.name", 1, 4, "") + stacks.ProviderBlock(body) + fmt.Sprintf(
					"resource \"terraform_data\" \"late\" {\n input = { round = %d, region = \"us-east-1\", role = %q, url = %q }\n}\n",
					round, acctest.Role, e.Sim.URL)
			}
			e.ApplyOnly(with(1, stacks.Stack{}))
			e.Sim.ResetCalls()
			e.PlanChanges(with(2, stacks.Stack{})).Says("0 to add, 1 to change, 0 to destroy", "Nothing was refreshed", "provider's "+setting)
			e.PlanFails(with(2, stacks.Stack{Other: `data "sagemaker_model" "d" { name = "app" }`})).Says("Provider settings are not known yet")
			e.PlanChanges(with(2, stacks.Stack{Image: stacks.V2}), "-out=saved")
			acctest.Equal(t, "calls", len(e.Sim.Calls()), 0)
			e.Exits(0, "apply", "saved")
			e.Serves("live", stacks.V2)
			e.Exits(0, "plan", "-detailed-exitcode")
		})
	}
}
