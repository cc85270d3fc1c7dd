package catalog

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// How old a remembered Spec may be. The objects are immutable, so only a
// replacement can outdate one.
const (
	ThisRun = time.Duration(1<<63 - 1)
	Recent  = time.Minute
	Fresh   = time.Duration(0)
)

// Spec reads a model or an endpoint configuration, unless it was read within maxAge.
func (c *Catalog) Spec(ctx context.Context, ref Ref, maxAge time.Duration) (*Spec, error) {
	if known, ok := c.specs.Load(ref); ok && time.Since(known.readAt) < maxAge {
		c.absent.Delete(ref)
		return known, nil
	}
	// A new object can be invisible to a read. Believing that would leave it
	// unswept, or its models unprotected, so an unexpected absence is confirmed.
	expected := c.absent.Get(ref) && (!c.created.Get(ref) || c.gone.Get(ref))
	var spec *Spec
	err := wait.Retry(ctx, wait.SecondLook, func(err error) bool { return !expected && apierr.Missing(err, ref.Kind) }, func() (err error) {
		spec, err = c.describe(ctx, ref)
		return err
	})
	if apierr.Missing(err, ref.Kind) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		c.NoteDeleted(ref)
	}
	if err != nil {
		return nil, err
	}
	spec.readAt = time.Now()
	c.absent.Delete(ref)
	c.specs.Store(ref, spec)
	c.LearnSecretsOf(spec)
	return spec, nil
}

// NoteCreated says that this run has created an object, which a read may not show at once.
func (c *Catalog) NoteCreated(ref Ref) {
	c.absent.Delete(ref)
	c.gone.Delete(ref)
	c.created.Store(ref, true)
}

// NoteDeleted says that an object is gone.
func (c *Catalog) NoteDeleted(ref Ref) {
	c.specs.Delete(ref)
	c.gone.Store(ref, true)
	c.MayBeAbsent(ref)
}

// MayBeAbsent says that it is no surprise if the next read does not find an object, unless this run has made it.
func (c *Catalog) MayBeAbsent(ref Ref) { c.absent.Store(ref, true) }

// ExpectPresent has the next read of an object confirm that it is absent.
func (c *Catalog) ExpectPresent(ref Ref) { c.absent.Delete(ref) }

// LearnSecretsOf notes those in the environments of a model's containers.
func (c *Catalog) LearnSecretsOf(spec *Spec) {
	for _, container := range spec.containers() {
		c.Secrets.Learn(container.Environment)
	}
}

func (c *Catalog) describe(ctx context.Context, ref Ref) (*Spec, error) {
	if ref.Kind == apierr.Model {
		out, err := c.AWS.SageMaker().DescribeModel(ctx, &sagemaker.DescribeModelInput{ModelName: &ref.Name})
		if err != nil {
			return nil, err
		}
		model := object.Convert[sagemaker.CreateModelInput](out)
		return &Spec{Model: model, ARN: aws.ToString(out.ModelArn), Created: aws.ToTime(out.CreationTime)}, nil
	}
	out, err := c.AWS.SageMaker().DescribeEndpointConfig(ctx, &sagemaker.DescribeEndpointConfigInput{EndpointConfigName: &ref.Name})
	if err != nil {
		return nil, err
	}
	config := object.Convert[sagemaker.CreateEndpointConfigInput](out)
	return &Spec{Config: config, ARN: aws.ToString(out.EndpointConfigArn), Created: aws.ToTime(out.CreationTime)}, nil
}

// Lookup reads an object with its tags. The Spec is nil if there is no such object.
func (c *Catalog) Lookup(ctx context.Context, ref Ref, maxAge time.Duration) (*Spec, error) {
	shared, err := c.Spec(ctx, ref, maxAge)
	if err != nil {
		return nil, apierr.IgnoreMissing(err, ref.Kind)
	}
	spec := *shared
	spec.Tags, err = object.ListTags(ctx, c.AWS, spec.ARN)
	if apierr.Is(err, apierr.Invalid, apierr.NotFound) {
		// ListTags has no error of its own for an object that is gone, and Describe may go on showing one for a while.
		if _, again := c.Spec(ctx, ref, Fresh); apierr.Missing(again, ref.Kind) || c.gone.Get(ref) {
			c.NoteDeleted(ref)
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return &spec, nil
}

// Peek is Spec for an object that may well not exist. The Spec is nil then.
func (c *Catalog) Peek(ctx context.Context, ref Ref, maxAge time.Duration) (*Spec, error) {
	c.MayBeAbsent(ref)
	spec, err := c.Spec(ctx, ref, maxAge)
	return spec, apierr.IgnoreMissing(err, ref.Kind)
}

// Refresh is Lookup for an object that state knows by an ARN and a time of creation. That is zero if no read has shown it yet.
func (c *Catalog) Refresh(ctx context.Context, ref Ref, arn string, created time.Time) (spec *Spec, err error) {
	c.MayBeAbsent(ref) // Find knows better when to doubt it
	tags := c.tagsBeside(ctx, arn, func() bool {
		spec, err = object.Find(ctx, ref.Kind, cmp.Or(created, time.Now()), func() (*Spec, error) { return c.Spec(ctx, ref, ThisRun) })
		return spec != nil && spec.Created.Equal(created)
	})
	switch {
	case spec == nil:
		return nil, err
	case tags == nil:
		return c.Lookup(ctx, ref, ThisRun)
	}
	tagged := *spec
	tagged.Tags = tags
	return &tagged, nil
}
