package catalog

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Create makes a model or configuration, in place of a discarded one of the
// same name if need be. The Spec is not nil if the object exists, error or not.
func (c *Catalog) Create(ctx context.Context, spec *Spec, tags object.Tags) (*Spec, error) {
	return c.Ensure(ctx, spec, tags, func(old *Spec) (replace bool, err error) {
		if c.isDiscarded(old) {
			return true, c.checkNotTheirs(ctx, old)
		}
		same := old.matches(spec.Sendable()) && old.Tags.Are(tags)
		isLeaving := c.isLeaving
		if !same { // it is then made again, which takes this workspace's own word
			isLeaving = c.isMarkedLeaving
		}
		// If this workspace failed to move a fleet away from the object, create_before_destroy
		// leaves it deposed, and reverting the edit asks for it to be created again.
		reverted, err := c.isNamedInMarks(ctx, old, isLeaving)
		if err == nil && !reverted {
			err = &object.ExistsError{Subject: old.Ref().Kind, Name: old.Ref().Name}
		}
		return !same, err
	})
}

// CreateUnique is Create for a generated name, which nothing else can have.
func (c *Catalog) CreateUnique(ctx context.Context, spec *Spec, tags object.Tags) (*Spec, error) {
	return c.create(ctx, spec, tags, time.Time{})
}

// CreateCopy makes a copy that stands for a source. Without leave to tag it, only this run knows it for one.
func (c *Catalog) CreateCopy(ctx context.Context, spec *Spec, tags object.Tags, source, revision string) error {
	mark := source + " " + revision
	// An earlier attempt's copy serves in part if its rollback has failed.
	onClash := func(old *Spec) (replace bool, err error) {
		if spec.Config != nil && old.Tags[MarkCopy] == mark && old.matches(spec.Sendable()) {
			return false, nil
		}
		if c.isDiscarded(old) {
			return true, nil
		}
		if len(old.Tags) == 0 && old.matches(spec.Sendable()) { // that attempt had no leave to tag it
			c.Discard(old.Ref())
			return false, nil
		}
		return false, &object.ExistsError{Subject: old.Ref().Kind, Name: old.Ref().Name}
	}
	_, err := c.Ensure(ctx, spec, tags.Marked(MarkCopy, mark), onClash)
	if c.forgoTags(ctx, err) {
		c.Discard(spec.Ref())
		_, err = c.Ensure(ctx, spec, nil, onClash)
		c.Discard(spec.Ref())
	}
	return err
}

func (c *Catalog) forgoTags(ctx context.Context, err error) bool {
	return apierr.Classify(err).Action == "sagemaker:AddTags" && c.AWS.WarnIfDenied(ctx, err, unmarked)
}

// Ensure creates an object. If its name is taken, onClash says whether the object there is replaced or taken as it is.
func (c *Catalog) Ensure(
	ctx context.Context, spec *Spec, tags object.Tags, onClash func(old *Spec) (replace bool, err error),
) (*Spec, error) {
	ref := spec.Ref()
	defer c.lock(ref)()
	c.MayBeAbsent(ref)
	old, err := c.Lookup(ctx, ref, Fresh)
	if err != nil {
		return nil, err
	}
	if old == nil {
		created, err := c.create(ctx, spec, tags, time.Time{})
		if !object.IsTaken(err) {
			return created, err
		}
		old, _ = c.Lookup(ctx, ref, Fresh) // the first read was stale
		if old == nil {
			return nil, err
		}
	}
	replace, err := onClash(old)
	if err != nil {
		return nil, err
	}
	if !replace {
		return old, nil
	}
	mayServe := old.Tags.Has(markRetired, MarkCopy, MarkChild) || c.discarded.has(ref)
	return c.replace(ctx, old, spec, tags, mayServe)
}

