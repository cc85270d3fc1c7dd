package replay

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/awsclient"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/wait"
)

// files is where requests are kept.
type files interface {
	open(ctx context.Context, name string) (io.ReadCloser, error)
	readAt(ctx context.Context, name string, into []byte, offset int64) error
}

// Draw reads all of a file, an object or a prefix, and returns the sample. A request may have largestBody bytes.
func (r Replay) Draw(ctx context.Context, clients *awsclient.Clients, largestBody int) (*Sample, error) {
	s, store := &Sample{files: disk{}, size: r.Sample, largestBody: largestBody}, objects{clients}
	var err error
	if r.IsLocal() {
		err = s.read(ctx, r.Requests)
	} else {
		s.files = store
		err = store.readAll(ctx, r.Requests, s)
	}
	switch {
	case err != nil:
		return nil, err
	case s.Len() == 0:
		return nil, fmt.Errorf("there is no request in %s", r.Requests)
	}
	s.close()
	return s, nil
}

type disk struct{}

func (disk) open(_ context.Context, path string) (io.ReadCloser, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a folder or a device, and must be a file", path)
	}
	return os.Open(path)
}

func (disk) readAt(_ context.Context, path string, into []byte, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(into, offset)
	return err
}

// objects are named by their s3:// URLs.
type objects struct{ aws *awsclient.Clients }

func split(url string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	return bucket, key
}

func (o objects) get(ctx context.Context, url string, byteRange *string) (io.ReadCloser, error) {
	bucket, key := split(url)
	out, err := o.aws.S3().GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key, Range: byteRange})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", url, err)
	}
	return out.Body, nil
}

func (o objects) open(ctx context.Context, url string) (io.ReadCloser, error) {
	return o.get(ctx, url, nil)
}

func (o objects) readAt(ctx context.Context, url string, into []byte, offset int64) error {
	return wait.Retry(ctx, wait.Visibility, wait.On(apierr.Throttled, apierr.Transient), func() error {
		content, err := o.get(ctx, url, new(fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(into))-1)))
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.ReadFull(content, into)
		return err
	})
}

// readAll reads the object at a URL or, if there is none, all those under it.
func (o objects) readAll(ctx context.Context, url string, s *Sample) error {
	if _, key := split(url); key != "" && !strings.HasSuffix(key, "/") {
		if err := s.read(ctx, url); !apierr.Is(err, apierr.NotFound) {
			return err
		}
	}
	for object, err := range o.list(ctx, strings.TrimSuffix(url, "/")+"/", "") {
		if err == nil {
			err = s.read(ctx, object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// list yields, in order, the objects under a prefix that are not empty. It starts after the key that is the prefix and from.
func (o objects) list(ctx context.Context, url, from string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		bucket, prefix := split(url)
		in := &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix}
		if from != "" {
			in.StartAfter = new(prefix + from)
		}
		for pages := s3.NewListObjectsV2Paginator(o.aws.S3(), in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield("", fmt.Errorf("listing %s: %w", url, err))
				return
			}
			for _, object := range page.Contents {
				if aws.ToInt64(object.Size) > 0 && !yield("s3://"+bucket+"/"+aws.ToString(object.Key), nil) {
					return
				}
			}
		}
	}
}
