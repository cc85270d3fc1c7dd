package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// CreateOnce makes a create call with some tags. Should its reply be lost, the fleet is known by those, and by Reached.
func (r *Region) CreateOnce(ctx context.Context, ref catalog.Ref, tags object.Tags, create Change) error {
	needs := map[apierr.Subject]apierr.Subject{apierr.Endpoint: apierr.EndpointConfig, apierr.Component: apierr.Model}[ref.Kind]
	creation := object.Creation{
		Subject: ref.Kind, Name: ref.Name, Needs: needs,
		Call: func(ctx context.Context) error { return r.Secrets.HideIn(create.Call(ctx)) },
		Matches: func(ctx context.Context) (bool, error) {
			live, err := r.Describe(ctx, ref)
			if err != nil {
				return false, err
			}
			got, err := object.ListTags(ctx, r.AWS, live.ARN)
			differing, _ := got.Changes(tags)
			return err == nil && create.Reached(live) && len(differing) == 0 && got.Are(tags), err
		},
	}
	var room Room
	again := func(err error) bool { return room.IsMade(ctx, r, err) }
	return wait.Retry(ctx, 0, again, func() error { return object.Create(ctx, creation) })
}

// Deletion asks for one incarnation of a fleet to be deleted.
type Deletion struct {
	Ref     catalog.Ref
	Created time.Time
	// WithComponents deletes an endpoint's inference components too, instead of refusing.
	WithComponents bool
	// NoWait leaves SageMaker to finish the deletion.
	NoWait bool
}

// Delete deletes a fleet once it is at rest. It can be repeated.
func (r *Region) Delete(ctx context.Context, d Deletion) error {
	watch := catalog.Watch{Ref: d.Ref, Created: d.Created, Done: append([]string{wait.Gone, catalog.Deleting}, catalog.Resting...)}
	err := wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
		live, err := r.Await(ctx, watch)
		if live == nil && err == nil { // one read does not prove that a young fleet is gone
			live, err = r.Find(ctx, d.Ref, d.Created)
		}
		switch {
		case err != nil || live == nil || live.Status == catalog.Deleting || live.Created.After(d.Created):
			return err
		case live.Component != nil:
			return r.deleteComponent(ctx, live)
		}
		if err := r.clearComponents(ctx, live, d.WithComponents); err != nil {
			return err
		}
		return r.SendDelete(ctx, d.Ref)
	})
	if err != nil || d.NoWait {
		return err
	}
	return r.awaitGone(ctx, d)
}

// awaitGone waits for the end of a deletion that has been sent.
func (r *Region) awaitGone(ctx context.Context, d Deletion) error {
	deleting := false
	watch := catalog.Watch{Ref: d.Ref, Created: d.Created, Done: []string{wait.Gone}, Failed: []string{catalog.Failed}}
	watch.Status = func(live *catalog.Live) string {
		deleting = deleting || live.Status == catalog.Deleting
		if live.Status == catalog.Failed && !deleting {
			return "about to be deleted" // it was Failed before
		}
		return live.Status
	}
	_, err := r.Await(ctx, watch)
	return err
}

// SendDelete makes one delete call.
func (r *Region) SendDelete(ctx context.Context, ref catalog.Ref) (err error) {
	if ref.Kind == apierr.Endpoint {
		_, err = r.AWS.SageMaker().DeleteEndpoint(ctx, &sagemaker.DeleteEndpointInput{EndpointName: &ref.Name})
	} else {
		_, err = r.AWS.SageMaker().DeleteInferenceComponent(ctx, &sagemaker.DeleteInferenceComponentInput{InferenceComponentName: &ref.Name})
	}
	return apierr.IgnoreMissing(err, ref.Kind)
}

func (r *Region) deleteComponent(ctx context.Context, live *catalog.Live) error {
	if custody.IsCandidate(live.Ref) && live.Component.Base() == "" {
		if err := r.deleteAdapters(ctx, live); err != nil {
			return err
		}
	}
	// The deletion of a base's last adapter may take a moment to show.
	refusal := wait.Retry(ctx, wait.Visibility/6, wait.On(apierr.InUse), func() error { return r.SendDelete(ctx, live.Ref) })
	if !apierr.Is(refusal, apierr.InUse) {
		return refusal
	}
	adapters, _ := r.AdaptersOf(ctx, aws.ToString(live.Component.EndpointName), live.Ref.Name, catalog.Fresh)
	if len(adapters) == 0 {
		return refusal
	}
	return apierr.Problemf("Inference component still has adapters", "%s was not deleted, because it is the base of %s.\n\n"+
		"Those that Terraform manages are replaced along with it if their base_inference_component_name refers to this resource. "+
		"Delete the others first.", live.Ref, catalog.List(adapters))
}

// deleteAdapters is for a candidate. It gets adapters only from a role that may list them.
func (r *Region) deleteAdapters(ctx context.Context, base *catalog.Live) error {
	adapters, err := r.AdaptersOf(ctx, aws.ToString(base.Component.EndpointName), base.Ref.Name, catalog.Fresh)
	for _, ref := range adapters {
		live, _ := r.LastSeen(ref)
		if err := r.Delete(ctx, Deletion{Ref: ref, Created: live.Created}); err != nil {
			return err
		}
	}
	return apierr.IgnoreDenied(err)
}

// clearComponents keeps an endpoint's deletion from leaving components behind,
// which SageMaker may allow: they would keep their names and serve nothing.
func (r *Region) clearComponents(ctx context.Context, host *catalog.Live, force bool) error {
	config, err := r.Spec(ctx, catalog.ConfigRef(host.Config), catalog.Recent)
	if err == nil && !config.HostsComponents() {
		return nil
	}
	components, err := r.ComponentsOn(ctx, host.Ref.Name)
	if err != nil && !r.AWS.WarnIfDenied(ctx, err, "deleting an endpoint may leave its inference components behind") {
		return err
	}
	var blocking, models []catalog.Ref
	for _, c := range components {
		if models = catalog.Union(models, c.Deployed()); c.Status != catalog.Deleting {
			blocking = append(blocking, c.Ref)
		}
	}
	if len(blocking) > 0 && !force {
		return apierr.Problemf("Endpoint still has inference components", "%s was not deleted, because it hosts %s.\n\n"+
			"Those that Terraform manages are replaced along with it if their endpoint_name refers to this resource. "+
			"Delete the others first, or apply force_delete_components = true.", host.Ref, catalog.List(blocking))
	}
	if len(blocking) > 0 {
		notice.Warn(ctx, "Deleting inference components with their endpoint", "Because of force_delete_components, %s will be deleted with %s. "+
			"If another workspace manages them, only its next apply creates them again.", catalog.List(blocking), host.Ref)
	}
	// Adapters go before their bases, which name none.
	slices.SortFunc(components, func(a, b *catalog.Live) int { return strings.Compare(b.Component.Base(), a.Component.Base()) })
	for _, c := range components {
		if err := r.Delete(ctx, Deletion{Ref: c.Ref, Created: c.Created}); err != nil {
			return err
		}
	}
	_, err = r.Collect(ctx, custody.Leftovers{Objects: catalog.IDs(models...)})
	return err
}
