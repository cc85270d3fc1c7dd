// Package smoke sends one request to a model and judges its answer. It knows nothing of rollouts.
package smoke

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"
	runtimetypes "github.com/aws/aws-sdk-go-v2/service/sagemakerruntime/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// Test is one request, and what its answer must be like.
type Test struct {
	Request sagemakerruntime.InvokeEndpointInput
	// InputLocation, in place of a body, is where an asynchronous endpoint finds the request.
	InputLocation string
	Stream        bool
	Attempts      int

	// Each of these may be left out.
	Expect                    *regexp.Regexp
	MaxLatency, MaxFirstChunk time.Duration
	MaxDifference             *float64
	// IgnoreFields are the keys of JSON members that are not compared, at any depth.
	IgnoreFields []string
}

// Target is the model that is asked. Variant and Component may be empty.
type Target struct {
	Endpoint, Variant, Component string
	Async                        bool
}

// Answer is a model's whole reply.
type Answer struct {
	Body []byte
	// FirstChunk is how long a streamed one took to begin.
	Took, FirstChunk time.Duration
}

// Failure blames the model. Any other error means that a test could not be run.
type Failure struct {
	Report string
	// Kind, if the request itself has failed, says how. Unlike Report, it quotes nothing.
	Kind string
}

func (f *Failure) Error() string { return f.Report }

// IsFailure reports whether an error blames the model.
func IsFailure(err error) bool {
	_, blamed := errors.AsType[*Failure](err)
	return blamed
}

func failuref(format string, args ...any) error {
	return &Failure{Report: fmt.Sprintf(format, args...)}
}

// quoting returns the failure of a request, with what the model has said.
func (r Runner) quoting(kind, said string) error {
	return &Failure{Report: kind + ": " + r.excerpt(said, longestReply), Kind: kind}
}

const (
	// outagePatience is how long a test waits for the runtime, and loadPatience for a model that is still being loaded.
	outagePatience = 2 * time.Minute
	loadPatience   = 6 * time.Minute

	longestReply = 1000
)

// Runner runs tests in one region.
type Runner struct {
	AWS     *awsclient.Clients
	Secrets *redact.Secrets
}

// Run passes if any attempt does, and returns the last answer. live is the answer to compare with, or nil.
func (r Runner) Run(ctx context.Context, test Test, to Target, live *Answer) (answer Answer, _ error) {
	warm := false
	err := persist(ctx, test.Attempts, func() (err error) {
		answer, err = r.send(ctx, test, to)
		if err == nil && !warm && test.isSlow(answer) {
			answer, err = r.send(ctx, test, to)
		}
		if err != nil {
			return err
		}
		warm = true
		return r.judge(test, answer, live)
	})
	return answer, err
}

// Fetch returns a model's answer, whatever it says.
func (r Runner) Fetch(ctx context.Context, test Test, to Target) (answer Answer, _ error) {
	err := persist(ctx, test.Attempts, func() (err error) {
		answer, err = r.send(ctx, test, to)
		return err
	})
	return answer, err
}

// persist counts as attempts only the requests that the model had a chance to answer.
func persist(ctx context.Context, most int, attempt func() error) error {
	attempts, answered := 0, time.Now()
	again := func(err error) bool {
		_, loading := errors.AsType[*runtimetypes.ModelNotReadyException](err)
		switch {
		case IsFailure(err):
			attempts, answered = attempts+1, time.Now()
			return attempts < most
		case loading:
			return time.Since(answered) < loadPatience
		}
		return !apierr.Is(err, apierr.Denied, apierr.Expired) && time.Since(answered) < outagePatience
	}
	err := wait.Retry(ctx, 0, again, attempt)
	if failure, blamed := errors.AsType[*Failure](err); blamed {
		return &Failure{Report: fmt.Sprintf("failed in attempt %d of %d: %s", attempts, most, err), Kind: failure.Kind}
	}
	return err
}

func (t Test) isSlow(a Answer) bool {
	return t.beginsLate(a) || (t.MaxLatency > 0 && a.Took > t.MaxLatency)
}

func (t Test) beginsLate(a Answer) bool { return t.MaxFirstChunk > 0 && a.FirstChunk > t.MaxFirstChunk }

func (r Runner) judge(test Test, answer Answer, live *Answer) error {
	if test.Expect != nil && !test.Expect.Match(answer.Body) {
		return failuref("the reply does not match response_pattern: %s", r.excerpt(string(answer.Body), longestReply))
	}
	if test.MaxDifference != nil && live != nil {
		c, old, next := test.comparisonOf(live.Body, answer.Body)
		d, err := c.firstDifference(old, next)
		if err != nil {
			return failuref("max_difference_from_live cannot be judged: %s", err)
		}
		if d != nil {
			return r.explainDifference(d, c.most, old, next)
		}
	}
	if test.beginsLate(answer) {
		return failuref("the first chunk took %d ms, and max_first_chunk_ms is %d. The first call was not counted.",
			answer.FirstChunk.Milliseconds(), test.MaxFirstChunk.Milliseconds())
	}
	if test.isSlow(answer) {
		return failuref("the reply took %d ms, and max_latency_ms is %d. The first call was not counted.",
			answer.Took.Milliseconds(), test.MaxLatency.Milliseconds())
	}
	return nil
}

func (r Runner) explainDifference(d *difference, most float64, live, next []byte) error {
	const longestValue, longestAnswer = 80, 300
	// Terraform does not wrap indented lines.
	return failuref("the answers differ by more than max_difference_from_live (%v) allows. At %s, the live model has %s and the new one %s."+
		"\n\n  live: %s\n  new:  %s\n\nIf the change is intended, raise max_difference_from_live or leave it out for this one apply.",
		most, r.excerpt(d.place, longestValue), r.excerpt(d.live, longestValue), r.excerpt(d.next, longestValue),
		r.oneLine(live, longestAnswer), r.oneLine(next, longestAnswer))
}

func (r Runner) excerpt(reply string, most int) string {
	return redact.Truncate(r.Secrets.Hide(reply), most)
}

var lineBreaks = regexp.MustCompile(`\s*\n\s*`)

func (r Runner) oneLine(reply []byte, most int) string {
	return redact.Truncate(lineBreaks.ReplaceAllString(strings.TrimSpace(r.Secrets.Hide(string(reply))), " "), most)
}
