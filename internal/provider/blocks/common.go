// Package blocks declares and checks the blocks that several resources share.
package blocks

import (
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// Instant returns the zero time for what is not one.
func Instant(s string) time.Time {
	t, _ := time.Parse(time.RFC3339, s)
	return t
}

// HolderField declares the token of a resource instance.
func HolderField() shape.Field {
	return shape.String("holder", "A random token that the object's `terraform-provider-sagemaker:owner` tag has too. "+
		"A destroy leaves an object alone whose tag names another.").Output().Unmapped()
}
