package hosting

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider/blocks"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/replay"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/tf"
)

// ExpandReplays reads the replay blocks.
func ExpandReplays(fields shape.Fields, v shape.Value) (all []replay.Replay, _ error) {
	for _, block := range v.Get("replay").Items() {
		r, err := expandReplay(fields, block)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

func expandReplay(fields shape.Fields, block shape.Value) (replay.Replay, error) {
	inside := fields.Only("replay")[0].Children()
	r := replay.Replay{Sample: blocks.DefaultSample, Concurrency: blocks.DefaultConcurrency, MinAgreementPercent: 100}
	err := cmp.Or(inside.Expand(block, &r), inside.Expand(block, &r.Test), inside.Expand(block, &r.Test.Request))
	r.Test.MaxLatency = time.Duration(block.Get("max_latency_ms").Int()) * time.Millisecond
	return r, err
}

func checkReplays(p *tf.Plan, c catalog.Content) error {
	for _, block := range p.Planned.Get("replay").Items() {
		if !block.IsWhollyKnown() {
			continue
		}
		r, err := expandReplay(p.Fields, block)
		if err != nil {
			return err
		}
		if why := r.CannotPass(c); why != "" {
			p.Report.Fail(block, "cannot work: %s", why)
		}
	}
	return nil
}

// replayWords says how many requests the replays send, or is "" for none. To know that, it checks the files that they name.
func replayWords(ctx context.Context, p *tf.Plan) (words string, known bool) {
	all := p.Planned.Get("replay")
	var counts []string
	for _, block := range all.Items() {
		counts = append(counts, countRequests(ctx, p, block))
	}
	if len(counts) == 0 {
		return "", all.IsWhollyKnown()
	}
	return "a replay of " + strings.Join(counts, " and of "), all.IsWhollyKnown()
}

// checkEditedReplays has a mistake in a file show when that is named, and not only at the next release.
func checkEditedReplays(ctx context.Context, p *tf.Plan) {
	if p.Changes("replay") {
		replayWords(ctx, p)
	}
}

// countRequests leaves S3 to the apply, which may be what writes there.
func countRequests(ctx context.Context, p *tf.Plan, block shape.Value) string {
	r, err := expandReplay(p.Fields, block)
	switch {
	case r.Requests == replay.Captured && !p.Updating():
		return "no requests, as none are captured yet"
	case r.Requests == replay.Captured:
		return fmt.Sprintf("up to %d captured requests", r.Sample)
	case err != nil || !block.IsWhollyKnown() || !r.IsLocal() || p.Region == nil:
		return fmt.Sprintf("up to %d requests", r.Sample)
	}
	// The plan at apply must say the same, also if the apply has rewritten the file by then.
	key := "requests in " + object.Hash(r.Requests, r.Sample)
	if count := p.Notes.Get(key); count != "" {
		return count + " requests"
	}
	sample, err := r.Draw(ctx, nil, r.Test.LargestBodyFor(nil))
	if err != nil {
		if !p.MayDestroy {
			p.Report.Fail(block.Get("requests"), "cannot be used: %s", err)
		}
		return ""
	}
	if sample.HasAnswers && r.Test.MaxDifference == nil {
		p.Report.Warn(block, "compares no answers, although %s has them. Set max_difference: 0 asks for equal answers", r.Requests)
	}
	p.Notes.Put(key, strconv.Itoa(sample.Len()))
	return strconv.Itoa(sample.Len()) + " requests"
}
