package rollout

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/custody"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/scaling"
)

const (
	// recordKey, with a number, starts the keys of the tags that hold a Record: its JSON, deflated, in base64.
	recordKey = object.MarkPrefix + "rollout-log"
	// inOverflow, as the first of them, says that the record is too large, and is stored in the tags of an unused configuration.
	inOverflow = "annex"
	// mostChunks leaves the rest of a fleet's tags to the user.
	mostChunks = 8
	// spareChunks are left free on the overflow, for the record to grow into.
	spareChunks   = 4
	largestRecord = 1 << 20
)

var errNoRoom = errors.New("there is no room for it in the tags. Remove some of the resource's own")

// store is the copy of a Record in AWS.
type store struct {
	*Service
	arn    string
	tags   object.Tags // the fleet's, marks included
	record *Record     // as it was found; nil for none

	overflowRef catalog.Ref
	overflow    *catalog.Spec // nil unless it exists
}

// overflowOf names that of one incarnation of a fleet. It is written to AWS, so the method must never change.
func overflowOf(fleet catalog.Ref, arn string, created time.Time) catalog.Ref {
	return catalog.ConfigRef(custody.CopyName(fleet.Name, object.Hash(recordKey, arn, created)))
}

// open reads the record. isStripped says that another tool has removed the provider's tags.
func (s *store) open(ctx context.Context, fleet *catalog.Live, tags object.Tags, isStripped bool) error {
	s.arn, s.tags, s.record, s.overflowRef = fleet.ARN, tags, s.recordIn(tags), overflowOf(fleet.Ref, fleet.ARN, fleet.Created)
	isPointedTo := tags[recordKey+"0"] == inOverflow
	// A full endpoint has no room to point to it.
	if fleet.Endpoint == nil || (!isPointedTo && !isStripped && len(tags) < object.MaxTags) {
		return nil
	}
	if err := s.openOverflow(ctx, s.overflowRef); isPointedTo || !apierr.Is(err, apierr.Denied) {
		return err
	}
	return nil
}

func (s *store) openOverflow(ctx context.Context, ref catalog.Ref) (err error) {
	s.MayBeAbsent(ref)
	if s.overflow, err = s.Lookup(ctx, ref, catalog.Fresh); s.overflow != nil && s.recordIn(s.overflow.Tags) != nil {
		s.record = s.recordIn(s.overflow.Tags)
	}
	return err
}

// save writes the record. If it is too large for the fleet's tags, it goes on an overflow made from template, which may be nil.
// That gets as many of the user's tags as there is room for.
func (s *store) save(ctx context.Context, r *Record, template *catalog.Spec, usersTags object.Tags) (err error) {
	chunks := pack(r)
	if s.overflow == nil && s.hasRoom(chunks) {
		return s.set(ctx, s.tags.With(chunks))
	}
	if len(chunks) >= object.MaxTags || (s.overflow == nil && template == nil) {
		return errNoRoom
	}
	// The pointer goes first, so that no overflow is ever out of sight.
	if pointer := (object.Tags{recordKey + "0": inOverflow}); s.hasRoom(pointer) {
		if err := s.set(ctx, s.tags.With(pointer)); err != nil {
			return err
		}
	}
	if s.overflow == nil {
		order := custody.Order{Spec: template.Renamed(s.overflowRef.Name), Mark: custody.Mark{Role: custody.Scratch},
			Tags: usersTags.First(object.MaxTags - len(chunks) - spareChunks).With(chunks)}
		if s.overflow, _, err = s.Put(ctx, &order); err != nil {
			return err
		}
	}
	marks := s.overflow.Tags.Marks().With(chunks)
	after := s.overflow.Tags.Plain().First(object.MaxTags - len(marks)).With(marks)
	if err := object.Retag(ctx, s.AWS, s.overflow.ARN, s.overflow.Tags, after); err != nil {
		return err
	}
	s.overflow.Tags = after
	return nil
}

func (s *store) hasRoom(chunks object.Tags) bool {
	return len(chunks) <= mostChunks && len(s.tags.With(chunks)) <= object.MaxTags
}

// isCrowded reports whether a record may have found no room in the fleet's tags.
func (s *store) isCrowded() bool { return len(s.tags.Plain())+1+mostChunks > object.MaxTags }

