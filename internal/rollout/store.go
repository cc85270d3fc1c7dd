package rollout

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

const (
	// markRecord, with a number, starts the keys of the tags that hold a Record: its JSON, deflated, in base64.
	markRecord = object.MarkPrefix + "rollout-log"
	// inAnnex, as the first of them, says that the record is too large, and rides on a configuration made for that.
	inAnnex = "annex"
	// mostChunks leaves the rest of a fleet's tags to the user.
	mostChunks    = 6
	largestRecord = 1 << 20
)

var errNoRoom = errors.New("there is no room for it in the tags")

// store is the copy of a Record in AWS.
type store struct {
	*catalog.Catalog
	arn    string
	tags   object.Tags // the fleet's, marks included
	record *Record     // as it was found; nil for none

	// cramped is set if the last save found no room.
	cramped  bool
	annexRef catalog.Ref
	annex    *catalog.Spec // nil unless it is in use
}

func (s *store) open(ctx context.Context, fleet *catalog.Live, tags object.Tags) (err error) {
	s.arn, s.tags, s.record = fleet.ARN, tags, recordIn(tags)
	s.annexRef = catalog.ConfigRef(catalog.CopyName(fleet.Ref.Name, object.Hash(markRecord, fleet.ARN, fleet.Created)))
	// A full endpoint has no room to say so.
	if fleet.Endpoint == nil || (tags[markRecord+"0"] != inAnnex && len(tags) < object.MaxTags) {
		return nil
	}
	s.MayBeAbsent(s.annexRef)
	annex, err := s.Lookup(ctx, s.annexRef, catalog.Fresh)
	if annex != nil && recordIn(annex.Tags) != nil {
		s.annex, s.record = annex, recordIn(annex.Tags)
	}
	if apierr.Is(err, apierr.Denied) && tags[markRecord+"0"] != inAnnex {
		return nil
	}
	return err
}

// save writes the record. If it is too large for the fleet's tags, it goes on an annex made from template, which may be nil.
func (s *store) save(ctx context.Context, r *Record, template *catalog.Spec) error {
	chunks, err := pack(r)
	if err != nil {
		return err
	}
	if s.annex == nil && s.hasRoom(chunks) {
		return s.add(ctx, chunks)
	}
	if len(chunks) > object.MaxTags || (s.annex == nil && template == nil) {
		return errNoRoom
	}
	if s.annex != nil {
		return object.Retag(ctx, s.AWS, s.annex.ARN, nil, chunks)
	}
	// The pointer goes first, so that no annex is ever out of sight.
	if pointer := (object.Tags{markRecord + "0": inAnnex}); s.hasRoom(pointer) {
		if err := s.add(ctx, pointer); err != nil {
			return err
		}
	}
	s.annex, err = s.Ensure(ctx, template.Renamed(s.annexRef.Name), chunks, func(old *catalog.Spec) (bool, error) {
		if !old.Tags.Has(markRecord + "0") {
			return false, errNoRoom
		}
		return true, nil
	})
	return err
}

func (s *store) hasRoom(chunks object.Tags) bool {
	return len(chunks) <= mostChunks && len(s.tags.With(chunks)) <= object.MaxTags
}

func (s *store) add(ctx context.Context, more object.Tags) error {
	return s.set(ctx, s.tags.With(more))
}

// retag makes the fleet's plain tags the given ones.
func (s *store) retag(ctx context.Context, plain object.Tags) error {
	marks := maps.Clone(s.tags)
	maps.DeleteFunc(marks, func(key, _ string) bool { return s.tags.Plain().Has(key) })
	return s.set(ctx, marks.With(plain))
}

func (s *store) set(ctx context.Context, after object.Tags) error {
	if err := object.Retag(ctx, s.AWS, s.arn, s.tags, after); err != nil {
		return err
	}
	s.tags = after
	return nil
}

// close removes the record of a rollout that is over. What cannot be removed is overwritten,
// and what cannot be overwritten either is older than the copy in state.
func (s *store) close(ctx context.Context, r *Record, moreMarks ...string) error {
	if r.Unclaimed {
		return s.save(ctx, r, nil)
	}
	after := maps.Clone(s.tags)
	maps.DeleteFunc(after, func(key, _ string) bool { return strings.HasPrefix(key, markRecord) || slices.Contains(moreMarks, key) })
	err := s.dropAnnex(ctx)
	if err == nil {
		err = s.set(ctx, after)
	}
	if !s.AWS.WarnIfDenied(ctx, err, "its marks stay where they are") {
		return err
	}
	if err := s.save(ctx, r, nil); !apierr.Is(err, apierr.Denied) && !errors.Is(err, errNoRoom) {
		return err
	}
	return nil
}

func (s *store) dropAnnex(ctx context.Context) error {
	if s.annex == nil {
		return nil
	}
	if err := s.DeleteMarked(ctx, s.annexRef, markRecord+"0"); err != nil {
		return err
	}
	s.annex = nil
	return nil
}

func pack(r *Record) (object.Tags, error) {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestCompression)
	if err != nil {
		return nil, err
	}
	err = errors.Join(json.NewEncoder(w).Encode(r), w.Close())
	tags := object.Tags{}
	for chunk := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(packed.Bytes())), object.LongestTagValue) {
		tags[markRecord+strconv.Itoa(len(tags))] = string(chunk)
	}
	return tags, err
}

// recordIn returns nil if the tags hold no record, or a damaged one. Chunks
// left over from a longer record do no harm: the packed stream knows its end.
func recordIn(tags object.Tags) *Record {
	var text strings.Builder
	for i := 0; tags.Has(markRecord + strconv.Itoa(i)); i++ {
		text.WriteString(tags[markRecord+strconv.Itoa(i)])
	}
	if text.Len() == 0 {
		return nil
	}
	unpacked := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text.String())))
	var raw json.RawMessage
	if json.NewDecoder(io.LimitReader(unpacked, largestRecord)).Decode(&raw) != nil {
		return nil
	}
	r, _ := ParseRecord(raw)
	return r
}

// recordOf reads the record of a fleet, from its tags or its annex. It returns nil if there is none.
func (s *Service) recordOf(ctx context.Context, fleet *catalog.Live, tags object.Tags) (*Record, error) {
	found := store{Catalog: s.Catalog}
	err := found.open(ctx, fleet, tags)
	return found.record, err
}

// unfinished is catalog.Rollouts.
func (s *Service) unfinished(ctx context.Context, fleet *catalog.Live, tags object.Tags) (catalog.Unfinished, error) {
	r, err := s.recordOf(ctx, fleet, tags)
	if err != nil || r == nil || r.Phase == Idle {
		return catalog.Unfinished{}, err
	}
	return catalog.Unfinished{Holds: catalog.Union(r.Fallback.Objects, r.Serving.Objects, r.Target.Objects), Workspace: r.Owner}, nil
}

// scalingAside reads the autoscaling that an endpoint's unfinished rollout has saved.
func (s *Service) scalingAside(ctx context.Context, endpoint string) ([]scaling.Saved, error) {
	live, tags, err := s.Catalog.FindTagged(ctx, catalog.EndpointRef(endpoint), time.Time{})
	if err != nil || live == nil {
		return nil, err
	}
	r, err := s.recordOf(ctx, live, tags)
	if err != nil || r == nil {
		return nil, err
	}
	return r.Scaling, nil
}
