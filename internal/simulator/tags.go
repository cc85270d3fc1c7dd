package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const maxTags = 50

type tagSet map[string]string

// tagsOf returns the tags of a call that takes them as a list of keys and values.
func tagsOf(in doc) tagSet {
	tags := tagSet{}
	for _, tag := range in.docs("Tags") {
		tags[tag.str("Key")] = tag.str("Value")
	}
	return tags
}

// add applies all the tags or none, and reports whether they fitted.
func (t tagSet) add(more tagSet) bool {
	merged := maps.Clone(t)
	maps.Copy(merged, more)
	if len(merged) > maxTags {
		return false
	}
	maps.Copy(t, more)
	return true
}

func (t tagSet) drop(keys []string) {
	for _, key := range keys {
		delete(t, key)
	}
}

func (t tagSet) pairs() []doc {
	pairs := make([]doc, 0, len(t))
	for _, key := range slices.Sorted(maps.Keys(t)) {
		pairs = append(pairs, doc{"Key": key, "Value": t[key]})
	}
	return pairs
}

// checkReservedTags refuses a call that sets or removes a tag of AWS's own.
func checkReservedTags(in doc) error {
	for _, key := range slices.AppendSeq(in.strs("TagKeys"), maps.Keys(tagsOf(in))) {
		if strings.HasPrefix(strings.ToLower(key), "aws:") {
			return invalid("Tag keys starting with 'aws:' are reserved for internal use: %s.", key)
		}
	}
	return nil
}

func (r *Region) findTags(arn string) (tagSet, error) {
	tags, ok := r.tags[strings.ToLower(arn)]
	if !ok {
		return nil, invalid("The resource %s does not exist.", arn)
	}
	return tags, nil
}

func (r *Region) addTags(q *request) (doc, error) {
	tags, err := r.findTags(q.Name)
	if err != nil {
		return nil, err
	}
	if !tags.add(tagsOf(q.in)) {
		return nil, invalid("A resource cannot have more than %d tags.", maxTags)
	}
	return q.in.pick("Tags"), nil
}

func (r *Region) deleteTags(q *request) (doc, error) {
	tags, err := r.findTags(q.Name)
	if err != nil {
		return nil, err
	}
	tags.drop(q.in.strs("TagKeys"))
	return doc{}, nil
}

func (r *Region) listTags(q *request) (doc, error) {
	if q.in.has("MaxResults") && q.in.integer("MaxResults") < maxTags {
		return nil, invalid("1 validation error detected: Value '%d' at 'maxResults' failed to satisfy constraint: "+
			"Member must have value greater than or equal to %d", q.in.integer("MaxResults"), maxTags)
	}
	tags, err := r.findTags(q.Name)
	if err != nil && !r.quirks.ListTagsEmptyForMissing {
		return nil, err
	}
	// Fifty tags would always fit the smallest page that can be asked for, so the default page is
	// smaller still: a client that ignores the token is found out.
	p := pager{token: q.in.str("NextToken"), size: cmp.Or(q.in.integer("MaxResults"), maxTags/2)}
	return pageReply(p, "Tags", tags.pairs(),
		func(tag doc) string { return tag.str("Key") },
		func(tag doc) doc { return tag })
}
