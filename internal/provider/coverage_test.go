package provider

import (
	"encoding/csv"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/sample"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// apiInputs lists the calls that each resource must offer every field of.
// byHand names the fields that the resource fills in without the mapper.
var apiInputs = []struct {
	resource string
	input    any
	byHand   []string
}{
	{"model", sagemaker.CreateModelInput{}, []string{"ModelName", "Tags"}},
	{"endpoint_configuration", sagemaker.CreateEndpointConfigInput{}, []string{"EndpointConfigName", "Tags"}},
	{"endpoint", sagemaker.CreateEndpointInput{}, []string{"EndpointName", "Tags"}},
	{"endpoint", sagemaker.UpdateEndpointInput{}, []string{"EndpointName"}},
	{"inference_component", sagemaker.CreateInferenceComponentInput{}, []string{"InferenceComponentName", "Tags"}},
	{"inference_component", sagemaker.UpdateInferenceComponentInput{}, []string{"InferenceComponentName"}},
	// HomeEfsFileSystemKmsKeyId is the deprecated name of KmsKeyId.
	{"domain", sagemaker.CreateDomainInput{}, []string{"HomeEfsFileSystemKmsKeyId", "Tags"}},
	{"domain", sagemaker.UpdateDomainInput{}, []string{"DomainId"}},
	{"user_profile", sagemaker.CreateUserProfileInput{}, []string{"Tags"}},
	{"user_profile", sagemaker.UpdateUserProfileInput{}, nil},
}

func resourceNamed(name string) *tf.Resource {
	all := resources()
	return all[slices.IndexFunc(all, func(r *tf.Resource) bool { return r.Name == name })]
}

func elementType(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}

// unmapped returns the struct's fields that no declaration maps to and, below
// the top level, the declarations that map to nothing.
func unmapped(fields shape.Fields, t reflect.Type, path string) (gaps []string) {
	mapped := map[string]bool{}
	for _, f := range fields {
		sf, ok := f.StructField(t)
		if !ok {
			// Secrets are merged into Environment by hand.
			if path != "" && !f.IsOutput() && !strings.HasPrefix(f.Name(), "secret_environment_wo") {
				gaps = append(gaps, path+f.Name()+" (not in the API)")
			}
			continue
		}
		mapped[sf.Name] = true
		switch inner := elementType(sf.Type); {
		case !f.IsBlock():
		case inner.Kind() != reflect.Interface:
			gaps = append(gaps, unmapped(f.Children(), inner, path+sf.Name+".")...)
		default:
			for _, child := range f.Children() {
				if member, ok := f.Member(child); ok {
					gaps = append(gaps, unmapped(child.Children(), member.Field(0).Type, path+sf.Name+"."+child.Name()+".")...)
				} else {
					gaps = append(gaps, path+sf.Name+"."+child.Name()+" (no such member)")
				}
			}
		}
	}
	for sf := range t.Fields() {
		if sf.IsExported() && !mapped[sf.Name] {
			gaps = append(gaps, path+sf.Name)
		}
	}
	slices.Sort(gaps)
	return gaps
}

func TestEveryAPIFieldIsMapped(t *testing.T) {
	for _, c := range apiInputs {
		gaps := unmapped(resourceNamed(c.resource).AllFields(), reflect.TypeOf(c.input), "")
		if diff := cmp.Diff(slices.Sorted(slices.Values(c.byHand)), gaps); diff != "" {
			t.Errorf("%T (-set by hand +unmapped):\n%s", c.input, diff)
		}
	}
}

// A deployment's variant stands for a variant, a model and a container at once.
func TestDeploymentOffersAllThatModelsAndConfigurationsDo(t *testing.T) {
	fields := resourceNamed("deployment").AllFields().Without("production_variants", "shadow_production_variants")
	variant := fields.Only("variant")[0].Children()
	gaps := func(fields shape.Fields, input any) []string {
		return slices.DeleteFunc(unmapped(fields, reflect.TypeOf(input), ""),
			func(gap string) bool { return strings.HasSuffix(gap, "(not in the API)") })
	}
	got := slices.Concat(
		gaps(fields, sagemaker.CreateEndpointConfigInput{}),
		gaps(slices.Concat(fields.Only("execution_role_arn", "enable_network_isolation", "vpc_config"), variant), sagemaker.CreateModelInput{}),
		gaps(variant, *sample.Of[sagemaker.CreateModelInput](resourceNamed("model").Fields()).PrimaryContainer),
	)
	want := []string{
		"EndpointConfigName", "ProductionVariants.ModelName", "ShadowProductionVariants.ModelName", "Tags",
		"ModelName", "PrimaryContainer", "Tags",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-set by hand +unmapped):\n%s", diff)
	}
}

