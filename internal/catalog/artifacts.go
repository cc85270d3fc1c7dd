package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

const (
	// artifactPatience is short, since the machine that runs Terraform need not be able to reach S3.
	artifactPatience = 10 * time.Second
	// mostArtifactPages hold 1,000 objects each.
	mostArtifactPages = 10
)

// ETags stands for the bytes of artifacts, by URL. It lacks those that could not be read.
type ETags map[string]string

// Changed returns the URLs whose bytes are known to differ from what they were.
func (e ETags) Changed(were ETags) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(url string) bool { return were[url] == "" || were[url] == e[url] })
}

// ReadArtifacts returns what the artifacts hold now.
func (c *Catalog) ReadArtifacts(ctx context.Context, artifacts []Artifact) ETags {
	return c.ArtifactsAsOf(ctx, artifacts, time.Time{})
}

// overwritten is no artifact's ETag.
const overwritten = "overwritten"

// ArtifactsAsOf returns what the artifacts held at a time by AWS's clock, or now if that is zero. One that has been written
// since counts as changed ever after.
func (c *Catalog) ArtifactsAsOf(ctx context.Context, artifacts []Artifact, at time.Time) ETags {
	ctx, cancel := context.WithTimeout(ctx, artifactPatience)
	defer cancel()
	etags := ETags{}
	for _, artifact := range artifacts {
		bucket, key, _ := strings.Cut(strings.TrimPrefix(artifact.URL, "s3://"), "/")
		if !strings.HasPrefix(artifact.URL, "s3://") {
			continue
		}
		read := c.readObject
		if artifact.IsPrefix {
			read = c.readPrefix
		}
		etag, written, err := read(ctx, bucket, key)
		switch {
		case etag == "":
		case !at.IsZero() && written.Add(time.Second).After(at): // S3 leaves out the fraction
			etags[artifact.URL] = overwritten
		default:
			etags[artifact.URL] = object.Hash(etag)
		}
		c.AWS.WarnIfDenied(ctx, err, "it cannot tell whether an artifact has been overwritten, and a revert is checked as slowly as a new model")
	}
	return etags
}

func (c *Catalog) readObject(ctx context.Context, bucket, key string) (etag string, written time.Time, _ error) {
	out, err := c.AWS.S3().HeadObject(ctx, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return "", written, err
	}
	return aws.ToString(out.ETag), aws.ToTime(out.LastModified), nil
}

// readPrefix returns "" for one with too many objects.
func (c *Catalog) readPrefix(ctx context.Context, bucket, prefix string) (etags string, lastWritten time.Time, _ error) {
	var all strings.Builder
	pages := s3.NewListObjectsV2Paginator(c.AWS.S3(), &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix})
	for range mostArtifactPages {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", lastWritten, err
		}
		for _, entry := range page.Contents {
			all.WriteString(aws.ToString(entry.Key) + aws.ToString(entry.ETag))
			if written := aws.ToTime(entry.LastModified); written.After(lastWritten) {
				lastWritten = written
			}
		}
		if !pages.HasMorePages() {
			return all.String(), lastWritten, nil
		}
	}
	return "", lastWritten, nil
}
