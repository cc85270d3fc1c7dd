package studio

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
	"github.com/google/go-cmp/cmp"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/studio/settings"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/sample"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// Each argument of the create call is added to an object in turn. The plan must
// be refused exactly if the update call lacks that argument.
func TestStudioUpdatesInPlaceAllThatTheAPIDoes(t *testing.T) {
	unified := &types.DomainSettings{UnifiedStudioSettings: &types.UnifiedStudioSettings{DomainId: new("dzd_1")}}
	for _, c := range []struct {
		resource       *tf.Resource
		create, update any
	}{
		{domainResource(), &sagemaker.CreateDomainInput{DomainSettings: unified}, sagemaker.UpdateDomainInput{}},
		{userProfileResource(), &sagemaker.CreateUserProfileInput{}, sagemaker.UpdateUserProfileInput{}},
	} {
		r := c.resource
		fields, createType := append(r.AllFields(), shape.Block("timeouts", ""), shape.String("id", "").Output()), reflect.TypeOf(c.create).Elem()
		filled := reflect.New(createType)
		new(sample.Sampler).Fill(fields, filled.Elem())
		prior, full := fields.Flatten(c.create, shape.Value{}), fields.Flatten(filled.Interface(), shape.Value{})

		for _, f := range fields {
			if _, ok := f.StructField(createType); !ok {
				continue
			}
			config := prior.With(f.Name(), full.Get(f.Name()).Raw())
			p := &tf.Plan{Fields: fields, Private: r.NewPrivateState(), Prior: prior, Config: config, Planned: config}
			p.CorrectSDKDiff()
			err := r.Plan(context.Background(), p)
			_, inUpdate := f.StructField(reflect.TypeOf(c.update))
			updatable := inUpdate && !slices.Contains(r.Identity.Keys, f.Name()) // keys only name the object
			if updatable != (err == nil) || updatable != p.Updating() {
				t.Errorf("%s.%s: the API updates it: %t; the plan replaces for %v, with error %v", r.Name, f.Name(), updatable, p.Replacing, err)
			}
		}
	}
}

// Going from one fully set domain to another must send all of the second, and staying put nothing.
func TestStudioUpdateSendsEveryChangeAndNoOther(t *testing.T) {
	fields := domainResource().AllFields()
	var samples sample.Sampler
	var before, after sagemaker.CreateDomainInput
	samples.Fill(fields, reflect.ValueOf(&before).Elem())
	samples.Fill(fields, reflect.ValueOf(&after).Elem())
	prior, planned := fields.Flatten(before, shape.Value{}), fields.Flatten(after, shape.Value{})
	sent := func(planned shape.Value) object.FlatFields {
		op := &tf.Operation{Fields: fields, Prior: prior, Planned: planned, Config: planned}
		in, err := domainChanges(op, domainSettings(fields, settings.Memory{}), object.Convert[studio.Domain](&before))
		if err != nil {
			t.Fatal(err)
		}
		return object.FlatFieldsOf(in)
	}

	var want sagemaker.UpdateDomainInput
	if err := fields.Expand(planned, &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(object.FlatFieldsOf(want), sent(planned)); diff != "" {
		t.Errorf("(-changed +sent):\n%s", diff)
	}
	if extra := sent(prior); len(extra) > 0 {
		t.Errorf("sent without a change: %v", extra)
	}
}
