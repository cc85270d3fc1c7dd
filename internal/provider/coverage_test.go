package provider

import (
	"encoding/csv"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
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

func builtResource(t testing.TB, name string) *resource {
	t.Helper()
	for _, r := range resources() {
		if r.name == name {
			r.build()
			return r
		}
	}
	t.Fatalf("no resource %q", name)
	return nil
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
			if path != "" {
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
		gaps := unmapped(builtResource(t, c.resource).allFields(), reflect.TypeOf(c.input), "")
		if diff := cmp.Diff(slices.Sorted(slices.Values(c.byHand)), gaps); diff != "" {
			t.Errorf("%T (-set by hand +unmapped):\n%s", c.input, diff)
		}
	}
}

// A deployment's variant stands for a variant, a model and a container at once.
func TestDeploymentOffersAllThatModelsAndConfigurationsDo(t *testing.T) {
	fields := builtResource(t, "deployment").allFields().Without(liveAttributes...)
	variant := fields.Only("variant")[0].Children()
	gaps := func(fields shape.Fields, input any) []string {
		return slices.DeleteFunc(unmapped(fields, reflect.TypeOf(input), ""), func(gap string) bool { return strings.HasSuffix(gap, "(not in the API)") })
	}
	got := slices.Concat(
		gaps(fields, sagemaker.CreateEndpointConfigInput{}),
		gaps(slices.Concat(fields.Only(deploymentAccess...), variant), sagemaker.CreateModelInput{}),
		gaps(variant, *sampleOf[sagemaker.CreateModelInput](modelFields()).PrimaryContainer),
	)
	want := []string{
		"EndpointConfigName", "ProductionVariants.ModelName", "ShadowProductionVariants.ModelName", "Tags",
		"ModelName", "PrimaryContainer", "Tags",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-set by hand +unmapped):\n%s", diff)
	}
}

// sampler gives every mapped field of a struct a value of its own.
type sampler struct{ n int }

func sampleOf[T any](fields shape.Fields) *T {
	out := new(T)
	new(sampler).fill(fields, reflect.ValueOf(out).Elem())
	return out
}

func (s *sampler) fill(fields shape.Fields, out reflect.Value) {
	for _, f := range fields {
		if sf, ok := f.StructField(out.Type()); ok && !f.IsLocal() && !f.IsOutput() {
			s.value(f, out.FieldByIndex(sf.Index), 0)
		}
	}
}

func (s *sampler) value(f shape.Field, out reflect.Value, index int) {
	s.n++
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		s.value(f, out.Elem(), index)
	case reflect.Slice:
		out.Set(reflect.MakeSlice(out.Type(), 3, 3))
		for i := range out.Len() {
			s.value(f, out.Index(i), i)
		}
	case reflect.Interface:
		child := f.Children()[index%len(f.Children())]
		t, _ := f.Member(child)
		member := reflect.New(t)
		s.value(child, member.Elem().Field(0), 0)
		out.Set(member)
	case reflect.Struct:
		s.fill(f.Children(), out)
	case reflect.Map:
		out.Set(reflect.ValueOf(map[string]string{"KEY": fmt.Sprint(s.n)}))
	case reflect.String:
		out.SetString(fmt.Sprintf("text-%05d", s.n))
	case reflect.Bool:
		out.SetBool(true)
	case reflect.Float32, reflect.Float64:
		out.SetFloat(float64(s.n) + 0.1)
	default:
		out.SetInt(int64(s.n))
	}
}

func TestFullValuesSurviveARoundTrip(t *testing.T) {
	for _, c := range apiInputs {
		fields, inputType := builtResource(t, c.resource).allFields(), reflect.TypeOf(c.input)
		sent, back := reflect.New(inputType), reflect.New(inputType)
		new(sampler).fill(fields, sent.Elem())

		value := fields.Flatten(sent.Interface(), shape.Value{})
		if !value.Raw().Type().Equals(fields.Type()) {
			t.Errorf("%T flattens to the wrong type", c.input)
		}
		if err := fields.Expand(value, back.Interface()); err != nil {
			t.Fatal(err)
		}
		want := object.LeavesOf(sent.Interface())
		if diff := cmp.Diff(want, object.LeavesOf(back.Interface())); diff != "" || len(want) < 10 {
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
	file, err := os.Open("../../test-fixtures/aws-provider-attributes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	ours := map[string]*schema.Schema{}
	for _, r := range resources() {
		if r.build(); r.aliased {
			attributesOf(r.sdk.SchemaMap(), r.typeNames()[1]+".", ours)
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
	s, _ := New(Options{}).(*server)
	if err := s.provider.InternalValidate(); err != nil {
		t.Fatal(err)
	}
	all := map[string]*schema.Schema{}
	attributesOf(s.provider.Schema, "provider.", all)
	for name, r := range s.provider.ResourcesMap {
		attributesOf(r.SchemaMap(), name+".", all)
	}
	for name, d := range s.provider.DataSourcesMap {
		attributesOf(d.SchemaMap(), "data."+name+".", all)
	}
	for path, attribute := range all {
		if !strings.HasSuffix(attribute.Description, ".") || strings.HasPrefix(attribute.Description, " ") {
			t.Errorf("%s is described as %q", path, attribute.Description)
		}
	}
}
