// Package images knows where AWS's own inference images are. Its table is built in, so it makes no call.
package images

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
)

//go:embed images.tsv
var builtIn string

// BuiltIn returns the provider's table. It is read on first use.
var BuiltIn = sync.OnceValue(func() *Table { return Parse(builtIn) })

// Table is images.tsv.
type Table struct {
	// Sources name where it comes from.
	Sources []string
	// Prebuilt has the account of each repository and region, as hashicorp/aws does.
	Prebuilt map[string]map[string]string
	// Published only ever grows at its end: an answer that has been released must stay what it is.
	Published []Row
}

// Row is an Image or an Account.
type Row struct {
	Image   *Image
	Account *Account
}

// Image is one version of a framework, for one processor.
type Image struct {
	Framework, Version        string
	Processor                 hardware.Processor
	Registry, Repository, Tag string
}

// Account holds a registry in one region.
type Account struct{ Registry, Region, ID string }

const header = `# Written by make images. Columns are separated by tabs:
#   prebuilt  repositories  region=account ...
#   account   registry  region  account
#   image     framework  version  processor  registry  repository  tag
# Lines of the last two kinds are never changed or removed, and new ones go at the end.
`

// Parse reads a table. It passes over comments, and so over any line that is not one of its own.
func Parse(text string) *Table {
	t := &Table{Prebuilt: map[string]map[string]string{}}
	for line := range strings.Lines(text) {
		switch c := strings.Split(strings.TrimSpace(line), "\t"); {
		case c[0] == "source" && len(c) == 2:
			t.Sources = append(t.Sources, c[1])
		case c[0] == "prebuilt" && len(c) == 3:
			accounts := map[string]string{}
			for pair := range strings.FieldsSeq(c[2]) {
				region, id, _ := strings.Cut(pair, "=")
				accounts[region] = id
			}
			for repository := range strings.FieldsSeq(c[1]) {
				t.Prebuilt[repository] = accounts
			}
		case c[0] == "account" && len(c) == 4:
			t.Published = append(t.Published, Row{Account: &Account{c[1], c[2], c[3]}})
		case c[0] == "image" && len(c) == 7:
			t.Published = append(t.Published, Row{Image: &Image{c[1], c[2], hardware.Processor(c[3]), c[4], c[5], c[6]}})
		}
	}
	return t
}

// String is the reverse of Parse. Repositories with the same accounts share a line.
func (t *Table) String() string {
	var text strings.Builder
	text.WriteString(header)
	for _, source := range t.Sources {
		fmt.Fprintf(&text, "source\t%s\n", source)
	}
	sharing := map[string][]string{}
	for _, repository := range t.Repositories() {
		var pairs []string
		for _, region := range slices.Sorted(maps.Keys(t.Prebuilt[repository])) {
			pairs = append(pairs, region+"="+t.Prebuilt[repository][region])
		}
		accounts := strings.Join(pairs, " ")
		sharing[accounts] = append(sharing[accounts], repository)
	}
	for _, accounts := range slices.Sorted(maps.Keys(sharing)) {
		fmt.Fprintf(&text, "prebuilt\t%s\t%s\n", strings.Join(sharing[accounts], " "), accounts)
	}
	for _, row := range t.Published {
		text.WriteString(row.String())
	}
	return text.String()
}

func (r Row) String() string {
	if a := r.Account; a != nil {
		return fmt.Sprintf("account\t%s\t%s\t%s\n", a.Registry, a.Region, a.ID)
	}
	i := r.Image
	return fmt.Sprintf("image\t%s\t%s\t%s\t%s\t%s\t%s\n", i.Framework, i.Version, i.Processor, i.Registry, i.Repository, i.Tag)
}

// question is what a row answers.
func (r Row) question() [3]string {
	if a := r.Account; a != nil {
		return [3]string{a.Registry, a.Region}
	}
	return [3]string{r.Image.Framework, r.Image.Version, string(r.Image.Processor)}
}

// Publish adds the rows that answer a new question. Of several for one question, the first counts.
func (t *Table) Publish(rows ...Row) {
	for _, row := range rows {
		if !slices.ContainsFunc(t.Published, func(old Row) bool { return old.question() == row.question() }) {
			t.Published = append(t.Published, row)
		}
	}
}

// Repositories returns those of Prebuilt, sorted.
func (t *Table) Repositories() []string { return slices.Sorted(maps.Keys(t.Prebuilt)) }
