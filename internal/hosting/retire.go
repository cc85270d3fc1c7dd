package hosting

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Discarded reports whether the tags are those of an object that no resource
// owns: it waits to be swept, and a create of the same name replaces it.
func Discarded(tags object.Tags) bool { return tags.Has(markRetired, markCopy, markStandIn) }

// Create makes a model or configuration, in place of a discarded one of the
// same name if need be. The Spec is not nil if the object exists, error or not.
func (s *Service) Create(ctx context.Context, spec *Spec, tags object.Tags) (*Spec, error) {
	ref := spec.Ref()
	defer s.lock(ref)()
	s.absent.store(ref, true)
	old, oldTags, err := s.lookup(ctx, ref, fresh)
	switch {
	case err != nil:
		return nil, err
	case old == nil:
		created, err := s.create(ctx, spec, tags, time.Time{})
		if !isTaken(err) {
			return created, err
		}
		// The read was stale.
		if old, oldTags, _ = s.lookup(ctx, ref, fresh); old == nil {
			return nil, err
		}
	}
	if spec.Config != nil && tags.Has(markCopy) && oldTags[markCopy] == tags[markCopy] && old.matches(spec) {
		return old, nil // an earlier attempt's, which serves in part if its rollback failed
	}
	if Discarded(oldTags) {
		return s.replace(ctx, old, oldTags, spec, tags)
	}
	if old.matches(spec) && maps.Equal(oldTags.Plain(), tags.Plain()) {
		if reverted, err := s.leftBehind(ctx, ref); err != nil {
			return nil, err
		} else if reverted {
			s.adopted.store(ref, true)
			return old, nil
		}
	}
	return nil, &object.ExistsError{Subject: ref.Kind, Name: ref.Name}
}

func isTaken(err error) bool {
	_, taken := errors.AsType[*object.ExistsError](err)
	return taken
}

// replace puts a new object under an old one's name. The old one may be serving,
// so it is put back if AWS refuses the new one.
func (s *Service) replace(ctx context.Context, old *Spec, oldTags object.Tags, spec *Spec, tags object.Tags) (*Spec, error) {
	if err := s.delete(ctx, old.Ref()); err != nil {
		return nil, err
	}
	created, err := s.create(ctx, spec, tags, old.Created)
	if created == nil && oldTags.Has(markRetired) {
		ctx, cancel := object.Detach(ctx)
		defer cancel()
		if _, err := s.create(ctx, old, oldTags, time.Time{}); err != nil {
			notice.Warn(ctx, "The old "+string(old.Ref().Kind)+" is gone",
				"%s made way for its replacement and could not be put back: %s", old.Ref(), apierr.Explain(err))
		}
	}
	return created, err
}

// leftBehind reports whether this provider tried, and failed, to move an endpoint
// away from an object. Under create_before_destroy, Terraform then still holds the
// object as deposed, and reverting the edit asks for it to be created again before
// that deposed object is destroyed. Every endpoint is asked, since a configuration
// that was replaced or deleted no longer leads to its models.
func (s *Service) leftBehind(ctx context.Context, ref Ref) (bool, error) {
	endpoints, err := s.listEndpoints(ctx)
	if err != nil && !s.aws.Forgo(ctx, err, unprotected) {
		return false, err
	}
	for _, endpoint := range endpoints {
		_, tags, err := s.lookupEndpoint(ctx, endpoint.Name, time.Now())
		if err != nil && !apierr.Is(err, apierr.Denied) {
			return false, err
		}
		if j := journalIn(tags); strings.Contains(tags[markLeaving], leavingMark([]Ref{ref})) || (j != nil && slices.Contains(j.From.Trail, ref)) {
			return true, nil
		}
	}
	return false, nil
}

// leavingMark is the value of markLeaving: a short hash of each object, as many as fit.
func leavingMark(refs []Ref) string {
	const digits = 8
	var hashes []string
	for _, ref := range refs[max(0, len(refs)-tagValueLength/(digits+1)):] {
		hashes = append(hashes, object.Hash(ref.folded())[:digits])
	}
	return strings.Join(hashes, " ")
}

