package hosting

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// An edit of a model or configuration with a fixed name changes no value that its fleet refers to. The two may belong to
// different provider aliases and, if the name is typed out, Terraform may plan and apply them in any order. So each leaves a
// note for the other. Whichever comes second acts: a fleet rolls the edit out, and an object refuses to be edited unnoticed.

func incarnationOf(arn string, created time.Time) string {
	return strings.ToLower(arn) + " " + strconv.FormatInt(created.UnixMilli(), 10)
}

// These are the values of a rebuiltKey.
const rebuilt, stays = "yes", "no"

func rebuiltKey(arn string, created time.Time) string {
	return "rebuilt " + incarnationOf(arn, created)
}

func servedKey(arn string, created time.Time) string { return "served " + incarnationOf(arn, created) }

const referAdvice = "Write the name as a reference, such as model_name = sagemaker_model.example.name, or add depends_on to what " +
	"serves it. Then apply again."

// NoteRebuild is for the plan of a model or configuration that exists. It says whether this run is going to make that anew.
func NoteRebuild(p *tf.Plan, ref catalog.Ref) error {
	arn, created := p.Prior.Get("arn").Str(), PrivateOf(p.Private).Created
	if !p.Private.Rebuilding {
		p.Notes.Put(rebuiltKey(arn, created), stays)
		return nil
	}
	if p.Notes.Get(rebuiltKey(arn, created)) == stays { // that was an earlier run block of `terraform test`
		p.Notes.Put(servedKey(arn, created), "")
	}
	p.Notes.Put(rebuiltKey(arn, created), rebuilt)
	if fleet := p.Notes.Get(servedKey(arn, created)); fleet != "" {
		return tf.AttributeErrorf("name", "The edit would not reach what serves", "%s is edited, but Terraform does not know that %s depends "+
			"on it, so that would go on serving the old one. %s", ref, fleet, referAdvice)
	}
	return nil
}

// ExpectRebuilds is for the plan of a fleet that is to serve some objects.
func ExpectRebuilds(ctx context.Context, p *tf.Plan, fleet catalog.Ref, refs []catalog.Ref) {
	if !p.IsOnline() {
		return
	}
	objects := CatalogOf(p.Region)
	content, _ := objects.Upcoming(ctx, refs) // The forecast reports what cannot be read.
	for _, spec := range content.Specs() {
		if spec.ARN == "" { // this process has planned it
			continue
		}
		isRebuilt := func() bool { return p.Notes.Get(rebuiltKey(spec.ARN, spec.Created)) == rebuilt }
		if !isRebuilt() {
			p.Notes.Put(servedKey(spec.ARN, spec.Created), fleet.String())
		}
		if isRebuilt() { // also if that was noted just now
			objects.RecordPlanned(spec.Ref(), catalog.Planned{Creates: true})
		}
	}
}

// AwaitRebuilds is for the update of a fleet. It waits for the objects that this run is yet to make anew.
func AwaitRebuilds(ctx context.Context, op *tf.Operation, fleet catalog.Ref, refs []catalog.Ref) error {
	var pending catalog.Ref
	errPending, maxAge := errors.New("it is yet to be made"), catalog.ThisRun
	err := wait.Retry(ctx, wait.Visibility, func(err error) bool { return errors.Is(err, errPending) }, func() error {
		content, _ := CatalogOf(op.Region).Content(ctx, refs, maxAge) // The rollout reports what cannot be read.
		if maxAge = catalog.Fresh; len(content.Missing) > 0 && pending.Name != "" {
			return errPending
		}
		for _, spec := range content.Specs() {
			if pending = spec.Ref(); op.Notes.Get(rebuiltKey(spec.ARN, spec.Created)) == rebuilt {
				return errPending
			}
		}
		return nil
	})
	if err != nil {
		return apierr.Problemf("Rollout did not start", "%s is unchanged. It needs the edit of %s, which this apply has not made yet. "+
			"Nothing tells Terraform that the edit comes first. %s", fleet, pending, referAdvice)
	}
	return nil
}
