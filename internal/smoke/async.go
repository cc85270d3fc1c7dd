package smoke

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

const (
	// queuePatience is longer than the 15 minutes that SageMaker gives a model.
	queuePatience    = 20 * time.Minute
	downloadDeadline = 40 * time.Second
)

// queue sends a request to an asynchronous endpoint, and waits for the answer or the failure to show in S3.
func (r Runner) queue(ctx context.Context, in *sagemakerruntime.InvokeEndpointInput, inputLocation string) (body []byte, _ error) {
	request := &sagemakerruntime.InvokeEndpointAsyncInput{
		EndpointName: in.EndpointName, ContentType: in.ContentType, Accept: in.Accept, CustomAttributes: in.CustomAttributes,
	}
	if inputLocation != "" {
		request.InputLocation = &inputLocation
	} else {
		request.Body = in.Body
	}
	queued, err := r.AWS.Runtime().InvokeEndpointAsync(ctx, request)
	if err != nil {
		return nil, err
	}
	output, failure := aws.ToString(queued.OutputLocation), aws.ToString(queued.FailureLocation)
	notYet := func(err error) bool {
		return !IsFailure(err) && !errors.Is(err, errTooLarge) && !apierr.Is(err, apierr.Denied, apierr.Expired)
	}
	err = wait.Retry(ctx, queuePatience, notYet, func() (err error) {
		body, err = r.download(ctx, output)
		if !apierr.Is(err, apierr.NotFound) || failure == "" {
			return err
		}
		complaint, err := r.download(ctx, failure)
		if err != nil {
			return err
		}
		return r.quoting("SageMaker wrote a failure to "+failure, string(complaint))
	})
	if apierr.Is(err, apierr.NotFound) {
		return nil, fmt.Errorf("no answer could be read from %s within %s. The queue may be long, or s3:GetObject or kms:Decrypt "+
			"denied. Without s3_failure_path, a request that has failed leaves no trace either", output, queuePatience)
	}
	return body, err
}

func (r Runner) download(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadDeadline)
	defer cancel()
	bucket, key, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	out, err := r.AWS.S3().GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return nil, err
	}
	defer out.Body.Close()
	content, err := io.ReadAll(io.LimitReader(out.Body, largestAnswer+1))
	if len(content) > largestAnswer {
		return nil, errTooLarge
	}
	return content, err
}
