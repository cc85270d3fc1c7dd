package settings_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/studio"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio/settings"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/sample"
)

// The rules for settings go by name, so a misspelt one would silently never apply.
func TestRulesNameRealSettings(t *testing.T) {
	fields := studio.Resources()[0].Fields()
	known := settings.Addresses(fields, fields.Flatten(sample.Of[sagemaker.CreateDomainInput](fields), shape.Value{}))
	for _, name := range settings.NamedInRules {
		if !slices.ContainsFunc(known, func(address string) bool { return strings.HasSuffix(address, "."+name) }) {
			t.Errorf("there is no setting %s", name)
		}
	}
}