func (s *store) holdsRecord() bool { return s.overflow != nil || s.tags.Has(recordKey+"0") }

func (s *store) set(ctx context.Context, after object.Tags) error {
	if err := object.Retag(ctx, s.AWS, s.arn, s.tags, after); err != nil {
		return err
	}
	s.tags = after
	return nil
}

// close removes the record of a rollout that is over, and what earlier releases have left. What cannot be removed is overwritten.
func (s *store) close(ctx context.Context, r *Record) error {
	marks := s.tags.Marks()
	delete(marks, object.OwnerKey)
	err := s.dropOverflow(ctx)
	if err == nil {
		err = s.set(ctx, s.tags.Without(marks))
	}
	if !s.AWS.WarnIfDenied(ctx, err, "the tags in which it has saved the progress of a rollout are not removed") {
		return err
	}
	return s.overwrite(ctx, r)
}

// overwrite can fail quietly: what is in the tags then is older than the copy in state.
func (s *store) overwrite(ctx context.Context, r *Record) error {
	if err := s.save(ctx, r, nil, nil); !errors.Is(err, errNoRoom) {
		return apierr.IgnoreDenied(err)
	}
	return nil
}

func (s *store) dropOverflow(ctx context.Context) error {
	if s.overflow == nil {
		return nil
	}
	if err := s.Discard(ctx, s.overflow.Ref()); err != nil {
		return err
	}
	s.overflow = nil
	return nil
}

// JSON returns the record as it is stored.
func (r Record) JSON() []byte {
	r.Format = Format
	text, _ := json.Marshal(r) // nothing in it can fail to be encoded
	return text
}

func pack(r *Record) object.Tags {
	tagged := *r
	tagged.Declared, tagged.Reviewed, tagged.History = nil, nil, nil
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestCompression) // the level is valid, and a buffer takes every write
	_, _ = w.Write(tagged.JSON())
	_ = w.Close()
	tags := object.Tags{}
	for chunk := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(packed.Bytes())), object.LongestTagValue) {
		tags[recordKey+strconv.Itoa(len(tags))] = string(chunk)
	}
	return tags
}

// Unpack returns the JSON of the record in some tags; nil if they hold none, or a damaged one.
// Chunks left over from a longer record do no harm: the packed stream knows its end.
func Unpack(tags object.Tags) []byte {
	var text strings.Builder
	for i := 0; tags.Has(recordKey + strconv.Itoa(i)); i++ {
		text.WriteString(tags[recordKey+strconv.Itoa(i)])
	}
	if text.Len() == 0 {
		return nil
	}
	unpacked := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text.String())))
	var raw json.RawMessage
	if json.NewDecoder(io.LimitReader(unpacked, largestRecord)).Decode(&raw) != nil {
		return nil
	}
	return raw
}

func (s *Service) recordIn(tags object.Tags) *Record {
	r, _ := s.old.Record(Unpack(tags))
	return r
}

// recordOf reads that of any fleet. It is empty if there is none.
func (s *Service) recordOf(ctx context.Context, fleet *catalog.Live, tags object.Tags) (*Record, error) {
	found := store{Service: s}
	if err := found.open(ctx, fleet, tags, false); err != nil || found.record == nil {
		return &Record{Phase: Idle}, err
	}
	return found.record, nil
}

// holdsOf is custody.Gate.HoldsOf. What a fleet at rest needs, AWS shows.
func (s *Service) holdsOf(ctx context.Context, fleet *catalog.Live, tags object.Tags) ([]catalog.ID, error) {
	r, err := s.recordOf(ctx, fleet, tags)
	if r.Phase == Idle || r.Phase == Sweeping {
		return nil, err
	}
	return r.holds(), err
}

// scalingAside reads the autoscaling that an endpoint's unfinished rollout has saved.
func (s *Service) scalingAside(ctx context.Context, endpoint string) ([]scaling.Saved, error) {
	live, tags, err := s.FindTagged(ctx, catalog.EndpointRef(endpoint), time.Time{})
	if err != nil || live == nil {
		return nil, err
	}
	r, err := s.recordOf(ctx, live, tags)
	return r.Scaling, err
}
