// Package object holds what all SageMaker objects have in common: tags and the
// provider's marks among them, comparing content, and creating exactly once.
package object

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
)

const (
	// MarkPrefix starts the keys of the provider's own tags, its marks. It is
	// written to AWS, so it must never change.
	MarkPrefix = "terraform-provider-sagemaker:"
	// OwnerKey is that of the mark which says whose an object is.
	OwnerKey = MarkPrefix + "owner"
	// MaxTags is the most tags that one object takes.
	MaxTags = 50
	// LongestTagValue is in characters.
	LongestTagValue = 256
)

// Tags are an object's tags, marks included.
type Tags map[string]string

// Has reports whether any of the keys is present.
func (t Tags) Has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(k string) bool { _, ok := t[k]; return ok })
}

// Plain returns the tags that are the user's: neither marks nor AWS's own.
func (t Tags) Plain() Tags {
	plain := Tags{}
	for k, v := range t {
		if !strings.HasPrefix(k, MarkPrefix) && !strings.HasPrefix(k, "aws:") {
			plain[k] = v
		}
	}
	return plain
}

// Marks returns the tags that are the provider's.
func (t Tags) Marks() Tags {
	marks := t.With(nil)
	maps.DeleteFunc(marks, func(key, _ string) bool { return !strings.HasPrefix(key, MarkPrefix) })
	return marks
}

var automatic = regexp.MustCompile(`^sagemaker:[a-z-]+-arn$`)

// IsAutomatic reports whether SageMaker itself may set a tag, to say which domain, profile or space an object belongs to.
func IsAutomatic(key string) bool { return automatic.MatchString(key) }

// Beside returns the plain tags, less the automatic ones that are not among those written.
func (t Tags) Beside(written Tags) Tags {
	plain := t.Plain()
	maps.DeleteFunc(plain, func(key, _ string) bool { return IsAutomatic(key) && !written.Has(key) })
	return plain
}

// Are reports whether the user's tags are those that were sent.
func (t Tags) Are(sent Tags) bool { return maps.Equal(t.Beside(sent), sent.Plain()) }

// Marked returns the tags plus a mark. On a full object a plain tag makes room.
func (t Tags) Marked(key, value string) Tags {
	marked := t.With(nil)
	if plain := slices.Sorted(maps.Keys(t.Plain())); len(plain) >= MaxTags {
		delete(marked, plain[len(plain)-1])
	}
	marked[key] = value
	return marked
}

// With returns the tags together with more.
func (t Tags) With(more Tags) Tags {
	all := Tags{}
	maps.Copy(all, t)
	maps.Copy(all, more)
	return all
}

// Without returns the tags whose keys others lacks.
func (t Tags) Without(others Tags) Tags {
	rest := t.With(nil)
	maps.DeleteFunc(rest, func(key, _ string) bool { return others.Has(key) })
	return rest
}

// First returns at most so many of the tags, in the order of their keys.
func (t Tags) First(most int) Tags {
	first := Tags{}
	for _, key := range slices.Sorted(maps.Keys(t))[:max(0, min(most, len(t)))] {
		first[key] = t[key]
	}
	return first
}

// SDK returns the tags as the API takes them.
func (t Tags) SDK() []types.Tag {
	var list []types.Tag
	for _, k := range slices.Sorted(maps.Keys(t)) {
		if !strings.HasPrefix(k, "aws:") {
			list = append(list, types.Tag{Key: aws.String(k), Value: aws.String(t[k])})
		}
	}
	return list
}

// Changes returns what to set and what to remove to get from t to after. An automatic tag is never removed.
func (t Tags) Changes(after Tags) (set Tags, remove []string) {
	set = Tags{}
	for k, v := range after {
		if old, ok := t[k]; !ok || old != v {
			set[k] = v
		}
	}
	for _, k := range slices.Sorted(maps.Keys(t)) {
		if !after.Has(k) && !IsAutomatic(k) {
			remove = append(remove, k)
		}
	}
	return set, remove
}

// ListTags reads all tags of a SageMaker object.
func ListTags(ctx context.Context, c *awsclient.Clients, arn string) (Tags, error) {
	tags := Tags{}
	pages := sagemaker.NewListTagsPaginator(c.SageMaker(), &sagemaker.ListTagsInput{ResourceArn: &arn, MaxResults: aws.Int32(100)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, tag := range page.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	return tags, nil
}

// Retag changes the tags that differ between before and after, and no others.
// It removes first, so that an object near the limit has room.
func Retag(ctx context.Context, c *awsclient.Clients, arn string, before, after Tags) error {
	set, remove := before.Changes(after)
	if len(remove) > 0 {
		if _, err := c.SageMaker().DeleteTags(ctx, &sagemaker.DeleteTagsInput{ResourceArn: &arn, TagKeys: remove}); err != nil {
			return err
		}
	}
	if len(set) == 0 {
		return nil
	}
	_, err := c.SageMaker().AddTags(ctx, &sagemaker.AddTagsInput{ResourceArn: &arn, Tags: set.SDK()})
	return err
}
