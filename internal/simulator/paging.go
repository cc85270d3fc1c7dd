package simulator

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// pager cuts a list into pages. A token holds the key of the last item, not a position, so deleting
// while listing skips nothing.
type pager struct {
	token      string
	size       int
	descending bool
	// padded puts an empty page before each page.
	padded bool
}

// The first byte of a token says whether an empty page came just before.
const (
	afterItems = "i"
	afterEmpty = "e"
)

// paginate returns one page of items, ordered by their unique keys, and the next token if there is more.
func paginate[T any](p pager, items []T, key func(T) string) (page []T, next string, err error) {
	previous, cursor := afterItems, ""
	if p.token != "" {
		raw, err := base64.RawURLEncoding.DecodeString(p.token)
		if err != nil || len(raw) == 0 || (raw[0] != afterItems[0] && raw[0] != afterEmpty[0]) {
			return nil, "", invalid("The pagination token is not valid.")
		}
		previous, cursor = string(raw[:1]), string(raw[1:])
	}
	if p.padded && previous == afterItems {
		return nil, base64.RawURLEncoding.EncodeToString([]byte(afterEmpty + cursor)), nil
	}
	order := strings.Compare
	if p.descending {
		order = func(a, b string) int { return strings.Compare(b, a) }
	}
	type keyed struct {
		key  string
		item T
	}
	var rest []keyed
	for _, item := range items {
		if k := key(item); cursor == "" || order(k, cursor) > 0 {
			rest = append(rest, keyed{k, item})
		}
	}
	slices.SortFunc(rest, func(a, b keyed) int { return order(a.key, b.key) })
	if len(rest) > p.size {
		rest = rest[:p.size]
		next = base64.RawURLEncoding.EncodeToString([]byte(afterItems + rest[p.size-1].key))
	}
	for _, k := range rest {
		page = append(page, k.item)
	}
	return page, next, nil
}

// pageReply answers a list call with one page under the given member.
func pageReply[T any](p pager, member string, items []T, key func(T) string, render func(T) doc) (doc, error) {
	page, next, err := paginate(p, items, key)
	if err != nil {
		return nil, err
	}
	rendered := make([]any, len(page))
	for i, item := range page {
		rendered[i] = render(item)
	}
	out := doc{member: rendered}
	out.setText("NextToken", next)
	return out, nil
}

// listing describes one of SageMaker's List calls.
type listing[T object] struct {
	member string
	// order is the default SortOrder.
	order string
	// fields are the members of the description that a summary has.
	fields []string
	// summarized are further members, which a summary has with "Summary" after their names.
	summarized []string
	// keep applies the filters that only this call has.
	keep func(T) bool
}

func (t *table[T]) list(in doc, l listing[T]) (doc, error) {
	var items []T
	for _, o := range t.objects {
		if o.head().matches(in) && (l.keep == nil || l.keep(o)) {
			items = append(items, o)
		}
	}
	filtered := len(in.without("MaxResults", "NextToken", "SortBy", "SortOrder")) > 0
	p := pager{
		token:      in.str("NextToken"),
		size:       cmp.Or(in.integer("MaxResults"), 10),
		descending: cmp.Or(in.str("SortOrder"), l.order) == "Descending",
		padded:     filtered && t.region.quirks.EmptyPages,
	}
	return pageReply(p, l.member, items,
		func(o T) string { return o.head().sortKey(in.str("SortBy")) },
		func(o T) doc {
			description := o.describe(t.region.quirks)
			summary := description.pick(l.fields...)
			for member, value := range description.pick(l.summarized...) {
				summary[member+"Summary"] = value
			}
			return summary
		})
}

func (h *header) matches(in doc) bool {
	within := func(member string, t stamp) bool {
		return t.seconds() >= in.num(member+"After") && (!in.has(member+"Before") || t.seconds() < in.num(member+"Before"))
	}
	return containsFold(h.name, in.str("NameContains")) && equalsIfSet(h.status, in.str("StatusEquals")) &&
		within("CreationTime", h.created) && within("LastModifiedTime", h.modified)
}

func (h *header) sortKey(by string) string {
	switch by {
	case "Name":
		return h.name
	case "Status":
		return h.status + " " + h.name
	case "LastModifiedTime":
		return h.modified.sortKey()
	}
	return h.created.sortKey()
}

func (s stamp) sortKey() string { return fmt.Sprintf("%015d", int64(s)) }

func containsFold(s, part string) bool {
	return part == "" || strings.Contains(strings.ToLower(s), strings.ToLower(part))
}

func equalsIfSet(s, filter string) bool { return filter == "" || strings.EqualFold(s, filter) }
