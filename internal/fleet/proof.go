package fleet

import (
	"slices"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// Proof says which bytes a generation was started from, and which smoke tests they have passed.
type Proof struct {
	Digests   catalog.Digests `json:"digests,omitempty"`
	Artifacts catalog.ETags   `json:"artifacts,omitempty"`
	// Passed has a fingerprint of each test.
	Passed []string `json:"passed,omitempty"`
}

// HasPassed reports whether all of some tests are among those that it has passed.
func (p Proof) HasPassed(tests []string) bool {
	return !slices.ContainsFunc(tests, func(test string) bool { return !slices.Contains(p.Passed, test) })
}

// Knows reports whether some content, once it is pinned to the digests, is sure to fetch the same bytes. Its artifacts hold now.
func (p Proof) Knows(c catalog.Content, now catalog.ETags) bool {
	mayMove := func(image string) bool { return !catalog.IsByDigest(image) }
	mayDiffer := func(a catalog.Artifact) bool { return now[a.URL] == "" || now[a.URL] != p.Artifacts[a.URL] }
	return !c.IsOpaque() && !slices.ContainsFunc(c.Pinned(p.Digests).Images(), mayMove) && !slices.ContainsFunc(c.Artifacts(), mayDiffer)
}
