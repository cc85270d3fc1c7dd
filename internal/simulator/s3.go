package simulator

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// simpleStorage holds what data capture, asynchronous endpoints and callers have written. Any other key has an ETag too, as an
// artifact does,
// unless it has one of the words that say otherwise.
var simpleStorage = &service{
	name:    "s3",
	invalid: "InvalidRequest", throttled: "SlowDown", denied: "AccessDenied",
	operations: map[string]operation{
		"GetObject":     on((*Region).getObject, "URL"),
		"HeadObject":    on((*Region).headObject, "URL"),
		"ListObjectsV2": on((*Region).listObjects, "URL"),
		"PutObject":     on((*Region).writeObject, "URL"),
	},
}

// objectOperation returns the S3 operation that a request is for and its URL, or "" for another service's.
func objectOperation(req *http.Request) (operation, url string) {
	if query := req.URL.Query(); query.Get("list-type") == "2" {
		return "ListObjectsV2", "s3://" + strings.Trim(req.URL.Path, "/") + "/" + query.Get("prefix")
	}
	operations := map[string]string{http.MethodGet: "GetObject", http.MethodHead: "HeadObject", http.MethodPut: "PutObject"}
	if !strings.Contains(strings.Trim(req.URL.Path, "/"), "/") {
		return "", ""
	}
	return operations[req.Method], "s3:/" + req.URL.Path
}

func (r *Region) etagOf(url string) string { return digest(r.artifactAt(url))[:32] }

func (r *Region) writeObject(q *request) (doc, error) {
	r.objects[q.Name], r.written[q.Name] = q.Body, time.Now()
	return doc{"ETag": r.etagOf(q.Name)}, nil
}

func (r *Region) headObject(q *request) (doc, error) {
	if strings.Contains(q.Name, wordMissing) || strings.Contains(q.Name, wordVanishing) {
		return r.getObject(q)
	}
	return doc{"ETag": r.etagOf(q.Name), "LastModified": r.writtenAt(q.Name).Format(http.TimeFormat)}, nil
}

// writtenAt has a made-up object be there since long ago.
func (r *Region) writtenAt(url string) time.Time {
	return cmp.Or(r.written[url], time.Unix(0, 0)).UTC().Truncate(time.Second)
}

// keysAPage is S3's.
const keysAPage = 1000

// listObjects has one made-up, empty object under any prefix.
func (r *Region) listObjects(q *request) (doc, error) {
	type entry struct {
		Key, ETag, LastModified string
		Size                    int
	}
	page := struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		IsTruncated           bool
		NextContinuationToken string `xml:",omitempty"`
		Contents              []entry
	}{}
	for _, url := range slices.Compact(slices.Sorted(slices.Values(append(r.keysUnder(q.Name), q.Name+"config.json")))) {
		_, key, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
		if key <= q.in.str("After") {
			continue
		}
		if len(page.Contents) == keysAPage {
			page.IsTruncated, page.NextContinuationToken = true, page.Contents[keysAPage-1].Key
			break
		}
		page.Contents = append(page.Contents, entry{key, `"` + r.etagOf(url) + `"`, r.writtenAt(url).Format(time.RFC3339), len(r.objects[url])})
	}
	body, err := xml.Marshal(page)
	return doc{"Body": string(body)}, err
}

func (r *Region) putObject(url string, content []byte) {
	defer r.enter()()
	if url != "" {
		r.objects[url], r.written[url] = content, time.Now()
	}
}

// getObject tells a caller that an object is missing only if it may list the bucket.
func (r *Region) getObject(q *request) (doc, error) {
	content, ok := r.objects[q.Name]
	switch {
	case ok && r.sim.denies("kms:Decrypt", "") &&
		slices.ContainsFunc(r.encrypted, func(id string) bool { return strings.Contains(q.Name, id) }):
		const message = "User: simulator is not authorized to perform: kms:Decrypt on the resource associated with this ciphertext"
		return nil, &apiError{status: http.StatusForbidden, code: "AccessDenied", message: message}
	case ok && q.in.has("Range"):
		var first, last int
		if _, err := fmt.Sscanf(q.in.str("Range"), "bytes=%d-%d", &first, &last); err != nil || first < 0 || first > last ||
			first >= len(content) {
			return nil, &apiError{status: http.StatusRequestedRangeNotSatisfiable, code: "InvalidRange", message: "The range is not satisfiable."}
		}
		return doc{"Body": string(content[first : min(last, len(content)-1)+1])}, nil
	case ok:
		return doc{"Body": string(content)}, nil
	case r.sim.denies("s3:ListBucket", ""):
		return nil, &apiError{status: http.StatusForbidden, code: "AccessDenied", message: "Access Denied"}
	}
	return nil, &apiError{status: http.StatusNotFound, code: "NoSuchKey", message: "The specified key does not exist."}
}

// objectProtocol is S3's REST-XML, with the bucket in the path.
type objectProtocol struct{}

func (objectProtocol) reply(h http.Header, _ *request, out doc) []byte {
	h.Set("Content-Type", "application/octet-stream")
	if out.has("ETag") {
		h.Set("ETag", `"`+out.str("ETag")+`"`)
	}
	if out.has("LastModified") {
		h.Set("Last-Modified", out.str("LastModified"))
	}
	return []byte(out.str("Body"))
}

func (objectProtocol) failure(h http.Header, err *apiError) []byte {
	h.Set("Content-Type", "application/xml")
	body, _ := xml.Marshal(struct { // Strings always encode.
		XMLName       xml.Name `xml:"Error"`
		Code, Message string
	}{Code: err.code, Message: err.message})
	return body
}
