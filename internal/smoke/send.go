package smoke

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	runtimetypes "github.com/aws/aws-sdk-go-v2/service/sagemakerruntime/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

const (
	// streamDeadline is longer than the 8 minutes that a reply may stream for.
	streamDeadline = 9 * time.Minute
	// largestAnswer is in bytes.
	largestAnswer = 32 << 20
)

var errTooLarge = fmt.Errorf("the reply is larger than the %d MiB that a smoke test reads", largestAnswer>>20)

// addressed returns the test's request to a target.
func (t Test) addressed(to Target) *sagemakerruntime.InvokeEndpointInput {
	in := t.Request
	in.EndpointName = &to.Endpoint
	if to.Variant != "" {
		in.TargetVariant = &to.Variant
	}
	if to.Component != "" {
		in.InferenceComponentName = &to.Component
	}
	return &in
}

// send makes one request.
func (r Runner) send(ctx context.Context, test Test, to Target) (Answer, error) {
	invoke := r.invoke
	switch {
	case to.Async:
		invoke = func(ctx context.Context, in *sagemakerruntime.InvokeEndpointInput) ([]byte, error) {
			return r.queue(ctx, in, test.InputLocation)
		}
	case test.Stream:
		invoke = r.stream
	}
	start := time.Now()
	body, err := invoke(ctx, test.addressed(to))
	return Answer{Body: body, Took: time.Since(start)}, r.blame(err)
}

// blame turns the errors that are the model's doing into a Failure.
func (r Runner) blame(err error) error {
	refusal, fromModel := errors.AsType[*runtimetypes.ModelError](err)
	broken, brokeOff := errors.AsType[*runtimetypes.ModelStreamError](err)
	switch {
	case fromModel && refusal.OriginalStatusCode != nil:
		reply := r.excerpt(aws.ToString(refusal.OriginalMessage), longestReply)
		return failuref("the container answered with status %d: %s", *refusal.OriginalStatusCode, reply)
	case brokeOff:
		return failuref("the reply broke off with %s: %s", aws.ToString(cmp.Or(broken.ErrorCode_, new("an error"))),
			r.excerpt(broken.ErrorMessage(), longestReply))
	case fromModel, apierr.Is(err, apierr.Invalid):
		return &Failure{r.excerpt(apierr.Explain(err), longestReply)}
	}
	return err
}

func (r Runner) invoke(ctx context.Context, in *sagemakerruntime.InvokeEndpointInput) ([]byte, error) {
	out, err := r.AWS.Runtime().InvokeEndpoint(ctx, in)
	if err != nil {
		return nil, err
	}
	return out.Body, nil
}

// stream reads a reply to its end, since an error can follow the 200.
func (r Runner) stream(ctx context.Context, in *sagemakerruntime.InvokeEndpointInput) ([]byte, error) {
	bounded, cancel := context.WithTimeout(ctx, streamDeadline)
	defer cancel()
	out, err := r.AWS.Runtime().InvokeEndpointWithResponseStream(bounded,
		object.Convert[sagemakerruntime.InvokeEndpointWithResponseStreamInput](in))
	if err != nil {
		return nil, err
	}
	events := out.GetStream()
	defer events.Close()
	var body []byte
	for event := range events.Events() {
		if part, ok := event.(*runtimetypes.ResponseStreamMemberPayloadPart); ok {
			body = append(body, part.Value.Bytes...)
		}
		if len(body) > largestAnswer {
			return nil, errTooLarge
		}
	}
	if bounded.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("the reply did not end within %s", streamDeadline)
	}
	return body, events.Err()
}

// CheckPermission returns the denial of a call that a test is going to need, or nil. It asks in a way that AWS refuses
// anyway: for a variant that does not exist, or with no input. outputPath is an asynchronous endpoint's.
func (r Runner) CheckPermission(ctx context.Context, test Test, to Target, outputPath string) error {
	to.Variant = "terraform-permission-check"
	var errs [2]error
	if to.Async {
		_, errs[0] = r.AWS.Runtime().InvokeEndpointAsync(ctx, &sagemakerruntime.InvokeEndpointAsyncInput{EndpointName: &to.Endpoint})
		_, errs[1] = r.download(ctx, strings.TrimSuffix(outputPath, "/")+"/"+to.Variant)
	} else {
		_, errs[0] = r.invoke(ctx, test.addressed(to))
	}
	for _, err := range errs {
		if apierr.Is(err, apierr.Denied) {
			return err
		}
	}
	return nil
}
