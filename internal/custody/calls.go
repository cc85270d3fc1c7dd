package custody

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// This file holds the only calls that create or delete a model or configuration. The linter sees to that.

// create makes an object whose name is free, and waits until reads show it and not a predecessor created at the given time.
// If only that wait fails, the Spec comes back along with the error, since the object exists.
func (g *Gate) create(ctx context.Context, spec *catalog.Spec, plain object.Tags, mark Mark, predecessor time.Time) (*catalog.Spec, error) {
	ref, tags := spec.Ref(), mark.On(plain)
	g.LearnSecretsOf(spec)
	creation := object.Creation{
		Subject: ref.Kind, Name: ref.Name, Needs: apierr.Model,
		Call: func(ctx context.Context) error { return g.send(ctx, spec, tags) },
		Matches: func(ctx context.Context) (bool, error) {
			got, err := g.Spec(ctx, ref, catalog.Fresh)
			if err != nil {
				return false, err
			}
			gotTags, err := object.ListTags(ctx, g.AWS, got.ARN)
			return err == nil && got.Covers(spec) && gotTags.Are(tags) && gotTags[object.OwnerKey] == tags[object.OwnerKey], err
		},
	}
	err := object.Create(ctx, creation)
	if apierr.Is(err, apierr.Denied) && apierr.Classify(err).Action != "sagemaker:AddTags" { // a passing denial must not cost the mark
		err = object.Create(ctx, creation)
	}
	// A role that may run hashicorp/aws need not be allowed to write a mark. Only a child is nobody's without one.
	denial := err
	if apierr.Is(err, apierr.Denied) && mark.Role != Child && tags.Has(object.OwnerKey) {
		tags = plain
		err = object.Create(ctx, creation)
	}
	if apierr.Is(err, apierr.Denied) && mark.Role == Scratch && len(tags) > 0 {
		tags = nil
		err = object.Create(ctx, creation)
	}
	if err == nil && (mark.Role != Managed || mark.Since != 0) {
		g.AWS.WarnIfDenied(ctx, denial, unmarked)
	}
	if err != nil {
		return nil, err
	}
	g.NoteCreated(ref)
	g.movedOff.Delete(ref)
	created, err := g.awaitVisible(ctx, spec, predecessor)
	created.Tags = tags
	if mark.Role != Managed && err == nil {
		g.Know(created.ID(), mark)
	}
	g.children.Store(created.ID(), mark.Holder)
	return &created, err
}

func (g *Gate) send(ctx context.Context, spec *catalog.Spec, tags object.Tags) (err error) {
	if spec.Model != nil {
		in := *spec.Model
		in.Tags = tags.SDK()
		_, err = g.AWS.SageMaker().CreateModel(ctx, &in)
		return g.Secrets.HideIn(err)
	}
	in := *spec.Config
	in.Tags = tags.SDK()
	_, err = g.AWS.SageMaker().CreateEndpointConfig(ctx, &in)
	return err
}

func (g *Gate) awaitVisible(ctx context.Context, sent *catalog.Spec, predecessor time.Time) (catalog.Spec, error) {
	const visible = "visible"
	ref, start := sent.Ref(), time.Now()
	got, err := wait.For(ctx, wait.Spec[*catalog.Spec]{
		What: ref.String(), Done: []string{visible},
		Probe: func(ctx context.Context) (*catalog.Spec, wait.State, error) {
			got, err := g.Spec(ctx, ref, catalog.Fresh)
			if err != nil {
				return nil, wait.State{Status: wait.Gone}, apierr.IgnoreMissing(err, ref.Kind)
			}
			// The two can have been created within one tick of AWS's clock.
			patience := wait.Visibility
			if got.Covers(sent) && time.Since(predecessor) < time.Second {
				patience = wait.SecondLook
			}
			if got.Created.Equal(predecessor) && time.Since(start) < patience {
				return nil, wait.State{Status: "not yet replaced"}, nil
			}
			return got, wait.State{Status: visible}, nil
		},
	})
	if err != nil {
		return *sent, err
	}
	return *got, nil
}

func (g *Gate) delete(ctx context.Context, ref catalog.Ref) (err error) {
	if ref.Kind == apierr.Model {
		_, err = g.AWS.SageMaker().DeleteModel(ctx, &sagemaker.DeleteModelInput{ModelName: &ref.Name})
	} else {
		_, err = g.AWS.SageMaker().DeleteEndpointConfig(ctx, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: &ref.Name})
	}
	g.NoteDeleted(ref)
	return apierr.IgnoreMissing(err, ref.Kind)
}
