package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/redact"
)

const (
	logPatience    = 30 * time.Second
	longestLogLine = 500
	mostLogPages   = 5
	// mostStreamPages hold 50 streams each. lastEventLag is how far behind the time of a stream's last event may be.
	mostStreamPages = 40
	lastEventLag    = time.Hour
)

const driverHint = "On a GPU, the usual cause is a driver that is too old for the image. Set the variant's inference_ami_version: " +
	"al2023-ami-sagemaker-inference-gpu-4-1 for CUDA 13, or al2-ami-sagemaker-inference-gpu-3-1 for CUDA 12."

// logQuery says where to look for the logs of a failure.
type logQuery struct {
	logs   *cloudwatchlogs.Client
	reason string
	group  string
	since  time.Time // older streams belong to the old instances
	shared bool      // unless the instances are a base's, which an adapter is loaded into
	lines  int
}

// Diagnose words a failure: its reason, the log group, and the last lines of the instances that a fleet has started since a time.
func (c *Checker) Diagnose(ctx context.Context, live *catalog.Live, since time.Time, reason string) string {
	folder := map[apierr.Subject]string{apierr.Endpoint: "Endpoints", apierr.Component: "InferenceComponents"}[live.Ref.Kind]
	owner := live.Ref.Name
	if live.Component != nil {
		owner = cmp.Or(live.Component.Base(), owner) // an adapter runs in its base's containers
	}
	q := logQuery{
		logs: c.AWS.Logs(), reason: reason, group: "/aws/sagemaker/" + folder + "/" + owner,
		since: since, lines: c.LogLines,
	}
	q.shared = owner != live.Ref.Name
	hide := c.Secrets.Hide
	text := fmt.Sprintf("Reason: %s\n\nLog group: %s", hide(cmp.Or(reason, "SageMaker gave none.")), q.group)
	if apierr.CannotStart(reason) {
		text = strings.Replace(text, "\n\nLog group:", "\n\n"+driverHint+"\n\nLog group:", 1)
	}
	if q.lines <= 0 {
		return text
	}
	if c.mayEcho(live) {
		return text + "\nIts lines are not shown here, since they may quote the requests of a replay."
	}
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	stream, events, err := q.lastEvents(ctx)
	events = slices.DeleteFunc(events, func(e logtypes.OutputLogEvent) bool {
		at := time.UnixMilli(aws.ToInt64(e.Timestamp))
		return at.Before(c.LogsFrom.Truncate(time.Millisecond)) || (q.shared && at.Before(since))
	})
	switch {
	case c.AWS.WarnIfDenied(ctx, err, "errors show no container logs"):
		return text
	case apierr.IgnoreMissing(err, apierr.Logs) != nil:
		return text + "\nThe logs could not be read: " + apierr.Explain(err)
	case len(events) == 0 && !c.LogsFrom.IsZero():
		return text + "\nIt has nothing from this check yet."
	case len(events) == 0:
		return text + "\nIt has nothing from this attempt: the container never started, or its role may not write logs."
	}
	var lines []string
	for _, event := range events {
		for line := range strings.SplitSeq(strings.TrimRight(hide(aws.ToString(event.Message)), "\n"), "\n") {
			// Terraform does not wrap indented lines.
			lines = append(lines, "  "+redact.Truncate(line, longestLogLine))
		}
	}
	lines = lines[max(0, len(lines)-q.lines):]
	return fmt.Sprintf("%s\nLast %d lines from %s:\n%s", text, len(lines), hide(stream), strings.Join(lines, "\n"))
}

// mayEcho reports whether a fleet may have been sent the requests of a replay, in this run or in an earlier one.
func (c *Checker) mayEcho(live *catalog.Live) bool {
	isFresh := c.isNew || custody.IsCandidate(live.Ref)
	return c.hasReplayed || (len(c.Replays) > 0 && !isFresh)
}

// lastEvents reads the newest events of one new instance, with all its
// containers, preferring the variant that the reason names.
func (q logQuery) lastEvents(ctx context.Context) (string, []logtypes.OutputLogEvent, error) {
	streams, err := q.streams(ctx)
	if len(streams) == 0 {
		return "", nil, err
	}
	blamed := func(l logtypes.LogStream) int {
		variant, _, _ := strings.Cut(aws.ToString(l.LogStreamName), "/")
		return strings.Count(q.reason, "variant "+variant+" ")
	}
	best := slices.MaxFunc(streams, func(a, b logtypes.LogStream) int {
		return cmp.Or(cmp.Compare(blamed(a), blamed(b)), cmp.Compare(aws.ToInt64(a.CreationTime), aws.ToInt64(b.CreationTime)))
	})
	instance := instanceOf(best)
	var events []logtypes.OutputLogEvent
	for _, stream := range streams {
		if instanceOf(stream) == instance {
			more, err := q.tail(ctx, stream.LogStreamName)
			if err != nil {
				return "", nil, err
			}
			events = append(events, more...)
		}
	}
	slices.SortStableFunc(events, func(a, b logtypes.OutputLogEvent) int {
		return cmp.Compare(aws.ToInt64(a.Timestamp), aws.ToInt64(b.Timestamp))
	})
	return instance, events, nil
}

// streams lists those of the new instances. The old ones go on logging, so any number of theirs may come first.
func (q logQuery) streams(ctx context.Context) ([]logtypes.LogStream, error) {
	var found []logtypes.LogStream
	pages := cloudwatchlogs.NewDescribeLogStreamsPaginator(q.logs, &cloudwatchlogs.DescribeLogStreamsInput{
		LogGroupName: &q.group, OrderBy: logtypes.OrderByLastEventTime, Descending: aws.Bool(true),
	})
	for n := 0; n < mostStreamPages && pages.HasMorePages(); n++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, l := range page.LogStreams {
			if l.LastEventTimestamp != nil && *l.LastEventTimestamp < q.since.Add(-lastEventLag).UnixMilli() {
				return found, nil
			}
			isNew := q.shared || aws.ToInt64(l.CreationTime) >= q.since.UnixMilli()
			if isNew && !strings.HasSuffix(aws.ToString(l.LogStreamName), "/data-log") {
				found = append(found, l)
			}
		}
	}
	return found, nil
}

// instanceOf cuts the container off a stream named <variant>/<instance>/<container>.
func instanceOf(stream logtypes.LogStream) string {
	parts := strings.Split(aws.ToString(stream.LogStreamName), "/")
	return strings.Join(parts[:min(len(parts), 2)], "/")
}

// tail pages backwards: a page may be empty although earlier ones are not.
func (q logQuery) tail(ctx context.Context, stream *string) ([]logtypes.OutputLogEvent, error) {
	in := &cloudwatchlogs.GetLogEventsInput{LogGroupName: &q.group, LogStreamName: stream, Limit: aws.Int32(int32(q.lines))}
	var events []logtypes.OutputLogEvent
	for range mostLogPages {
		page, err := q.logs.GetLogEvents(ctx, in)
		if err != nil {
			return nil, err
		}
		events = append(page.Events, events...)
		if len(events) >= q.lines || aws.ToString(page.NextBackwardToken) == aws.ToString(in.NextToken) {
			break
		}
		in.NextToken = page.NextBackwardToken
	}
	return events, nil
}
