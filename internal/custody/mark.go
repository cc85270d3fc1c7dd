// Package custody decides who may replace or delete an object. A Mark says who owns it, Needs says who needs it,
// Judge turns those facts into a verdict, and the Gate carries that out. Nothing else deletes a model or configuration.
package custody

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Role is what an object is to its owner. The values are written to AWS, so they must never change.
type Role string

// The roles. An object with no mark has none, and is Managed by whoever has it in state.
const (
	// Managed is a resource of the user's.
	Managed Role = "managed"
	// Unclaimed is one that a create of the same workspace may take, because its resource may be unsaved, deposed or renamed.
	Unclaimed Role = "unclaimed"
	// Retired has been destroyed in Terraform, and is kept while something needs it.
	Retired Role = "retired"
	// Child is a deployment's model or configuration.
	Child Role = "child"
	// Scratch is what a rollout makes for itself: a copy, a backup, a stand-in, a candidate or the overflow of its record.
	Scratch Role = "scratch"
)

// Mark is the one tag that says whose an object is. It is written with the create.
type Mark struct {
	Role Role
	// Workspace stands for the state that the object was made for.
	Workspace string
	// Holder is the random token of a resource instance. For a Child it is the deployment's name.
	Holder string
	// Content is a hash of what a Managed object was made from, or the revision that a copy was made of.
	Content string
	// CopyOf names the object that a copy or a backup stands for.
	CopyOf string
	// Since is when the name first existed, if the object has replaced another. For a backup it is when its original was created.
	// It is in Unix milliseconds.
	Since int64
	// Verified is set on a copy that has passed the smoke tests of a redeploy, which has no state to say so in.
	Verified bool
	// Kept is set on the configuration of a release that a deployment keeps. It is when that was begun, in Unix milliseconds.
	// Content then stands for its artifacts.
	Kept int64
}

// NewHolder returns the token for a new resource instance.
func NewHolder() string { return strings.ToLower(rand.Text()[:16]) }

// String returns the tag's value: words of the form key=value.
func (m Mark) String() string {
	words := []string{"role=" + string(m.Role)}
	add := func(key, value, zero string) {
		if value != zero {
			words = append(words, key+"="+value)
		}
	}
	add("workspace", m.Workspace, "")
	add("holder", m.Holder, "")
	add("content", m.Content, "")
	add("of", m.CopyOf, "")
	add("since", strconv.FormatInt(m.Since, 10), "0")
	add("kept", strconv.FormatInt(m.Kept, 10), "0")
	add("verified", strconv.FormatBool(m.Verified), "false")
	return strings.Join(words, " ")
}

func parseMark(text string) Mark {
	values := map[string]string{}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		values[key] = value
	}
	since, _ := strconv.ParseInt(values["since"], 10, 64) // it is 0 if it is left out
	kept, _ := strconv.ParseInt(values["kept"], 10, 64)
	return Mark{
		Role: Role(values["role"]), Workspace: values["workspace"], Holder: values["holder"],
		Content: values["content"], CopyOf: values["of"], Since: since, Kept: kept, Verified: values["verified"] == "true",
	}
}

// IsDiscarded reports whether no resource has the object, so that it goes once nothing needs it.
func (m Mark) IsDiscarded() bool { return m.Role == Retired || m.Role == Scratch }

// On returns tags with the mark among them. On a full object, one of the user's tags makes room,
// unless the object is the user's own and does as well without a mark.
func (m Mark) On(tags object.Tags) object.Tags {
	if (m.Role == Managed || m.Role == Unclaimed) && len(tags.Plain()) >= object.MaxTags {
		return tags
	}
	return tags.Marked(object.OwnerKey, m.String())
}
