package simulator

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"
)

// capturedAMinute is how many of a minute's customers the simulator plays out for data capture. They ask {"customer": <n>}.
const capturedAMinute = 20

// capturer writes what one variant is asked to S3, as data capture does.
type capturer struct {
	settings doc
	folder   string
}

// capturerOf returns nil unless a fleet captures its requests. Only a variant with a model of its own does.
func capturerOf(e *endpoint, v *variant) *capturer {
	settings := e.serving.config.sub("DataCaptureConfig")
	if v == nil || v.hostsComponents() || !settings.flag("EnableCapture") {
		return nil
	}
	return &capturer{settings, strings.TrimSuffix(settings.str("DestinationS3Uri"), "/") + "/" + e.name + "/" + v.name + "/"}
}

// record returns the line for one request. It has no status, so a refusal looks like any answer.
func (c capturer) record(q *request, a answer, at time.Time) []byte {
	data := doc{}
	for _, option := range c.settings.docs("CaptureOptions") {
		if option.str("CaptureMode") != "Output" {
			data["endpointInput"] = c.payload("INPUT", q.in.str("ContentType"), q.Body)
		}
		if option.str("CaptureMode") != "Input" {
			data["endpointOutput"] = c.payload("OUTPUT", a.contentType, a.body)
		}
	}
	event := doc{"eventId": newUUID(), "inferenceTime": at.UTC().Format(time.RFC3339Nano)}
	if q.in.has("CustomAttributes") {
		event["customAttributes"] = []string{q.in.str("CustomAttributes")}
	}
	return append(encodeJSON(doc{"captureData": data, "eventMetadata": event, "eventVersion": "0"}), '\n')
}

// payload is in base64 unless its content type is listed.
func (c capturer) payload(mode, contentType string, body []byte) doc {
	p := doc{"observedContentType": contentType, "mode": mode, "data": string(body)}
	switch listed := c.settings.sub("CaptureContentTypeHeader"); {
	case slices.Contains(listed.strs("CsvContentTypes"), contentType):
		p["encoding"] = "CSV"
	case slices.Contains(listed.strs("JsonContentTypes"), contentType):
		p["encoding"] = "JSON"
	default:
		p["encoding"], p["data"] = "BASE64", base64.StdEncoding.EncodeToString(body)
	}
	return p
}

// keyAt names a new file.
func (c capturer) keyAt(at time.Time) string {
	at = at.UTC()
	return fmt.Sprintf("%s%s-%03d-%s.jsonl", c.folder, at.Format("2006/01/02/15/04-05"), at.Nanosecond()/1e6, newUUID())
}

// isSampled spreads the sampling percentage evenly over a variant's requests.
func (r *Region) isSampled(c *capturer) bool {
	percent := c.settings.num("InitialSamplingPercentage")
	r.captureCredit[c.folder] += percent
	if r.captureCredit[c.folder] < 100 {
		return false
	}
	r.captureCredit[c.folder] -= 100
	return true
}

// captureOf returns what writes an invocation to S3 once it is answered, if it is to be captured. That needs no lock.
func (r *Region) captureOf(q *request, e *endpoint, to responder) func(answer) {
	c := capturerOf(e, e.serving.variant(to.identity.str("variant")))
	if c == nil || q.Operation != "InvokeEndpoint" || !r.isSampled(c) {
		return func(answer) {}
	}
	at := time.UnixMilli(int64(r.now()))
	return func(a answer) { r.putObject(c.keyAt(at), c.record(q, a, at)) }
}

// captureCustomers writes the first minute of an endpoint's customers after a change. A model server is asked only by real callers.
func (r *Region) captureCustomers(e *endpoint) {
	if e.serving == nil || r.busy(e) == 0 {
		return
	}
	for _, l := range loadsOf(e.serving, 1) {
		c, at := capturerOf(e, e.serving.variant(l.variant)), time.UnixMilli(int64(r.now()))
		if c == nil || r.serverOf(l.workload) != "" {
			continue
		}
		var file []byte
		for n := range capturedAMinute {
			q := &request{Call: Call{Body: fmt.Appendf(nil, `{"customer": %d}`, n)}, in: doc{"ContentType": "application/json"}}
			to := responder{workload: l.workload, log: &logStream{}, identity: doc{"endpoint": e.name, "variant": l.variant}}
			if r.isSampled(c) {
				file = append(file, c.record(q, r.play(q, l.workload, to), at)...)
			}
		}
		if key := c.keyAt(at); len(file) > 0 {
			r.objects[key], r.written[key] = file, at
		}
	}
}
