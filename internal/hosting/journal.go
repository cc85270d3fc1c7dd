package hosting

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Journal describes a rollout that has begun and is not yet wound up. It is
// kept in state, and also in tags on the endpoint, because a killed process
// writes no state. Its JSON must stay readable by later releases.
type Journal struct {
	From Serving `json:"from,omitzero"`
	To   Serving `json:"to"`
	// Creating is set while a deployment's endpoint may not be in any state file.
	Creating bool `json:"creating,omitempty"`
	// Started is by AWS's clock; log streams of the new fleet are younger.
	Started time.Time `json:"started,omitzero"`
	// Capacity is what the old fleet ran, for going back to it.
	Capacity Capacities     `json:"capacity,omitempty"`
	Scaling  []SavedScaling `json:"scaling,omitempty"`
	StandIn  bool           `json:"stand_in,omitempty"`
}

const (
	tagValueLength = 256
	maxJournalSize = 1 << 20
)

func (j *Journal) tags() (object.Tags, error) {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestCompression)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(w).Encode(j); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	tags := object.Tags{}
	for chunk := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(packed.Bytes())), tagValueLength) {
		tags[markJournal+strconv.Itoa(len(tags))] = string(chunk)
	}
	return tags, nil
}

// journalIn returns nil if the tags hold no journal, or a damaged one. Chunks
// left over from a longer journal do no harm: the packed stream knows its end.
func journalIn(tags object.Tags) *Journal {
	var text strings.Builder
	for i := 0; tags.Has(markJournal + strconv.Itoa(i)); i++ {
		text.WriteString(tags[markJournal+strconv.Itoa(i)])
	}
	if text.Len() == 0 {
		return nil
	}
	unpacked := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text.String())))
	var j Journal
	if json.NewDecoder(io.LimitReader(unpacked, maxJournalSize)).Decode(&j) != nil || j.To.Config == "" {
		return nil
	}
	return &j
}

// saveJournal writes the pending journal to the endpoint before the step that it announces.
func (r *rollout) saveJournal(ctx context.Context) error {
	const loss = "a rollout whose process is killed is picked up without its checks and saved autoscaling"
	chunks, err := r.progress.Pending.tags()
	if err != nil {
		return err
	}
	after := maps.Clone(r.tags)
	maps.Copy(after, chunks)
	if len(after) > object.MaxTags {
		notice.Warn(ctx, "No room for the rollout's journal", "%s has too many tags to take %d more, so %s.", r.ref, len(chunks), loss)
		return r.dropMarks(ctx, markJournal)
	}
	if err = r.retag(ctx, after); r.aws.Forgo(ctx, err, loss) {
		return nil
	}
	return err
}

// dropMarks removes the endpoint's marks that start with any of the prefixes.
func (r *rollout) dropMarks(ctx context.Context, prefixes ...string) error {
	after := maps.Clone(r.tags)
	maps.DeleteFunc(after, func(key, _ string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(key, p) })
	})
	if err := r.retag(ctx, after); !r.aws.Forgo(ctx, err, "its marks stay on the endpoint") {
		return err
	}
	return nil
}

func (r *rollout) retag(ctx context.Context, after object.Tags) error {
	if err := object.Retag(ctx, r.aws, aws.ToString(r.endpoint.EndpointArn), r.tags, after); err != nil {
		return err
	}
	r.tags = after
	return nil
}
