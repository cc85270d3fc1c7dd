package images

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
)

// released has the number of published rows in each release, and their hash. Add to it; never change it.
var released = map[int]string{374: "3173451009c1e1d1", 398: "574ae3556d074910"}

func TestPublishedAnswersNeverChange(t *testing.T) {
	for rows, want := range released {
		hash := sha256.New()
		for _, row := range BuiltIn().Published[:rows] {
			fmt.Fprint(hash, row)
		}
		if got := fmt.Sprintf("%.8x", hash.Sum(nil)); got != want {
			t.Errorf("the first %d rows hash to %s, want %s: an upgrade would move users to other images", rows, got, want)
		}
	}
}

func TestPublishingAgainKeepsTheFirstAnswer(t *testing.T) {
	table := Parse("image\ttgi\t1\tgpu\tr\trepo\tfirst\n")
	table.Publish(Row{Image: &Image{"tgi", "1", hardware.GPU, "r", "repo", "moved"}},
		Row{Image: &Image{"tgi", "2", hardware.GPU, "r", "repo", "new"}})
	if got := table.ImagesOf("tgi", hardware.GPU); len(got) != 2 || got[0].Tag != "first" || got[1].Tag != "new" {
		t.Errorf("got %v", got)
	}
}

func TestTableIsWhole(t *testing.T) {
	if BuiltIn().String() != builtIn {
		t.Error("images.tsv has lines that are not read back")
	}
	var frameworks []string
	for _, row := range BuiltIn().Published {
		if row.Image != nil && BuiltIn().AccountOf(row.Image.Registry, "eu-west-1") != "" {
			frameworks = append(frameworks, row.Image.Framework)
		}
	}
	slices.Sort(frameworks)
	if want := slices.Sorted(slices.Values(Frameworks)); !slices.Equal(slices.Compact(frameworks), want) {
		t.Errorf("the table does not have just %v", want)
	}
}

func TestATagFindsTheRepositoryOfItsVersion(t *testing.T) {
	known := BuiltIn().ImagesOf("pytorch", hardware.Graviton)
	for tag, want := range map[string]string{"2.3.0-cpu-py311": "pytorch-inference-graviton", "9.0.0-cpu": "pytorch-inference-arm64"} {
		if got := Tagged(known, tag); got.Repository != want || got.Tag != tag {
			t.Errorf("%s is found as %v, want it in %s", tag, got, want)
		}
	}
}
