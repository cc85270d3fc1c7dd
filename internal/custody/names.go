package custody

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// These are the names of what the provider makes for itself. They are written to AWS, so the methods must never change.
// A name only says where to look. Whose an object is, its mark says.

var (
	copyName      = regexp.MustCompile(`-tf[0-9a-f]{8}$`)
	candidateName = regexp.MustCompile(`-tfcandidate-[0-9a-f]{8}$`)
	backupName    = regexp.MustCompile(`-tfk[0-9a-f]{12}$`)
	childHash     = regexp.MustCompile(`^([0-9a-f]{16}(-tf[0-9a-f]{8})?|[0-9a-f]{11,16}-tfk[0-9a-f]{12})$`)
)

func shortened(name string, most int) string {
	return strings.TrimRight(name[:min(len(name), most)], "-")
}

// CopyName derives the name of a copy from its source's.
func CopyName(source, hash string) string { return shortened(source, 52) + "-tf" + hash[:8] }

// IsCopy reports whether an object is named like a copy.
func IsCopy(ref catalog.Ref) bool { return copyName.MatchString(ref.Name) }

// IsCopyOf reports whether an object is named like a copy of another.
func IsCopyOf(ref, source catalog.Ref) bool {
	return IsCopy(ref) && ref.Kind == source.Kind && ref.Name == CopyName(source.Name, ref.Name[len(ref.Name)-8:])
}

// BackupStem starts the name of each backup that is made under an object's name.
func BackupStem(of catalog.Ref) string {
	return shortened(of.Folded().Name, 47) + "-tfk" + object.Hash(of.Folded())[:4]
}

const backupDigits = 8

// BackupOf names the copy that is made of an object before another takes its name.
func BackupOf(id catalog.ID) catalog.Ref {
	return catalog.Ref{Kind: id.Kind, Name: BackupStem(id.Ref) + object.Hash(id.Created)[:backupDigits]}
}

// IsOwnName reports whether an object is named like one that the provider makes for a fleet. deployment may be "".
func IsOwnName(ref catalog.Ref, deployment string) bool {
	return isCopyOrBackup(ref) || IsChildOf(ref, deployment)
}

func isCopyOrBackup(ref catalog.Ref) bool { return IsCopy(ref) || backupName.MatchString(ref.Name) }

// CandidateOf names the candidate of one incarnation of a fleet.
func CandidateOf(fleet catalog.Ref, incarnation string) catalog.Ref {
	return catalog.Ref{Kind: fleet.Kind, Name: shortened(fleet.Name, 42) + "-tfcandidate-" + incarnation}
}

// IsCandidate reports whether a fleet is named like one.
func IsCandidate(fleet catalog.Ref) bool { return candidateName.MatchString(fleet.Name) }

// ChildStem starts the name of each of a deployment's children. It leaves room for a hash, and for the suffix of a copy.
func ChildStem(deployment string) string { return shortened(deployment, 35) + "-" }

// KeptConfig names the configuration that a deployment keeps of a revision, whose rollout was begun at a time.
func KeptConfig(revision string, begun time.Time) string {
	return CopyName(revision, object.Hash("kept", begun.UnixMilli()))
}

// KeptModel is the same for one of its models, which need not be named like a child.
func KeptModel(deployment, model string, begun time.Time) string {
	return KeptConfig(ChildStem(deployment)+object.Hash(deployment, model), begun)
}

// IsChildOf reports whether an object is named like a child of a deployment, or like a copy or a backup of one.
func IsChildOf(ref catalog.Ref, deployment string) bool {
	rest, ok := strings.CutPrefix(ref.Name, ChildStem(deployment))
	return ok && childHash.MatchString(rest)
}

