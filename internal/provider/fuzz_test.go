package provider

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-cty/cty"
	ctyjson "github.com/hashicorp/go-cty/cty/json"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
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
			at, err := r.Identity.Locate(id)
			if err != nil {
				continue
			}
			joined := strings.Join(at.Values, "/")
			again, err := r.Identity.Locate(joined)
			if err != nil || len(at.Values) != len(r.Identity.Keys) || strings.Join(again.Values, "/") != joined {
				t.Errorf("%s: %q gives %q, and that gives %q (%v)", r.Name, id, at.Values, again.Values, err)
			}
		}
	})
}

// Any configuration of the right type can be validated, and one that is valid
// loses nothing on its way to the API and back.
func FuzzMapper(f *testing.F) {
	f.Add(`{"execution_role_arn":"arn:aws:iam::1:role/r","primary_container":[{"image":"i","environment":{"A":"","B":null},` +
		`"image_config":[]}]}`)
	f.Add(`{"production_variants":[{"model_name":"m","instance_type":"t","initial_variant_weight":0.8,` +
		`"managed_instance_scaling":[{"min_instance_count":0}]},null]}`)
	f.Add(`{"production_variants":[{"initial_instance_count":1e30}],"async_inference_config":[{"client_config":[{}]}]}`)
	f.Add(`{"endpoint_config_name":"c","deployment_config":[{"auto_rollback_configuration":[{"alarms":[{"alarm_name":"a"}]}]}]}`)
	built := map[string]*tf.Resource{}
	for _, c := range apiInputs {
		built[c.resource] = resourceNamed(c.resource)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if hugeExponent.MatchString(text) {
			t.Skip("the JSON decoder would take minutes")
		}
		for _, c := range apiInputs {
			r := built[c.resource]
			raw, err := ctyjson.Unmarshal([]byte(text), r.AllFields().Type())
			if err != nil || raw.IsNull() {
				continue
			}
			checkMapping(t, r, c.input, raw)
		}
	})
}

var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{3}`)

func checkMapping(t *testing.T, r *tf.Resource, input any, raw cty.Value) {
	// What AWS never returns cannot come back.
	fields := slices.DeleteFunc(r.AllFields(), func(f shape.Field) bool { return f.IsLocal() || f.IsOutput() })
	config := shape.Wrap(raw)
	var report shape.Report
	r.AllFields().Validate(&report, config)
	r.Rules(&report, config)
	sent, back := reflect.New(reflect.TypeOf(input)).Interface(), reflect.New(reflect.TypeOf(input)).Interface()
	if err := fields.Expand(config, sent); err != nil || report.Diagnostics.HasError() {
		return
	}
	// Flatten gets no earlier value, as in an import: all that it returns must come from the struct.
	if err := fields.Expand(fields.Flatten(sent, shape.Value{}), back); err != nil {
		t.Fatal(err)
	}
	there, again := object.FlatFieldsOf(sent), object.FlatFieldsOf(back)
	if !again.Covers(there) {
		t.Errorf("sent %v, and got back %v", there, again)
	}
}
