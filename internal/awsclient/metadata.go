package awsclient

import (
	"context"

	"github.com/aws/smithy-go/middleware"
)

// dropMetadata empties the ResultMetadata of every reply. It holds the HTTP exchange, and through its context all of the
// Terraform request that made the call: some 70 KB that would live for as long as the reply is remembered.
func dropMetadata(stack *middleware.Stack) error {
	drop := func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (
		middleware.InitializeOutput, middleware.Metadata, error,
	) {
		out, _, err := next.HandleInitialize(ctx, in)
		return out, middleware.Metadata{}, err
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("DropMetadata", drop), middleware.Before)
}
