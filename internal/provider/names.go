package provider

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

const (
	longestName   = 63
	suffixLength  = 26
	defaultPrefix = "terraform-"
)

var (
	namePattern   = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$`)
	prefixPattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]*$`)
	// generatedName also matches hashicorp/aws's names, so name_prefix survives a move.
	generatedName = regexp.MustCompile(`^(.+)[0-9]{18}[0-9a-f]{8}$`)
)

// nameField declares the name of a SageMaker object, or a reference to one.
func nameField(name, doc string) shape.Field {
	return shape.String(name, doc).MaxLength(longestName).Matching(namePattern, "letters, digits and hyphens, with no hyphen at either end")
}

func namingFields(what string) shape.Fields {
	return shape.Fields{
		nameField("name", "The "+what+"'s name. Without it, a unique one is generated.").Filled().Replaces().Unmapped(),
		shape.String("name_prefix", "The beginning of a generated name, in place of `name`.").MaxLength(longestName-suffixLength).
			Matching(prefixPattern, "letters, digits and hyphens, with no hyphen first").Filled().Replaces().Unmapped(),
	}
}

// namingRules allows both arguments only as Terraform writes them when it generates configuration.
func namingRules(r *shape.Report, config shape.Value) {
	if name, prefix := config.Get("name"), config.Get("name_prefix"); prefixOf(name.Str()) != prefix.Str() {
		r.Exclusive(name, prefix)
	}
}

func prefixOf(name string) string {
	if m := generatedName.FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}

// generateName sorts by time, and is unique across processes too.
func generateName(prefix string) string {
	now := time.Now().UTC()
	return fmt.Sprintf("%s%s%04d%08x", cmp.Or(prefix, defaultPrefix), now.Format("20060102150405"), now.Nanosecond()/100_000, rand.Uint32())
}

// chooseName returns the name for a new object, and records it.
func (op *operation) chooseName() string {
	name := op.planned.Get("name").Str()
	if name == "" {
		name = generateName(op.planned.Get("name_prefix").Str())
	}
	op.setName(name)
	return name
}

func (op *operation) setName(name string) {
	op.setString("name", name)
	if prefix := prefixOf(name); prefix != "" && len(op.fields.Only("name_prefix")) > 0 {
		op.setString("name_prefix", prefix)
	}
}
