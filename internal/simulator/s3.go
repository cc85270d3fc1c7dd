package simulator

import (
	"encoding/xml"
	"net/http"
)

// simpleStorage holds only what asynchronous endpoints have written.
var simpleStorage = &service{
	name:    "s3",
	invalid: "InvalidRequest", throttled: "SlowDown", denied: "AccessDenied",
	operations: map[string]operation{"GetObject": on((*Region).getObject, "URL")},
}

func (r *Region) putObject(url string, content []byte) {
	defer r.enter()()
	if url != "" {
		r.objects[url] = content
	}
}

// getObject tells a caller that an object is missing only if it may list the bucket.
func (r *Region) getObject(q *request) (doc, error) {
	content, ok := r.objects[q.Name]
	switch {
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
