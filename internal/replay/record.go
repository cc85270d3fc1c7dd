package replay

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// record is what one line says.
type record struct {
	request []byte
	// answer is nil if none was recorded.
	answer []byte
	// contentType and customAttributes may be empty. usualType is the content type that the request looks like.
	contentType, customAttributes, usualType string
	// eventID and time are those of a capture record.
	eventID string
	time    time.Time
}

// line is JSON in either format: the provider's own, or that of SageMaker's data capture.
type line struct {
	Request, Answer json.RawMessage
	ContentType     string `json:"content_type"`

	CaptureData   struct{ EndpointInput, EndpointOutput *payload }
	EventMetadata struct {
		EventID, InferenceTime string
		CustomAttributes       attributes
	}
}

// payload is a captured request or answer.
type payload struct{ ObservedContentType, Data, Encoding string }

// attributes are captured as a list of strings, or as one.
type attributes string

func (a *attributes) UnmarshalJSON(text []byte) error {
	var list []string
	if json.Unmarshal(text, &list) != nil {
		return json.Unmarshal(text, (*string)(a))
	}
	*a = attributes(strings.Join(list, ","))
	return nil
}

const format = `Each line must be one JSON object, such as {"request": "1,2,3"}`

var (
	headerValue = regexp.MustCompile(`^[ -~]*$`)
	eventID     = regexp.MustCompile(`^[0-9A-Za-z-]{1,64}$`)
)

// longestHeader is SageMaker's limit.
const longestHeader = 1024

// parse reads a line. Its error ends a sentence that starts with the line's number.
func parse(text []byte) (r record, err error) {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return r, errors.New("is not UTF-8 text. Save the file as UTF-8, not as UTF-16, in a code page or compressed")
	}
	var l line
	if err := json.Unmarshal(text, &l); err != nil {
		return r, withoutQuotes(err)
	}
	if l.CaptureData.EndpointInput != nil {
		r, err = l.captured()
	} else {
		r = record{request: bodyOf(l.Request), answer: bodyOf(l.Answer), contentType: l.ContentType, usualType: typeOf(l.Request)}
	}
	isHeader := func(value string) bool { return len(value) <= longestHeader && headerValue.MatchString(value) }
	switch {
	case err != nil:
		return r, err
	case r.request == nil && l.CaptureData.EndpointOutput != nil:
		return r, errors.New("is a capture record with no request, since only the output was captured")
	case r.request == nil:
		return r, errors.New(`has no "request". ` + format)
	case len(r.request) == 0:
		return r, errors.New("has an empty request, which SageMaker does not take")
	case !isHeader(r.contentType) || !isHeader(r.customAttributes):
		return r, fmt.Errorf("has a content_type or custom attributes that are not printable ASCII of up to %d characters", longestHeader)
	}
	return r, nil
}

// withoutQuotes words an error of encoding/json, whose own words may quote the line.
func withoutQuotes(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("is not valid JSON, at byte %d. %s", syntax.Offset, format)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Errorf("has a value of the wrong type in %s", mismatch.Field)
	}
	return errors.New("is no JSON object. " + format)
}

// bodyOf returns the text of a string, and any other value as it is written. It is nil for none, and for null.
func bodyOf(value json.RawMessage) []byte {
	if len(value) == 0 || string(value) == "null" {
		return nil
	}
	if value[0] != '"' {
		return value
	}
	var text string
	_ = json.Unmarshal(value, &text) // the whole line is valid
	return append([]byte{}, text...)
}

// typeOf takes a string for CSV, unless it starts as a JSON object or list does.
func typeOf(request json.RawMessage) string {
	if text, isString := bytes.CutPrefix(request, []byte(`"`)); isString && text[0] != '{' && text[0] != '[' {
		return "text/csv"
	}
	return "application/json"
}

func (l line) captured() (record, error) {
	in, event := l.CaptureData.EndpointInput, l.EventMetadata
	request, requestErr := in.body()
	answer, answerErr := l.CaptureData.EndpointOutput.body()
	r := record{request: request, answer: answer, contentType: in.ObservedContentType, customAttributes: string(event.CustomAttributes)}
	r.eventID, r.usualType = eventID.FindString(event.EventID), "application/json"
	r.time, _ = time.Parse(time.RFC3339, event.InferenceTime) // one without a time counts as old
	if in.Encoding == "CSV" {
		r.usualType = "text/csv"
	}
	return r, cmp.Or(requestErr, answerErr)
}

func (p *payload) body() ([]byte, error) {
	switch {
	case p == nil:
		return nil, nil
	case p.Encoding == "CSV" || p.Encoding == "JSON":
		return append([]byte{}, p.Data...), nil
	case p.Encoding != "BASE64":
		return nil, errors.New("is a capture record whose encoding is none of CSV, JSON and BASE64")
	}
	body, err := base64.StdEncoding.DecodeString(p.Data)
	if err != nil {
		return nil, errors.New("is a capture record whose data is not the base64 that its encoding says")
	}
	return body, nil
}
