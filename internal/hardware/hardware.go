// Package hardware says what an instance type's name tells of it.
package hardware

import (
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