// replace puts a new object under an old one's name. If the old one may be serving, it is put back should AWS refuse the new one.
func (c *Catalog) replace(ctx context.Context, old, spec *Spec, tags object.Tags, serves bool) (*Spec, error) {
	ref := old.Ref()
	put := func(ctx context.Context, spec *Spec, tags object.Tags, predecessor time.Time) (*Spec, error) {
		if !serves || tags.Has(MarkChild) { // a child has room for one mark, and is nobody's without it
			return c.create(ctx, spec, tags, predecessor)
		}
		lineage := old.namedSince().UTC().Format(time.RFC3339) + " " + c.Workspace
		created, err := c.create(ctx, spec, tags.MarkedIfRoom(markReplaces, lineage), predecessor)
		if created == nil && c.forgoTags(ctx, err) {
			return c.create(ctx, spec, tags.Plain(), predecessor)
		}
		return created, err
	}
	err := c.delete(ctx, ref)
	if err != nil && !serves {
		return nil, err
	}
	var created *Spec
	if err == nil {
		created, err = put(ctx, spec, tags, old.Created)
	}
	if created == nil && serves { // even a delete that has failed may have taken effect
		ctx, cancel := object.Detach(ctx)
		defer cancel()
		if _, err := put(ctx, old, old.Tags, time.Time{}); err != nil && !object.IsTaken(err) {
			notice.Warn(ctx, "The old "+string(ref.Kind)+" is gone",
				"%s made way for its replacement and could not be put back: %s", ref, apierr.Explain(err))
		}
	}
	return created, err
}

// create makes an object whose name is free, and waits until reads show it and
// not a predecessor created at the given time. If only that wait fails, the
// Spec comes back along with the error, since the object exists.
func (c *Catalog) create(ctx context.Context, spec *Spec, tags object.Tags, predecessor time.Time) (*Spec, error) {
	ref := spec.Ref()
	spec = spec.Sendable()
	c.learn(spec)
	err := object.Create(ctx, object.Creation{
		Subject: ref.Kind, Name: ref.Name, Needs: apierr.Model,
		Call: func(ctx context.Context) (err error) {
			if spec.Model != nil {
				in := *spec.Model
				in.Tags = tags.SDK()
				_, err = c.AWS.SageMaker().CreateModel(ctx, &in)
				return c.Secrets.HideIn(err)
			}
			in := *spec.Config
			in.Tags = tags.SDK()
			_, err = c.AWS.SageMaker().CreateEndpointConfig(ctx, &in)
			return err
		},
		Matches: func(ctx context.Context) (bool, error) {
			got, err := c.Spec(ctx, ref, Fresh)
			if err != nil {
				return false, err
			}
			gotTags, err := object.ListTags(ctx, c.AWS, got.ARN)
			return err == nil && got.matches(spec) && gotTags.Are(tags), err
		},
	})
	c.absent.delete(ref)
	if err != nil {
		return nil, err
	}
	c.made.store(ref, true)
	c.discarded.delete(ref)
	return c.awaitVisible(ctx, spec, predecessor)
}

func (c *Catalog) awaitVisible(ctx context.Context, sent *Spec, predecessor time.Time) (*Spec, error) {
	const visible = "visible"
	ref, start := sent.Ref(), time.Now()
	got, err := wait.For(ctx, wait.Spec[*Spec]{
		What: ref.String(), Done: []string{visible},
		Probe: func(ctx context.Context) (*Spec, wait.State, error) {
			got, err := c.Spec(ctx, ref, Fresh)
			if err != nil {
				return nil, wait.State{Status: wait.Gone}, apierr.IgnoreMissing(err, ref.Kind)
			}
			// The two can have been created within one tick of AWS's clock.
			patience := wait.Visibility
			if got.matches(sent) && time.Since(predecessor) < time.Second {
				patience = wait.SecondLook
			}
			if got.Created.Equal(predecessor) && time.Since(start) < patience {
				return nil, wait.State{Status: "not yet replaced"}, nil
			}
			return got, wait.State{Status: visible}, nil
		},
	})
	if err != nil {
		return sent, err
	}
	return got, nil
}

func (c *Catalog) delete(ctx context.Context, ref Ref) (err error) {
	if ref.Kind == apierr.Model {
		_, err = c.AWS.SageMaker().DeleteModel(ctx, &sagemaker.DeleteModelInput{ModelName: &ref.Name})
	} else {
		_, err = c.AWS.SageMaker().DeleteEndpointConfig(ctx, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: &ref.Name})
	}
	c.forget(ref)
	return apierr.IgnoreMissing(err, ref.Kind)
}
