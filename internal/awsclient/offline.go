package awsclient

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
)

// ErrOffline is the answer to every call of an offline session.
var ErrOffline = errors.New("the provider block has values that are not known until apply, so no call can be made yet")

// Offline returns a session that makes no call, for a plan in which it is not known whom to ask, or as who. region may be "".
func Offline(region string, skipRegionValidation bool) *Session {
	refuse := func(context.Context, middleware.InitializeInput, middleware.InitializeHandler) (
		out middleware.InitializeOutput, metadata middleware.Metadata, _ error,
	) {
		return out, metadata, ErrOffline
	}
	install := func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Offline", refuse), middleware.Before)
	}
	return &Session{
		config: Config{SkipRegionValidation: skipRegionValidation}, offline: true,
		aws: aws.Config{Region: region, APIOptions: []func(*middleware.Stack) error{install}},
	}
}
