package custody

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// backUp copies an object that is about to be replaced, so that the fleets which run it have something to go back to.
func (g *Gate) backUp(ctx context.Context, o *Order, old *catalog.Spec, need Need) error {
	g.AWS.WarnIfDenied(ctx, need.Denied, needUnknown)
	ref := BackupOf(old.ID())
	if covered, err := g.hasBackups(ctx, o, old, need); covered || err != nil {
		return err
	}
	o.Backups = catalog.Union(o.Backups, []catalog.Ref{ref})
	backup := Order{Spec: old.Renamed(ref.Name), Tags: old.Tags.Plain(), IsSame: func(*catalog.Spec) bool { return true },
		Mark: backupMark(old.ID())}
	_, isMade, err := g.Put(ctx, &backup)
	if isMade && err != nil { // the original stays, and if the edit is reverted, no apply comes back for its backup
		last, cancel := object.Detach(ctx)
		defer cancel()
		return errors.Join(err, g.delete(last, ref))
	}
	if !isRefusal(err) {
		return err
	}
	if name, status, _ := g.Unapproved(ctx, old); name != "" {
		return apierr.Problemf("No way back to the old model", "%s was left as it is: %s. Its package, %s, is %s, so AWS would never "+
			"make that model again. Give the new one another name, or use name_prefix, and the old one is kept until the rollout is over.",
			old.Ref(), need, name, status)
	}
	// The old one could not be put back either. So ask first: AWS finds a name taken only once it would allow the call.
	if refusal := g.send(ctx, o.Spec, o.Tags); !apierr.Is(refusal, apierr.AlreadyExists) {
		return cmp.Or(refusal, err)
	}
	if _, _, err = g.Put(ctx, &backup); !isRefusal(err) { // the first refusal may have been a passing one
		return err
	}
	if o.Mark.Role == Managed { // a child is made again only once a copy serves in its place
		notice.Warn(ctx, "No way back to the old "+string(ref.Kind), "%s could not be copied before it was replaced, so the provider "+
			"cannot go back to it if the new one fails a check while it serves. With name_prefix in place of name, no copy is needed."+
			"\n\nReason: %s", old.Ref(), apierr.Explain(err))
	}
	return nil
}

func backupMark(of catalog.ID) Mark { return Mark{Role: Scratch, CopyOf: of.Name, Since: of.Created} }

// knowBackup says what a backup stands for, should it have no mark: it is needed for as long as a fleet runs that.
func (g *Gate) knowBackup(backup catalog.Ref, of catalog.ID) catalog.Ref {
	g.Know(catalog.ID{Ref: backup}, backupMark(of))
	return backup
}

func isRefusal(err error) bool {
	return apierr.Is(err, apierr.Invalid, apierr.Denied, apierr.NotFound, apierr.Propagation, apierr.Quota)
}

// hasBackups reports whether all who need a name started before an earlier backup was made, and so never ran what has it now.
func (g *Gate) hasBackups(ctx context.Context, o *Order, old *catalog.Spec, need Need) (bool, error) {
	if g.MarkOf(old).Since == 0 && len(o.Backups) == 0 { // nothing has been replaced under this name
		return false, nil
	}
	backups, err := g.findBackups(ctx, old.Ref(), o.Backups)
	if apierr.IgnoreDenied(err) != nil {
		return false, err
	}
	var newest time.Time
	o.Backups = nil
	for _, backup := range backups {
		o.Backups, newest = append(o.Backups, backup.Ref()), latest(newest, backup.Created)
	}
	return !g.mayRun(need, old, newest), nil
}

// mayRun reports whether any of those who need a name has started since a time, or holds the very object that has it now.
func (g *Gate) mayRun(need Need, spec *catalog.Spec, since time.Time) bool {
	return need.Denied != nil || slices.ContainsFunc(slices.Concat(need.Users, need.Rollouts), func(fleet catalog.Ref) bool {
		u := g.uses.Get(fleet.Folded())
		return u.started.IsZero() || u.started.After(since) || slices.Contains(u.holds, spec.ID())
	})
}

// dropSpareBackup is for an object that needs none, although an attempt to replace it may have backed it up. What it cannot delete
// stays in the order.
func (g *Gate) dropSpareBackup(ctx context.Context, o *Order, stays *catalog.Spec) {
	spare := []catalog.Ref{BackupOf(stays.ID())}
	if kept, err := g.Collect(ctx, Leftovers{Backups: spare, Quiet: true}); err != nil || len(kept) > 0 {
		o.Backups = catalog.Union(o.Backups, spare)
	}
}

// withBackupsOf adds to some backups all that were made under a name, if the role may look for them.
func (g *Gate) withBackupsOf(ctx context.Context, of catalog.Ref, known []catalog.Ref) ([]catalog.Ref, error) {
	backups, err := g.findBackups(ctx, of, nil)
	for _, backup := range backups {
		known = catalog.Union(known, []catalog.Ref{backup.Ref()})
	}
	return known, apierr.IgnoreDenied(err)
}

// findBackups reads those that were made under a name. If the role may not list them, the known ones come with that error.
func (g *Gate) findBackups(ctx context.Context, of catalog.Ref, known []catalog.Ref) (found []*catalog.Spec, listErr error) {
	stem := BackupStem(of)
	for entry, err := range g.List(ctx, of.Kind, catalog.Filter{NameContains: &stem}) {
		listErr = err
		if rest, ok := strings.CutPrefix(entry.Ref.Name, stem); ok && len(rest) == backupDigits {
			known = catalog.Union(known, []catalog.Ref{entry.Ref})
		}
	}
	for _, ref := range known {
		backup, err := g.Peek(ctx, ref, catalog.Recent)
		if err != nil {
			return nil, err
		}
		if backup != nil {
			found = append(found, backup)
		}
	}
	return found, listErr
}
