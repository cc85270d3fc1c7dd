package hosting

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// How old a remembered Spec may be. The objects are immutable, so only a
// replacement can outdate one.
const (
	thisRun = time.Duration(1<<63 - 1)
	recent  = time.Minute
	fresh   = time.Duration(0)
)

// Spec is one of the two immutable objects, a model or an endpoint
// configuration, in the form that creates it. Remembered Specs are shared:
// change only copies.
type Spec struct {
	Model  *sagemaker.CreateModelInput
	Config *sagemaker.CreateEndpointConfigInput

	ARN     string // these two are set once it exists
	Created time.Time

	readAt time.Time
}

// Ref names the object.
func (s *Spec) Ref() Ref {
	if s.Model != nil {
		return ModelRef(aws.ToString(s.Model.ModelName))
	}
	return ConfigRef(aws.ToString(s.Config.EndpointConfigName))
}

func (s *Spec) renamed(name string) *Spec {
	if s.Model != nil {
		in := *s.Model
		in.ModelName = &name
		return &Spec{Model: &in}
	}
	in := *s.Config
	in.EndpointConfigName = &name
	return &Spec{Config: &in}
}

// leaves is the object's content, without its name.
func (s *Spec) leaves() object.Leaves {
	leaves := object.LeavesOf(s.Config)
	if s.Model != nil {
		leaves = object.LeavesOf(s.Model)
	}
	delete(leaves, ".ModelName")
	delete(leaves, ".EndpointConfigName")
	if leaves[".EnableNetworkIsolation"] == "false" {
		delete(leaves, ".EnableNetworkIsolation")
	}
	return leaves
}

// variants returns a configuration's production and shadow variants.
func (s *Spec) variants() []types.ProductionVariant {
	if s.Config == nil {
		return nil
	}
	return slices.Concat(s.Config.ProductionVariants, s.Config.ShadowProductionVariants)
}

// editVariants returns a copy of a configuration with each variant edited.
func (s *Spec) editVariants(edit func(*types.ProductionVariant)) *Spec {
	in := *s.Config
	for _, variants := range []*[]types.ProductionVariant{&in.ProductionVariants, &in.ShadowProductionVariants} {
		*variants = slices.Clone(*variants)
		for i := range *variants {
			v := &(*variants)[i]
			v.InstancePools = slices.Clone(v.InstancePools)
			if v.ServerlessConfig != nil {
				v.ServerlessConfig = new(*v.ServerlessConfig)
			}
			edit(v)
		}
	}
	return &Spec{Config: &in}
}

// models returns the models that a configuration names.
func (s *Spec) models() []Ref {
	var refs []Ref
	for _, v := range s.variants() {
		refs = appendNamed(refs, v.ModelName)
		for _, pool := range v.InstancePools {
			refs = appendNamed(refs, pool.ModelNameOverride)
		}
	}
	return refs
}

func appendNamed(refs []Ref, model *string) []Ref {
	if aws.ToString(model) == "" {
		return refs
	}
	return union(refs, []Ref{ModelRef(*model)})
}

func union(lists ...[]Ref) []Ref {
	var all []Ref
	for _, ref := range slices.Concat(lists...) {
		if ref.Name != "" && !slices.Contains(all, ref) {
			all = append(all, ref)
		}
	}
	return all
}

// hostsComponents reports whether a configuration has a variant without a model.
func (s *Spec) hostsComponents() bool {
	return slices.ContainsFunc(s.variants(), func(v types.ProductionVariant) bool { return v.ModelName == nil })
}

// Spec reads a model or an endpoint configuration, at most once per run.
func (s *Service) Spec(ctx context.Context, ref Ref) (*Spec, error) { return s.spec(ctx, ref, thisRun) }

// Refresh reads a model or configuration that was created at the given time, and
// its tags. The Spec is nil if it is gone.
func (s *Service) Refresh(ctx context.Context, ref Ref, created time.Time) (*Spec, object.Tags, error) {
	s.absent.store(ref, true) // Find knows better when to doubt it
	spec, err := object.Find(ctx, ref.Kind, orNow(created), func() (*Spec, error) { return s.Spec(ctx, ref) })
	if err != nil || spec == nil {
		return nil, nil, err
	}
	return s.lookup(ctx, ref, thisRun)
}

// orNow takes an object for new if its create was stopped before any read showed it.
func orNow(created time.Time) time.Time { return cmp.Or(created, time.Now()) }

