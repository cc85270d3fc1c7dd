package upgrade

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/rollout"
)

// Mark implements custody.OldMarks. Format 0 named no workspace, so its marks count as any workspace's.
func (Formats) Mark(tags object.Tags, workspace string) custody.Mark {
	has := func(key string) bool { return tags.Has(object.MarkPrefix + key) }
	words := func(key string) (first, second string) {
		first, second, _ = strings.Cut(tags[object.MarkPrefix+key], " ")
		return first, second
	}
	named := func(key string) string {
		name, _ := words(key)
		return map[bool]string{false: name, true: workspace}[name == "true"]
	}
	first, replacer := words("replaces")
	var since int64
	if at, err := time.Parse(time.RFC3339, first); err == nil {
		since = at.UnixMilli()
	}
	switch {
	case has("copy-of"):
		source, revision := words("copy-of")
		mark := custody.Mark{Role: custody.Scratch, CopyOf: source, Content: revision, Verified: has("verified")}
		if len(revision) == len("1700000000000") { // a backup has its original's creation time there
			mark.Since, _ = strconv.ParseInt(revision, 10, 64)
		}
		return mark
	case has("stand-in"):
		return custody.Mark{Role: custody.Scratch, Workspace: named("stand-in")}
	case has("retired"):
		return custody.Mark{Role: custody.Retired, Workspace: named("retired"), Since: since}
	case has("deployment"):
		return custody.Mark{Role: custody.Child, Holder: tags[object.MarkPrefix+"deployment"]}
	case has("replaces"):
		return custody.Mark{Role: custody.Managed, Workspace: replacer, Since: since}
	case has("candidate-of"):
		return custody.Mark{Role: custody.Scratch}
	case has("autoscaling"):
		settings, owner := words("autoscaling")
		if settings == "unfinished" {
			return custody.Mark{Role: custody.Unclaimed, Workspace: cmp.Or(owner, workspace)}
		}
		return custody.Mark{Role: custody.Managed, Workspace: owner, Content: settings}
	}
	// A fleet that was in no state said so in its record.
	switch s, err := parse(rollout.Unpack(tags)); {
	case err != nil || !s.Unclaimed:
		return custody.Mark{}
	case s.Owner == "":
		return custody.Mark{Role: custody.Unclaimed, Workspace: workspace, Content: s.Target.Revision}
	default:
		return custody.Mark{Role: custody.Unclaimed, Workspace: s.Owner}
	}
}

// IsDeposed implements custody.OldMarks. A failed rollout listed short hashes of what it was to leave; an unfinished one has its record.
func (Formats) IsDeposed(fleet object.Tags, ref catalog.Ref, workspace string) bool {
	leaving := strings.Fields(fleet[object.MarkPrefix+"leaving"])
	if slices.Contains(leaving, object.Hash(ref.Folded(), workspace)[:8]) || slices.Contains(leaving, object.Hash(ref.Folded())[:8]) {
		return true
	}
	s, err := parse(rollout.Unpack(fleet))
	return err == nil && s.Format < 2 && cmp.Or(s.Owner, workspace) == workspace && slices.Contains(catalog.Refs(s.Fallback.Objects), ref)
}

// BackupOf implements rollout.OldFormats. Format 1 made a backup for each fleet.
func (Formats) BackupOf(of, fleet catalog.Ref, deployed string) catalog.Ref {
	return catalog.Ref{Kind: of.Kind, Name: custody.BackupStem(of) + object.Hash(fleet.Folded(), strings.ToLower(deployed))[:8]}
}
