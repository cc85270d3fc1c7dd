package catalog

import (
	"context"
	"sync"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// tagsBeside lists the tags of an ARN from state while describe runs, which saves a refresh one of its two round trips.
// describe reports whether the object is as state knows it. If it is not, the tags may be from before the change.
// The result is nil then, and after an error, so that the caller lists them in the ordinary way.
func (c *Catalog) tagsBeside(ctx context.Context, arn string, describe func() (isUnchanged bool)) (tags object.Tags) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var listing sync.WaitGroup
	if arn != "" {
		listing.Go(func() { tags, _ = object.ListTags(ctx, c.AWS, arn) })
	}
	if !describe() {
		cancel()
		listing.Wait()
		return nil
	}
	listing.Wait()
	return tags
}
