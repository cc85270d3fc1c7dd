package replay

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// SageMaker keeps what it captures under <destination>/<endpoint>/<variant>/<year>/<month>/<day>/<hour>/. S3 lists the oldest
// first, so the newest are looked for in ever longer spans of time, and at last in all that is left.
const hourInKey = "2006/01/02/15"

var spans = []time.Duration{time.Hour, 24 * time.Hour, 30 * 24 * time.Hour}

// DrawCaptured returns the newest requests that one variant of an endpoint has had. The sample may be empty.
func (r Replay) DrawCaptured(
	ctx context.Context, clients *awsclient.Clients, live *catalog.Live, variant string, largestBody int,
) (*Sample, error) {
	store := objects{clients}
	s := &Sample{files: store, size: r.Sample, largestBody: largestBody, answeredSince: new(live.Modified)}
	capture := live.Endpoint.DataCaptureConfig
	if capture == nil || capture.DestinationS3Uri == nil {
		return s, nil
	}
	folder := strings.TrimSuffix(aws.ToString(capture.DestinationS3Uri), "/") + "/" + live.Ref.Name + "/" + variant + "/"
	var starts []string
	for _, span := range spans {
		starts = append(starts, time.Now().Add(-span).UTC().Format(hourInKey))
	}
	until := "9999"
	for _, from := range append(starts, "") {
		if err := s.readNewest(ctx, store, folder, from, until); err != nil {
			return nil, err
		}
		if until = from; s.isFull() {
			break
		}
	}
	s.close()
	return s, nil
}

// readNewest reads the files of a span, from the newest back, until the sample is full.
func (s *Sample) readNewest(ctx context.Context, store objects, folder, from, until string) error {
	var newest []string
	for url, err := range store.list(ctx, folder, from) {
		if err != nil {
			return err
		}
		if url >= folder+until {
			break
		}
		if strings.HasSuffix(url, ".jsonl") {
			newest = append(newest, url)
			newest = newest[max(len(newest)-s.size, 0):] // each has at least one request
		}
	}
	for _, url := range slices.Backward(newest) {
		if err := s.read(ctx, url); err != nil || s.isFull() {
			return err
		}
	}
	return nil
}
