// Package hardware says what an instance type's name tells of it.
package hardware

import (
	"cmp"
	"regexp"
	"strings"
)

// Processor is the kind that an image has to be built for.
type Processor string

// The processors.
const (
	CPU      Processor = "cpu"
	GPU      Processor = "gpu"
	Graviton Processor = "graviton"
	Neuron   Processor = "neuron"
)

var (
	// TypePattern matches the name of any instance type.
	TypePattern = regexp.MustCompile(`^ml\.[a-z][a-z0-9-]*\.[0-9]*[a-z]+$`)

	graviton = regexp.MustCompile(`^[a-z]+\d+g`)
	ownDisks = regexp.MustCompile(`^([^.]*d|g5|g6|g7e|p5|p6|trn1)`)
)

// Family returns "g5" for ml.g5.xlarge.
func Family(instanceType string) string {
	family, _, _ := strings.Cut(strings.TrimPrefix(instanceType, "ml."), ".")
	return family
}

// ProcessorOf returns that of an instance type.
func ProcessorOf(instanceType string) Processor {
	switch family := Family(instanceType); {
	case strings.HasPrefix(family, "inf"), strings.HasPrefix(family, "trn"):
		return Neuron
	case strings.HasPrefix(family, "g"), strings.HasPrefix(family, "p"):
		return GPU
	case graviton.MatchString(family):
		return Graviton
	}
	return CPU
}

// HasOwnDisks reports whether an instance type has NVMe disks, and so takes no volume size.
func HasOwnDisks(instanceType string) bool { return ownDisks.MatchString(Family(instanceType)) }

var defaultDrivers = map[string]int{
	"g4dn": 470, "g5": 470, "p4d": 470, "p4de": 470, "g6": 535, "g6e": 535, "p5": 535, "p5e": 550, "p5en": 550,
	"p6-b200": 580, "p6-b300": 580, "g7": 580, "g7e": 580,
}

// DefaultDriver returns the version of NVIDIA's driver that SageMaker gives an instance type unless it is told otherwise, or 0.
func DefaultDriver(instanceType string) int { return defaultDrivers[Family(instanceType)] }

// accelerators holds their number by family and size. The size "" stands for the family's other sizes.
var accelerators = map[string]map[string]int{
	"g4dn": {"": 1, "12xlarge": 4},
	"g5":   {"": 1, "12xlarge": 4, "24xlarge": 4, "48xlarge": 8},
	"g6":   {"": 1, "12xlarge": 4, "24xlarge": 4, "48xlarge": 8},
	"g6e":  {"": 1, "12xlarge": 4, "24xlarge": 4, "48xlarge": 8},
	"g7e":  {"": 1, "12xlarge": 2, "24xlarge": 4, "48xlarge": 8},
	"p2":   {"xlarge": 1, "8xlarge": 8, "16xlarge": 16},
	"p3":   {"2xlarge": 1, "8xlarge": 4, "16xlarge": 8},
	"p4d":  {"24xlarge": 8}, "p4de": {"24xlarge": 8},
	"p5": {"4xlarge": 1, "48xlarge": 8}, "p5e": {"48xlarge": 8}, "p5en": {"48xlarge": 8},
	"p6-b200": {"48xlarge": 8},
	"inf1":    {"xlarge": 1, "2xlarge": 1, "6xlarge": 4, "24xlarge": 16},
	"inf2":    {"xlarge": 1, "8xlarge": 1, "24xlarge": 6, "48xlarge": 12},
	"trn1":    {"2xlarge": 1, "32xlarge": 16}, "trn1n": {"32xlarge": 16}, "trn2": {"48xlarge": 16},
}

// Accelerators returns how many GPUs or Neuron chips an instance has, if that is known.
func Accelerators(instanceType string) (count int, known bool) {
	family := Family(instanceType)
	if strings.IndexAny(family, "cmr") == 0 || strings.HasPrefix(family, "t2") || strings.HasPrefix(family, "t3") {
		return 0, true
	}
	size := instanceType[strings.LastIndex(instanceType, ".")+1:]
	count = cmp.Or(accelerators[family][size], accelerators[family][""])
	return count, count > 0
}
