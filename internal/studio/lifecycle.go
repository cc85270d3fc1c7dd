// Package studio holds the rules for Studio domains and user profiles, on the
// AWS SDK's types: create once, update and wait, and delete without losing data.
// It knows nothing of Terraform.
package studio

import (
	"context"
	"errors"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// The statuses that callers act on. Domains, profiles, spaces and apps share them.
const (
	InService    = "InService"
	Failed       = "Failed"
	UpdateFailed = "Update_Failed"
	DeleteFailed = "Delete_Failed"

	deleting = "Deleting"
	deleted  = "Deleted"
	// unmoved stands for a read that may be older than the call before it.
	unmoved = "not yet changed"
)

var atRest = []string{InService, Failed, UpdateFailed, DeleteFailed}

// Service works on one region.
type Service struct{ aws *awsclient.Clients }

// New returns the Service of the clients' region.
func New(clients *awsclient.Clients) Service { return Service{aws: clients} }

// condition is where an object stands.
type condition struct {
	wait.State
	modified time.Time
}

// lifecycle is what domains and profiles have in common. T is Describe's answer.
type lifecycle[T any] struct {
	scope
	subject     apierr.Subject
	describe    func(context.Context) (*T, error)
	condition   func(*T) condition
	isSuccessor func(*T) bool
}

// await waits for a status. Given the object as it was before a call, it does
// not believe a read that shows no trace of that call.
func (l lifecycle[T]) await(ctx context.Context, before *T, done []string, failed ...string) (*T, error) {
	start := time.Now()
	return wait.For(ctx, wait.Spec[*T]{What: l.String(), Done: done, Failed: failed, Probe: func(ctx context.Context) (*T, wait.State, error) {
		seen, err := l.describe(ctx)
		if err != nil || l.isSuccessor(seen) {
			return nil, wait.State{Status: wait.Gone}, apierr.IgnoreMissing(err, l.subject)
		}
		now := l.condition(seen)
		if before != nil && time.Since(start) < wait.Visibility {
			if was := l.condition(before); now.State == was.State && now.modified.Equal(was.modified) {
				return seen, wait.State{Status: unmoved}, nil
			}
		}
		return seen, now.State, nil
	}})
}

// rest waits out any change under way, and returns nil if the object is gone.
func (l lifecycle[T]) rest(ctx context.Context) (*T, error) {
	return l.await(ctx, nil, append([]string{wait.Gone}, atRest...))
}

// find returns nil for an object that is gone. It waits out a deletion, which may yet fail.
func (l lifecycle[T]) find(ctx context.Context, created time.Time) (*T, error) {
	found, err := object.Find(ctx, l.subject, created, func() (*T, error) { return l.describe(ctx) })
	switch {
	case found == nil:
		return nil, err
	case l.isSuccessor(found):
		notice.Warn(ctx, "Replaced by someone else", "%s is not the one that Terraform created, so it is left alone. To manage it, import it.", l)
		return nil, nil
	case l.condition(found).Status == deleting:
		return l.rest(ctx)
	}
	return found, nil
}

func (l lifecycle[T]) awaitCreation(ctx context.Context) (*T, error) {
	seen, err := l.await(ctx, nil, []string{InService}, Failed, UpdateFailed, DeleteFailed, deleting)
	if _, stopped := errors.AsType[*wait.StoppedError](err); stopped {
		return seen, apierr.Problemf("Creation has not finished", "%w.\n\nIt is in state, marked as tainted, so the next apply replaces it. "+
			"To keep it instead, run terraform untaint on it. To wait longer, raise timeouts.create.", err)
	}
	if _, failed := errors.AsType[*wait.FailedError](err); failed {
		return seen, apierr.Problemf("Creation failed",
			"%w\n\nIt is in state, marked as tainted. Remove the cause, and the next apply replaces it.", err)
	}
	return seen, err
}

// restForUpdate returns the object once it can take an update.
func (l lifecycle[T]) restForUpdate(ctx context.Context) (*T, error) {
	return l.await(ctx, nil, atRest, deleting)
}

// update makes one update call on an object at rest, and waits for its outcome.
func (l lifecycle[T]) update(ctx context.Context, before *T, call func(context.Context) error) (*T, error) {
	watched, inDoubt := awsclient.WatchDoubt(ctx)
	err := wait.Retry(ctx, wait.Propagation, wait.On(apierr.Propagation, apierr.Busy), func() error { return call(watched) })
	if inDoubt() && apierr.Is(err, apierr.InUse) {
		err = nil // it is busy with an attempt whose reply was lost
	}
	if apierr.Is(err, apierr.AppsRunning) {
		return before, l.explainRunningApps(ctx, err)
	}
	if err != nil {
		return before, err
	}
	seen, err := l.await(ctx, before, []string{InService}, Failed, UpdateFailed, DeleteFailed, deleting)
	if _, failed := errors.AsType[*wait.FailedError](err); failed {
		return seen, apierr.Problemf("Update failed", "%w\n\nNothing was deleted. Correct or revert the edit, and apply again.", err)
	}
	return seen, err
}

// remove deletes an object at rest, and waits until it is gone.
func (l lifecycle[T]) remove(ctx context.Context, before *T, stopApps bool, call func() error) error {
	if stopApps {
		if err := l.vacate(ctx, true); err != nil {
			return err
		}
	}
	err := call()
	if apierr.Is(err, apierr.InUse, apierr.AppsRunning, apierr.Busy) {
		if err := l.vacate(ctx, stopApps); err != nil {
			return err
		}
		before, err = l.rest(ctx)
		if err != nil || before == nil {
			return err
		}
		err = call()
	}
	if err != nil {
		return apierr.IgnoreMissing(err, l.subject)
	}
	_, err = l.await(ctx, before, []string{wait.Gone}, DeleteFailed)
	return err
}
