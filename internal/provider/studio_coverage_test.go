package provider

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio"
)

// Each argument of the create call is added to an object in turn. The plan must
// be refused exactly if the update call lacks that argument.
func TestStudioUpdatesInPlaceAllThatTheAPIDoes(t *testing.T) {
	unified := &types.DomainSettings{UnifiedStudioSettings: &types.UnifiedStudioSettings{DomainId: new("dzd_1")}}
	for _, c := range []struct {
		resource       string
		create, update any
	}{
		{"domain", &sagemaker.CreateDomainInput{DomainSettings: unified}, sagemaker.UpdateDomainInput{}},
		{"user_profile", &sagemaker.CreateUserProfileInput{}, sagemaker.UpdateUserProfileInput{}},
	} {
		r := builtResource(t, c.resource)
		fields, createType := r.allFields(), reflect.TypeOf(c.create).Elem()
		sample := reflect.New(createType)
		new(sampler).fill(fields, sample.Elem())
		prior, full := fields.Flatten(c.create, shape.Value{}), fields.Flatten(sample.Interface(), shape.Value{})

		for _, f := range fields {
			if _, ok := f.StructField(createType); !ok {
				continue
			}
			config := prior.With(f.Name(), full.Get(f.Name()).Raw()).With("timeouts", cty.NullVal(cty.EmptyObject))
			p := &plan{fields: fields, prior: prior, config: config, planned: config}
			p.sharpen()
			err := r.plan(context.Background(), p)
			_, inUpdate := f.StructField(reflect.TypeOf(c.update))
			updatable := inUpdate && !slices.Contains(r.identity.keys, f.Name()) // keys only name the object
			if updatable != (err == nil) || updatable != p.updating() {
				t.Errorf("%s.%s: the API updates it: %t; the plan replaces for %v, with error %v", c.resource, f.Name(), updatable, p.replacing, err)
			}
		}
	}
}

// Going from one fully set domain to another must send all of the second, and staying put nothing.
func TestStudioUpdateSendsEveryChangeAndNoOther(t *testing.T) {
	fields := builtResource(t, "domain").allFields()
	var samples sampler
	var before, after sagemaker.CreateDomainInput
	samples.fill(fields, reflect.ValueOf(&before).Elem())
	samples.fill(fields, reflect.ValueOf(&after).Elem())
	prior, planned := fields.Flatten(before, shape.Value{}), fields.Flatten(after, shape.Value{})
	sent := func(planned shape.Value) object.Leaves {
		op := &operation{fields: fields, prior: prior, planned: planned, config: planned}
		in, err := domainChanges(op, domainSettings(fields, studioMemory{}), object.Convert[studio.Domain](&before))
		if err != nil {
			t.Fatal(err)
		}
		return object.LeavesOf(in)
	}

	var want sagemaker.UpdateDomainInput
	if err := fields.Expand(planned, &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(object.LeavesOf(want), sent(planned)); diff != "" {
		t.Errorf("(-changed +sent):\n%s", diff)
	}
	if extra := sent(prior); len(extra) > 0 {
		t.Errorf("sent without a change: %v", extra)
	}
}

// The rules for settings go by name, so a misspelt one would silently never apply.
func TestStudioRulesNameRealSettings(t *testing.T) {
	fields := builtResource(t, "domain").allFields()
	var known []string
	eachSetting(fields, fields.Flatten(sampleOf[sagemaker.CreateDomainInput](fields), shape.Value{}), func(f shape.Field, _ shape.Value) { known = append(known, f.Name()) })
	named := slices.Concat(switches, clearedByNone, userLists)
	for name := range domainDefaults {
		named = append(named, name)
	}
	for _, name := range named {
		if !slices.Contains(known, name) {
			t.Errorf("there is no setting %s", name)
		}
	}
}
