// Package sweep finds and deletes what the acceptance tests and the probe have made in an account.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Prefix starts the name of all that they create.
const Prefix = "tf-acc-sagemaker-"

const endpointKind = "endpoint"

// Object is something that is left.
type Object struct {
	Kind, Name string
	delete     func(context.Context) error
	// host is a component's endpoint.
	host string
}

func (o Object) String() string { return o.Kind + " " + o.Name }

// finder lists the objects whose names start with prefix.
type finder struct {
	sageMaker  *sagemaker.Client
	cloudWatch *cloudwatch.Client
	prefix     string
}

// has is needed because SageMaker filters only by "contains".
func (f finder) has(name *string) bool { return strings.HasPrefix(aws.ToString(name), f.prefix) }

// Find lists the objects whose names start with a prefix, users before what they use.
// Autoscaling is not among them: it goes with its endpoint or component.
func Find(ctx context.Context, config aws.Config, prefix string) ([]Object, error) {
	f := finder{sagemaker.NewFromConfig(config), cloudwatch.NewFromConfig(config), prefix}
	var all []Object
	var errs []error
	for _, list := range []func(context.Context) ([]Object, error){f.components, f.endpoints, f.configs, f.models, f.alarms, f.studio} {
		found, err := list(ctx)
		all, errs = append(all, found...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

// All deletes until nothing is left. What it cannot delete does not keep it from the rest,
// except that an endpoint waits for its own components, which it might leave orphaned.
func All(ctx context.Context, config aws.Config, prefix string) error {
	errRemain := errors.New("objects remain")
	refused := map[string]error{}
	err := wait.Retry(ctx, 0, func(err error) bool { return errors.Is(err, errRemain) }, func() error {
		found, err := Find(ctx, config, prefix)
		found = slices.DeleteFunc(found, func(o Object) bool { return refused[o.String()] != nil })
		for _, o := range found {
			if o.Kind == endpointKind && slices.ContainsFunc(found, func(c Object) bool { return c.host == o.Name }) {
				continue
			}
			if err := o.delete(ctx); apierr.Is(err, apierr.Denied, apierr.Expired) {
				refused[o.String()] = fmt.Errorf("%s: %w", o, err)
			}
		}
		if len(found) > 0 {
			return fmt.Errorf("%w: %v", errRemain, found)
		}
		return err
	})
	for _, refusal := range refused {
		err = errors.Join(err, refusal)
	}
	return err
}

type pager[Page, Option any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...Option) (*Page, error)
}

func eachPage[Page, Option any](ctx context.Context, pages pager[Page, Option], visit func(*Page)) error {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}

// deletedBy returns an Object that one call deletes.
func deletedBy[In, Out, Option any](kind string, name *string, call func(context.Context, *In, ...Option) (*Out, error), in *In) Object {
	return Object{Kind: kind, Name: aws.ToString(name), delete: func(ctx context.Context) error {
		_, err := call(ctx, in)
		return err
	}}
}