// Retire deletes a model or configuration unless something live uses it. Then it
// is marked and left for whoever moves or deletes that user to sweep: Terraform
// may destroy it before the endpoint has moved, and a provider cannot reorder that.
func (s *Service) Retire(ctx context.Context, ref Ref, force bool) error {
	if s.adopted.take(ref) {
		return nil
	}
	deleted, err := s.retire(ctx, ref, force)
	if err != nil || deleted == nil {
		return err
	}
	return s.sweep(ctx, deleted.models(), nil, "")
}

func (s *Service) retire(ctx context.Context, ref Ref, force bool) (deleted *Spec, err error) {
	defer s.lock(ref)()
	var users []Ref
	if !force {
		if users, err = s.usersOf(ctx, ref); err != nil {
			return nil, err
		}
	}
	if len(users) > 0 {
		if users, err = s.markRetired(ctx, ref); err != nil {
			return nil, err
		}
	}
	if len(users) > 0 {
		notice.Warn(ctx, "Kept "+ref.String()+" while it is in use",
			"It is used by %s, so it is marked as retired. The provider deletes it when it has moved or deleted the last of its users; "+
				"if that one is managed elsewhere, delete it by hand afterwards. With force_delete = true it would be deleted at once.", list(users))
		return nil, nil
	}
	if ref.Kind == apierr.EndpointConfig {
		if deleted, err = s.spec(ctx, ref, recent); apierr.IgnoreMissing(err, ref.Kind) != nil {
			return nil, err
		}
	}
	return deleted, s.delete(ctx, ref)
}

// markRetired returns the users that remain once the mark is on: one that left
// just before will not have swept the object.
func (s *Service) markRetired(ctx context.Context, ref Ref) ([]Ref, error) {
	spec, tags, err := s.lookup(ctx, ref, recent)
	if err != nil || spec == nil {
		return nil, err
	}
	err = object.Retag(ctx, s.aws, spec.ARN, tags, tags.Marked(markRetired, "true"))
	if s.aws.Forgo(ctx, err, "objects that are still in use are deleted instead of retired") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return s.usersOf(ctx, ref)
}

// sweep deletes those of the candidates, and of the models that they name, which
// are discarded or belong to the named deployment, and which nothing live uses.
func (s *Service) sweep(ctx context.Context, candidates, keep []Ref, owner string) error {
	var models []Ref
	for _, ref := range candidates {
		if ref.Kind == apierr.Model {
			models = union(models, []Ref{ref})
		} else if !slices.Contains(keep, ref) {
			spec, err := s.sweepOne(ctx, ref, owner)
			if err != nil {
				return err
			}
			if spec != nil {
				models = union(models, spec.models())
			}
		}
	}
	for _, ref := range models {
		if !slices.Contains(keep, ref) {
			if _, err := s.sweepOne(ctx, ref, owner); err != nil {
				return err
			}
		}
	}
	return nil
}

func sweepable(tags object.Tags, owner string) bool {
	return Discarded(tags) || (owner != "" && tags[markOwner] == owner)
}

func (s *Service) sweepOne(ctx context.Context, ref Ref, owner string) (*Spec, error) {
	const loss = "retired models and configurations are left behind"
	defer s.lock(ref)()
	spec, tags, err := s.lookup(ctx, ref, recent)
	if s.aws.Forgo(ctx, err, loss) {
		return nil, nil
	}
	if err != nil || spec == nil || !sweepable(tags, owner) {
		return spec, err
	}
	users, err := s.usersOf(ctx, ref)
	switch {
	case err != nil:
	case len(users) == 0:
		err = s.delete(ctx, ref)
	case !Discarded(tags):
		notice.Warn(ctx, "Kept "+ref.String()+" while it is in use", "The deployment no longer needs it, but it is used by %s.", list(users))
	}
	if s.aws.Forgo(ctx, err, loss) {
		return spec, nil
	}
	return spec, err
}

// hasLeftovers reports whether any of the objects is still there to be swept.
func (s *Service) hasLeftovers(ctx context.Context, refs []Ref, owner string) (bool, error) {
	for _, ref := range refs {
		spec, tags, err := s.lookup(ctx, ref, thisRun)
		if err != nil {
			return false, s.forgoContent(ctx, err)
		}
		if spec != nil && sweepable(tags, owner) {
			return true, nil
		}
	}
	return false, nil
}