func (s *Service) spec(ctx context.Context, ref Ref, maxAge time.Duration) (*Spec, error) {
	if known, ok := s.specs.load(ref); ok && time.Since(known.readAt) < maxAge {
		return known, nil
	}
	// A new object can be invisible to a read. Believing that would leave it
	// unswept, or its models unprotected, so an unexpected absence is confirmed.
	_, expected := s.absent.load(ref)
	var spec *Spec
	err := wait.Retry(ctx, wait.SecondLook, func(err error) bool { return !expected && apierr.Missing(err, ref.Kind) }, func() (err error) {
		spec, err = s.describe(ctx, ref)
		return err
	})
	if apierr.Missing(err, ref.Kind) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		s.specs.take(ref)
		s.absent.store(ref, true)
	}
	if err != nil {
		return nil, err
	}
	s.absent.take(ref)
	spec.readAt = time.Now()
	s.specs.store(ref, spec)
	if spec.Config != nil {
		s.usage.record(ref, spec.models(), spec.Created)
	}
	return spec, nil
}

func (s *Service) describe(ctx context.Context, ref Ref) (*Spec, error) {
	if ref.Kind == apierr.Model {
		out, err := s.aws.SageMaker().DescribeModel(ctx, &sagemaker.DescribeModelInput{ModelName: &ref.Name})
		if err != nil {
			return nil, err
		}
		return &Spec{Model: object.Convert[sagemaker.CreateModelInput](out), ARN: aws.ToString(out.ModelArn), Created: aws.ToTime(out.CreationTime)}, nil
	}
	out, err := s.aws.SageMaker().DescribeEndpointConfig(ctx, &sagemaker.DescribeEndpointConfigInput{EndpointConfigName: &ref.Name})
	if err != nil {
		return nil, err
	}
	return &Spec{Config: object.Convert[sagemaker.CreateEndpointConfigInput](out), ARN: aws.ToString(out.EndpointConfigArn), Created: aws.ToTime(out.CreationTime)}, nil
}

// lookup reads an object and its tags. The Spec is nil if there is no such object.
func (s *Service) lookup(ctx context.Context, ref Ref, maxAge time.Duration) (*Spec, object.Tags, error) {
	spec, err := s.spec(ctx, ref, maxAge)
	if err != nil {
		return nil, nil, apierr.IgnoreMissing(err, ref.Kind)
	}
	tags, err := object.ListTags(ctx, s.aws, spec.ARN)
	if apierr.Is(err, apierr.Invalid, apierr.NotFound) {
		// ListTags has no error of its own for an object that is gone.
		if _, again := s.spec(ctx, ref, fresh); apierr.Missing(again, ref.Kind) {
			return nil, nil, nil
		}
	}
	return spec, tags, err
}

// create makes an object whose name is free, and waits until reads show it and
// not a predecessor created at the given time. If only that wait fails, the
// Spec comes back along with the error, since the object exists.
func (s *Service) create(ctx context.Context, spec *Spec, tags object.Tags, predecessor time.Time) (*Spec, error) {
	ref := spec.Ref()
	err := object.Create(ctx, object.Creation{
		Subject: ref.Kind, Name: ref.Name, Needs: apierr.Model,
		Call: func(ctx context.Context) (err error) {
			if spec.Model != nil {
				in := *spec.Model
				in.Tags = tags.SDK()
				_, err = s.aws.SageMaker().CreateModel(ctx, &in)
				return err
			}
			in := *spec.Config
			in.Tags = tags.SDK()
			_, err = s.aws.SageMaker().CreateEndpointConfig(ctx, &in)
			return err
		},
		Matches: func(ctx context.Context) (bool, error) {
			got, err := s.spec(ctx, ref, fresh)
			if err != nil {
				return false, err
			}
			gotTags, err := object.ListTags(ctx, s.aws, got.ARN)
			return err == nil && got.matches(spec) && maps.Equal(gotTags.Plain(), tags.Plain()), err
		},
	})
	s.absent.take(ref)
	if err != nil {
		return nil, err
	}
	const visible = "visible"
	start := time.Now()
	got, err := wait.For(ctx, wait.Spec[*Spec]{
		What: ref.String(), Done: []string{visible},
		Probe: func(ctx context.Context) (*Spec, wait.State, error) {
			got, err := s.spec(ctx, ref, fresh)
			if err != nil || (got.Created.Equal(predecessor) && !got.matches(spec) && time.Since(start) < wait.Visibility) {
				return nil, wait.State{Status: wait.Gone}, apierr.IgnoreMissing(err, ref.Kind)
			}
			return got, wait.State{Status: visible}, nil
		},
	})
	if err != nil {
		return spec, err
	}
	return got, nil
}

func (s *Spec) matches(sent *Spec) bool { return s.leaves().Covers(sent.leaves()) }

func (s *Service) delete(ctx context.Context, ref Ref) (err error) {
	if ref.Kind == apierr.Model {
		_, err = s.aws.SageMaker().DeleteModel(ctx, &sagemaker.DeleteModelInput{ModelName: &ref.Name})
	} else {
		_, err = s.aws.SageMaker().DeleteEndpointConfig(ctx, &sagemaker.DeleteEndpointConfigInput{EndpointConfigName: &ref.Name})
	}
	s.specs.take(ref)
	s.absent.store(ref, true)
	return apierr.IgnoreMissing(err, ref.Kind)
}
