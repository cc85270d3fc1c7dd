package tf

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

const (
	// LongestName is the limit for the name of any SageMaker object.
	LongestName   = 63
	suffixLength  = 26
	defaultPrefix = "terraform-"
)

var (
	namePattern   = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$`)
	prefixPattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]*$`)
	// generatedName also matches hashicorp/aws's names, so name_prefix survives a move.
	generatedName = regexp.MustCompile(`^(.+)[0-9]{18}[0-9a-f]{8}$`)
)

// NameField declares the name of a SageMaker object, or a reference to one.
func NameField(name, doc string) shape.Field {
	return shape.String(name, doc).MaxLength(LongestName).Matching(namePattern, "letters, digits and hyphens, with no hyphen at either end")
}

// NamingFields are name and name_prefix.
func NamingFields(what string) shape.Fields {
	return shape.Fields{
		NameField("name", "The "+what+"'s name. Without it, a unique one is generated.").Filled().Replaces().Unmapped(),
		shape.String("name_prefix", "The beginning of a generated name, in place of `name`.").MaxLength(LongestName-suffixLength).
			Matching(prefixPattern, "letters, digits and hyphens, with no hyphen first").Filled().Replaces().Unmapped(),
	}
}

// NamingRules allows name and name_prefix together only if the name has that prefix, as in a generated configuration.
func NamingRules(r *shape.Report, config shape.Value) {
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

// generateName returns a name that sorts by time, and is unique across processes.
func generateName(prefix string) string {
	now := time.Now().UTC()
	return fmt.Sprintf("%s%s%04d%08x", cmp.Or(prefix, defaultPrefix), now.Format("20060102150405"), now.Nanosecond()/100_000, rand.Uint32())
}

// ChooseName returns the name for a new object, and records it.
func (op *Operation) ChooseName() string {
	name := op.Planned.Get("name").Str()
	if name == "" {
		name = generateName(op.Planned.Get("name_prefix").Str())
	}
	op.SetName(name)
	return name
}

// SetName records the name, and the prefix of a generated one.
func (op *Operation) SetName(name string) {
	op.SetString("name", name)
	if prefix := prefixOf(name); prefix != "" && op.Fields.Has("name_prefix") {
		op.SetString("name_prefix", prefix)
	}
}
