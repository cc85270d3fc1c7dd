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
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

const (
	// streamDeadline is longer than the 8 minutes that a reply may stream for.
	streamDeadline = 9 * time.Minute
	// largestAnswer is in bytes.
	largestAnswer = 32 << 20
)

var errTooLarge = fmt.Errorf("the reply is larger than the %d MiB that the provider reads", largestAnswer>>20)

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

// send makes one request. The time that it has been held back for, or throttled, is not the model's.
func (r Runner) send(ctx context.Context, test Test, to Target) (answer Answer, err error) {
	ctx, sent := awsclient.WatchStart(ctx)
	in := test.addressed(to)
	switch {
	case to.Async:
		answer.Body, err = r.queue(ctx, in, test.InputLocation)
	case test.Stream:
		answer, err = r.stream(ctx, in, sent)
	default:
		answer.Body, err = r.invoke(ctx, in)
	}
	answer.Took = time.Since(sent())
	return answer, r.blame(err)
}

// blame turns the errors that are the model's doing into a Failure.
func (r Runner) blame(err error) error {
	refusal, fromModel := errors.AsType[*runtimetypes.ModelError](err)
	broken, brokeOff := errors.AsType[*runtimetypes.ModelStreamError](err)
	switch {
	case fromModel && refusal.OriginalStatusCode != nil:
		return r.quoting(fmt.Sprint("the container answered with status ", *refusal.OriginalStatusCode), aws.ToString(refusal.OriginalMessage))
	case brokeOff:
		return r.quoting("the reply broke off", aws.ToString(cmp.Or(broken.ErrorCode_, new("an error")))+": "+broken.ErrorMessage())
	case fromModel, apierr.Is(err, apierr.Invalid):
		return &Failure{Report: r.excerpt(apierr.Explain(err), longestReply), Kind: "SageMaker refused it"}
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
func (r Runner) stream(ctx context.Context, in *sagemakerruntime.InvokeEndpointInput, sent func() time.Time) (a Answer, _ error) {
	bounded, cancel := context.WithTimeout(ctx, streamDeadline)
	defer cancel()
	out, err := r.AWS.Runtime().InvokeEndpointWithResponseStream(bounded,
		object.Convert[sagemakerruntime.InvokeEndpointWithResponseStreamInput](in))
	if err != nil {
		return a, err
	}
	events := out.GetStream()
	defer events.Close()
	for event := range events.Events() {
		if len(a.Body) == 0 {
			a.FirstChunk = time.Since(sent())
		}
		if part, ok := event.(*runtimetypes.ResponseStreamMemberPayloadPart); ok {
			a.Body = append(a.Body, part.Value.Bytes...)
		}
		if len(a.Body) > largestAnswer {
			return a, errTooLarge
		}
	}
	if bounded.Err() != nil && ctx.Err() == nil {
		return a, fmt.Errorf("the reply did not end within %s", streamDeadline)
	}
	if failure := failedChunk(a.Body); failure != nil {
		return a, r.quoting("the model server reported a failure in mid-stream", string(failure))
	}
	if len(a.Body) == 0 && events.Err() == nil && ctx.Err() == nil {
		const empty = "the stream ended without a chunk"
		return a, &Failure{Report: empty, Kind: empty}
	}
	return a, events.Err()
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
