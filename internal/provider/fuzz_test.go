package provider

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/go-cty/cty"
	ctyjson "github.com/hashicorp/go-cty/cty/json"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Whatever an import ID is, it is refused or yields a name that imports to itself.
func FuzzImportID(f *testing.F) {
	for _, id := range []string{
		"live", "live@eu-west", "@", "a@", "a/b", "arn:", "arn:aws:sagemaker:us-east-1:123456789012:endpoint/Live",
		"arn:aws:sagemaker:us-east-1:1:endpoint/a@us-west-2", "arn:aws:iam::1:role/x", "d-1/ann@us-east-1", "endpoint/e/variant/v",
	} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		for _, r := range resources() {
			at, err := r.identity.locate(id)
			if err != nil {
				continue
			}
			joined := strings.Join(at.values, "/")
			again, err := r.identity.locate(joined)
			if err != nil || len(at.values) != len(r.identity.keys) || strings.Join(again.values, "/") != joined {
				t.Errorf("%s: %q gives %q, and that gives %q (%v)", r.name, id, at.values, again.values, err)
			}
		}
	})
}

// Any configuration of the right type can be validated, and one that is valid
// loses nothing on its way to the API and back.
func FuzzMapper(f *testing.F) {
	f.Add(`{"execution_role_arn":"arn:aws:iam::1:role/r","primary_container":[{"image":"i","environment":{"A":"","B":null},"image_config":[]}]}`)
	f.Add(`{"production_variants":[{"model_name":"m","instance_type":"t","initial_variant_weight":0.8,"managed_instance_scaling":[{"min_instance_count":0}]},null]}`)
	f.Add(`{"production_variants":[{"initial_instance_count":1e30}],"async_inference_config":[{"client_config":[{}]}]}`)
	f.Add(`{"endpoint_config_name":"c","deployment_config":[{"auto_rollback_configuration":[{"alarms":[{"alarm_name":"a"}]}]}]}`)
	built := map[string]*resource{}
	for _, c := range apiInputs {
		built[c.resource] = builtResource(f, c.resource)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if hugeExponent.MatchString(text) {
			t.Skip("the JSON decoder would take minutes")
		}
		for _, c := range apiInputs {
			r := built[c.resource]
			raw, err := ctyjson.Unmarshal([]byte(text), r.allFields().Type())
			if err != nil || raw.IsNull() {
				continue
			}
			checkMapping(t, r, c.input, raw)
		}
	})
}

var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{3}`)

func checkMapping(t *testing.T, r *resource, input any, raw cty.Value) {
	fields, config := r.allFields(), shape.Wrap(raw)
	var report shape.Report
	fields.Validate(&report, config)
	r.rules(&report, config)
	sent, back := reflect.New(reflect.TypeOf(input)).Interface(), reflect.New(reflect.TypeOf(input)).Interface()
	if err := fields.Expand(config, sent); err != nil || report.Diagnostics.HasError() {
		return
	}
	if err := fields.Expand(fields.Flatten(sent, config), back); err != nil {
		t.Fatal(err)
	}
	if !object.LeavesOf(back).Covers(object.LeavesOf(sent)) {
		t.Errorf("sent %v, and got back %v", object.LeavesOf(sent), object.LeavesOf(back))
	}
}

func TestGeneratedNamesAreUniqueAndKeepTheirPrefix(t *testing.T) {
	prefix, seen := strings.Repeat("p", longestName-suffixLength), map[string]bool{}
	for range 10_000 {
		name := generateName(prefix)
		if seen[name] || len(name) > longestName || !namePattern.MatchString(name) || prefixOf(name) != prefix {
			t.Fatalf("generated %q", name)
		}
		seen[name] = true
	}
}