// FindChildren finds the children, copies and backups that a deployment has made since a time, which may be zero.
// A run that was killed may have recorded them nowhere.
func (g *Gate) FindChildren(ctx context.Context, deployment string, since time.Time) (found []catalog.ID, _ error) {
	stem := ChildStem(deployment)
	filter := catalog.Filter{NameContains: &stem}
	if !since.IsZero() {
		filter.CreatedAfter = justBefore(since)
	}
	for _, kind := range []apierr.Subject{apierr.EndpointConfig, apierr.Model} {
		for entry, err := range g.List(ctx, kind, filter) {
			if err != nil {
				return found, err
			}
			if !IsChildOf(entry.Ref, deployment) {
				continue
			}
			id := catalog.IDOf(entry.Ref, entry.Created)
			holder, err := g.holderOfChild(ctx, id, entry.ARN)
			if err != nil {
				return found, err
			}
			if holder == deployment || (holder == "" && isCopyOrBackup(id.Ref)) {
				found = append(found, id)
			}
		}
	}
	return found, nil
}

// holderOfChild reads the mark of an object that is named like a child, once in a run. Long names can share a stem.
func (g *Gate) holderOfChild(ctx context.Context, id catalog.ID, arn string) (string, error) {
	defer g.lock(id.Ref)()
	if holder, known := g.children.Load(id); known {
		return holder, nil
	}
	tags, err := object.ListTags(ctx, g.AWS, arn)
	if err != nil && !apierr.Is(err, apierr.Invalid, apierr.NotFound) {
		return "", err
	}
	return g.children.LoadOrStore(id, g.MarkIn(tags).Holder), nil
}

// FindKept reads the configurations of the releases that a deployment keeps, newest first.
// unmarked are named like those, but have no mark to say what they are.
func (g *Gate) FindKept(ctx context.Context, deployment string) (found []*catalog.Spec, unmarked []catalog.Ref, _ error) {
	for entry, err := range g.List(ctx, apierr.EndpointConfig, catalog.Filter{NameContains: new(ChildStem(deployment))}) {
		var spec *catalog.Spec
		if err == nil && IsChildOf(entry.Ref, deployment) && IsCopy(entry.Ref) {
			spec, err = g.Lookup(ctx, entry.Ref, catalog.Recent)
		}
		switch {
		case err != nil:
			return nil, nil, err
		case spec == nil:
		case g.MarkIn(spec.Tags).Role == "":
			unmarked = append(unmarked, spec.Ref())
		case g.MarkOf(spec).Kept != 0 && g.MarkOf(spec).Holder == deployment:
			found = append(found, spec)
		}
	}
	slices.SortFunc(found, func(a, b *catalog.Spec) int { return cmp.Compare(g.MarkOf(b).Kept, g.MarkOf(a).Kept) })
	return found, unmarked, nil
}

// FindSpareCopies finds the copies that this workspace has made since a time, and that nothing needs.
func (g *Gate) FindSpareCopies(ctx context.Context, since time.Time) (found []catalog.ID, _ error) {
	start := time.Now()
	for _, kind := range []apierr.Subject{apierr.EndpointConfig, apierr.Model} {
		for entry, err := range g.List(ctx, kind, catalog.Filter{NameContains: new("-tf"), CreatedAfter: justBefore(since)}) {
			var spec *catalog.Spec
			if err == nil && IsCopy(entry.Ref) {
				spec, err = g.Lookup(ctx, entry.Ref, catalog.ThisRun)
			}
			if spec != nil && g.MarkOf(spec).CopyOf != "" && g.MarkOf(spec).Workspace == g.Workspace {
				var need Need
				if need, err = g.Needs(ctx, spec, start); err == nil && !need.Any() {
					found = append(found, spec.ID())
				}
			}
			if err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

// IsImportable reports whether a listed object is the user's own: not one that the provider has made for itself, nor one on its way out.
func (g *Gate) IsImportable(ctx context.Context, entry catalog.Entry) (bool, error) {
	if isCandidate := IsCandidate(entry.Ref); isCandidate || entry.Status != "" {
		return !isCandidate && entry.Status != catalog.Deleting, nil
	}
	spec, err := g.Lookup(ctx, entry.Ref, catalog.ThisRun)
	return spec != nil && !g.MarkOf(spec).IsDiscarded() && g.MarkOf(spec).Role != Child, err
}
