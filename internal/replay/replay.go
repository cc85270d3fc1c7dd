// Package replay draws a sample of recorded requests, sends it to a model and judges the answers. It knows nothing of rollouts.
//
// The requests are customers' data. No text that this package returns quotes one, an answer, or what a container has said.
package replay

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/smoke"
)

// Captured stands, in place of a file, for the endpoint's own data capture.
const Captured = "captured"

// Replay is one replay block.
type Replay struct {
	// Test has what all requests share, and says when two answers agree. Its MaxLatency holds for the 95th percentile.
	Test smoke.Test
	// Requests is a path, an S3 object or prefix, or Captured.
	Requests                             string
	Sample, Concurrency                  int
	MaxErrorPercent, MinAgreementPercent float64
}

// IsLocal reports whether the requests are in a file where Terraform runs.
func (r Replay) IsLocal() bool {
	return r.Requests != Captured && !strings.HasPrefix(r.Requests, "s3://")
}

// CannotPass says why a replay could never pass against an endpoint's content, or returns "".
func (r Replay) CannotPass(c catalog.Content) string {
	if r.Requests == Captured && c.Config != nil && !capturesRequests(c.Config.Config.DataCaptureConfig) {
		return `requests is "captured", but the endpoint does not capture its requests. Give data_capture_config enable_capture = true, a ` +
			"capture_mode that includes the input and a sampling percentage above 0"
	}
	return r.Test.CannotPass(c)
}

func capturesRequests(capture *types.DataCaptureConfig) bool {
	if capture == nil || (capture.EnableCapture != nil && !*capture.EnableCapture) {
		return false
	}
	samples := capture.InitialSamplingPercentage == nil || *capture.InitialSamplingPercentage > 0
	return samples && slices.ContainsFunc(capture.CaptureOptions, func(o types.CaptureOption) bool {
		return o.CaptureMode != types.CaptureModeOutput
	})
}
