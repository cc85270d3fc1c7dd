package hosting

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Removal asks for an endpoint to be deleted.
type Removal struct {
	Target
	// WithComponents deletes its inference components too, instead of refusing.
	WithComponents bool
}

// Remove deletes an endpoint, waits until it is gone, and sweeps what it leaves.
// It can be repeated.
func (s *Service) Remove(ctx context.Context, r Removal, p *Progress) error {
	if s.adopted.take(endpointRef(r.Name)) {
		return nil
	}
	e, tags, err := s.lookupEndpoint(ctx, r.Name, orNow(p.Created))
	if err != nil {
		return err
	}
	trail := p.trail()
	if e != nil && r.isOurs(e, tags, p) && !isSuccessor(p.Created, e.CreationTime) {
		trail = union(trail, (&Progress{Pending: journalIn(tags)}).trail(), []Ref{ConfigRef(e.config()), ConfigRef(e.pendingConfig())})
		if err := s.deleteEndpoint(ctx, r, e); err != nil {
			if _, stopped := errors.AsType[*wait.StoppedError](err); stopped {
				return apierr.Problemf("Endpoint deletion is unfinished", "%w.\n\nThe endpoint stays in state. Run the same command again, "+
					"after raising timeouts.delete if it only needs longer.", err)
			}
			return err
		}
	}
	if r.Owned {
		children, err := s.childrenOf(ctx, r.Name)
		if err != nil {
			return err
		}
		trail = union(trail, children)
	}
	return s.sweep(ctx, trail, nil, r.owner())
}

// isSuccessor reports whether an object has taken the name of the one that state
// knows. Under create_before_destroy, that is the replacement.
func isSuccessor(known time.Time, created *time.Time) bool {
	return !known.IsZero() && created != nil && created.After(known)
}

func (s *Service) deleteEndpoint(ctx context.Context, r Removal, e *Endpoint) error {
	if e.EndpointStatus != types.EndpointStatusDeleting {
		if err := s.clearComponents(ctx, r, e); err != nil {
			return err
		}
		err := wait.Retry(ctx, 0, wait.On(apierr.Busy), func() error {
			e, err := wait.For(ctx, wait.Spec[*Endpoint]{
				What:  endpointRef(r.Name).String(),
				Done:  append(slices.Clone(restingStatuses), wait.Gone),
				Probe: func(ctx context.Context) (*Endpoint, wait.State, error) { return s.probeEndpoint(ctx, r.Name) },
			})
			if err != nil {
				return err
			}
			if _, err = s.aws.SageMaker().DeleteEndpoint(ctx, &sagemaker.DeleteEndpointInput{EndpointName: &r.Name}); e == nil && apierr.Is(err, apierr.Invalid) {
				return nil
			}
			return err
		})
		if apierr.IgnoreMissing(err, apierr.Endpoint) != nil {
			return err
		}
	}
	return s.awaitGone(ctx, r.Name)
}

// clearComponents keeps an endpoint's deletion from leaving components behind,
// which SageMaker may allow: they would keep their names and serve nothing.
func (s *Service) clearComponents(ctx context.Context, r Removal, e *Endpoint) error {
	if config, err := s.spec(ctx, ConfigRef(e.config()), recent); err == nil && !config.hostsComponents() {
		return nil
	}
	refs, err := s.listComponents(ctx, &r.Name)
	if s.aws.Forgo(ctx, err, "deleting an endpoint may leave its inference components behind") {
		return nil
	} else if err != nil {
		return err
	}
	var adapters, bases, blocking []Ref
	for _, ref := range refs {
		c, err := s.DescribeComponent(ctx, ref.Name)
		switch {
		case apierr.Missing(err, apierr.Component):
			continue
		case err != nil:
			return err
		case c.base() != "":
			adapters = append(adapters, ref)
		default:
			bases = append(bases, ref)
		}
		if c.InferenceComponentStatus != types.InferenceComponentStatusDeleting {
			blocking = append(blocking, ref)
		}
	}
	if len(blocking) > 0 && !r.WithComponents {
		return apierr.Problemf("Endpoint still has inference components", "%s was not deleted, because it hosts %s.\n\n"+
			"To have those that Terraform manages replaced along with it, name its arn in their lifecycle.replace_triggered_by. "+
			"Delete the others first, or apply force_delete_components = true.", endpointRef(r.Name), list(blocking))
	}
	if len(blocking) > 0 {
		notice.Warn(ctx, "Deleting inference components with their endpoint", "force_delete_components has %s deleted with %s. "+
			"If Terraform manages them, only the next apply creates them again.", list(blocking), endpointRef(r.Name))
	}
	for _, ref := range slices.Concat(adapters, bases) {
		if err := s.RemoveComponent(ctx, ref.Name, &ComponentProgress{}); err != nil {
			return err
		}
	}
	return nil
}
