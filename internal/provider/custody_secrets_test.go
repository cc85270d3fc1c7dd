package provider_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

func TestCustodyEachVariantGetsItsOwnSecrets(t *testing.T) {
	variant := func(block, name, secrets string) string {
		return fmt.Sprintf(`
  %s {
    name                          = %q
    image                         = %q
    instance_type                 = "ml.m5.large"
    secret_environment_wo         = jsonencode({ %s })
    secret_environment_wo_version = 1
  }`, block, name, stacks.V1, secrets)
	}
	for name, test := range map[string]struct{ block, key string }{
		"a shadow with another key":    {"shadow_variant", "STAGING_PASSWORD"},
		"a variant with another value": {"variant", "PROD_PASSWORD"},
	} {
		t.Run(name, func(t *testing.T) {
			acctest.Needs(t, "1.11.0", "1.11.0")
			e := acctest.New(t, acctest.Options{})
			e.Apply(fmt.Sprintf("resource \"sagemaker_deployment\" \"d\" {\n name = \"live\"\n execution_role_arn = %q\n%s%s\n}", acctest.Role,
				variant("variant", "main", `PROD_PASSWORD = "first"`), variant(test.block, "other", test.key+` = "second"`)))
			got := map[string]map[string]string{}
			for _, v := range e.Endpoint("live").Variants {
				maps.DeleteFunc(v.Environment, func(key, _ string) bool { return !strings.HasSuffix(key, "_PASSWORD") })
				got[v.Name] = v.Environment
			}
			acctest.Equal(t, "environments", got, map[string]map[string]string{"main": {"PROD_PASSWORD": "first"}, "other": {test.key: "second"}})
			e.Destroy()
		})
	}
}