func TestFullValuesSurviveARoundTrip(t *testing.T) {
	for _, c := range apiInputs {
		fields, inputType := resourceNamed(c.resource).AllFields(), reflect.TypeOf(c.input)
		sent, back := reflect.New(inputType), reflect.New(inputType)
		new(sample.Sampler).Fill(fields, sent.Elem())

		value := fields.Flatten(sent.Interface(), shape.Value{})
		if !value.Raw().Type().Equals(fields.Type()) {
			t.Errorf("%T flattens to the wrong type", c.input)
		}
		if err := fields.Expand(value, back.Interface()); err != nil {
			t.Fatal(err)
		}
		want := object.FlatFieldsOf(sent.Interface())
		if diff := cmp.Diff(want, object.FlatFieldsOf(back.Interface())); diff != "" || len(want) < 10 {
			t.Errorf("%T, with %d values (-sent +back):\n%s", c.input, len(want), diff)
		}
	}
}

// laxer lists where we accept more than hashicorp/aws does, by the end of the path.
var laxer = map[string]string{
	// AWS may fill these in.
	"container_hostname":                           "optional+computed",
	"model_cache_setting":                          "optional+computed",
	"initial_instance_count":                       "optional+computed",
	"shadow_production_variants.volume_size_in_gb": "optional+computed",
	"user_settings.default_landing_uri":            "optional+computed",
	// One declaration serves domains and profiles; validation allows one block.
	"efs_file_system_config": "min=0 max=any",
	// The API does not require these.
	"aws_sagemaker_model.execution_role_arn":                 "optional",
	"output_config.s3_output_path":                           "optional",
	"aws_sagemaker_domain.vpc_id":                            "optional",
	"aws_sagemaker_domain.subnet_ids":                        "optional",
	"default_space_settings.execution_role":                  "optional",
	"user_settings.execution_role":                           "optional",
	"efs_file_system_config.file_system_path":                "optional",
	"shadow_production_variants.core_dump_config.kms_key_id": "optional",
}

func describeAttribute(s *schema.Schema) (kind, presence string) {
	if _, isBlock := s.Elem.(*schema.Resource); isBlock {
		most := fmt.Sprint(s.MaxItems)
		if s.MaxItems == 0 {
			most = "any"
		}
		return "block " + strings.ToLower(strings.TrimPrefix(s.Type.String(), "Type")), fmt.Sprintf("min=%d max=%s", s.MinItems, most)
	}
	kind = map[schema.ValueType]string{
		schema.TypeString: "string", schema.TypeInt: "number", schema.TypeFloat: "number", schema.TypeBool: "bool",
		schema.TypeMap: "map(string)", schema.TypeSet: "set(string)", schema.TypeList: "list(string)",
	}[s.Type]
	switch {
	case s.Required:
		return kind, "required"
	case s.Optional && s.Computed:
		return kind, "optional+computed"
	case s.Optional:
		return kind, "optional"
	}
	return kind, "computed"
}

func attributesOf(schemas map[string]*schema.Schema, prefix string, into map[string]*schema.Schema) {
	for name, s := range schemas {
		into[prefix+name] = s
		if block, ok := s.Elem.(*schema.Resource); ok {
			attributesOf(block.Schema, prefix+name+".", into)
		}
	}
}

func TestCompatibleWithHashicorpAWS(t *testing.T) {
	reader := csv.NewReader(strings.NewReader(awsAttributes))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	ours := map[string]*schema.Schema{}
	for name, r := range New(Options{}).SDK.ResourcesMap {
		if strings.HasPrefix(name, "aws_") {
			attributesOf(r.SchemaMap(), name+".", ours)
		}
	}
	for _, row := range rows[1:] {
		path, wantKind, wantPresence := row[0]+"."+row[1], row[2], row[3]
		if row[1] == "id" {
			continue // the SDK adds it
		}
		s, ok := ours[path]
		if !ok {
			t.Errorf("%s is missing", path)
			continue
		}
		kind, presence := describeAttribute(s)
		for suffix, lax := range laxer {
			if strings.HasSuffix("."+path, "."+suffix) && presence == lax {
				presence = wantPresence
			}
		}
		if kind != wantKind || presence != wantPresence {
			t.Errorf("%s is %s, %s; hashicorp/aws has %s, %s", path, kind, presence, wantKind, wantPresence)
		}
		delete(ours, path)
	}
	for path, s := range ours {
		if s.Default != nil {
			t.Errorf("%s has a default, which state from hashicorp/aws would show as a diff", path)
		}
	}
}

func TestSchemasAreValidAndDescribed(t *testing.T) {
	s := New(Options{})
	if err := s.SDK.InternalValidate(); err != nil {
		t.Fatal(err)
	}
	all := map[string]*schema.Schema{}
	attributesOf(s.SDK.Schema, "provider.", all)
	for name, r := range s.SDK.ResourcesMap {
		attributesOf(r.SchemaMap(), name+".", all)
	}
	for name, d := range s.SDK.DataSourcesMap {
		attributesOf(d.SchemaMap(), "data."+name+".", all)
	}
	for path, attribute := range all {
		if !strings.HasSuffix(attribute.Description, ".") || strings.HasPrefix(attribute.Description, " ") {
			t.Errorf("%s is described as %q", path, attribute.Description)
		}
	}
}
