package simulator

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// queryProtocol is AWS Query: a form in, XML out. STS speaks it, and so do older CloudWatch clients.
type queryProtocol struct{}

// A form has only text, so these say which members are not strings.
var (
	queryNumbers = []string{"DatapointsToAlarm", "DurationSeconds", "EvaluationPeriods", "MaxRecords", "Period", "Threshold"}
	queryFlags   = []string{"ActionsEnabled", "ReturnData"}
	queryLists   = []string{
		"AlarmActions", "AlarmNames", "AlarmTypes", "Dimensions", "InsufficientDataActions",
		"Metrics", "OKActions", "TagKeys", "Tags",
	}
)

// decodeQuery rebuilds a document from keys such as Dimensions.member.1.Name.
func decodeQuery(form url.Values) doc {
	root := doc{}
	for key := range form {
		path := strings.Split(key, ".")
		at := root
		for _, step := range path[:len(path)-1] {
			if at.sub(step) == nil {
				at[step] = doc{}
			}
			at = at.sub(step)
		}
		last := path[len(path)-1]
		at[last] = queryValue(last, form.Get(key))
	}
	in, _ := gatherLists(root).(doc)
	return in.without("Action", "Version")
}

func queryValue(member, text string) any {
	switch {
	case slices.Contains(queryFlags, member):
		return text == "true"
	case slices.Contains(queryLists, member):
		return []any{}
	case slices.Contains(queryNumbers, member):
		if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return n
		}
	}
	return text
}

func gatherLists(v any) any {
	d, ok := v.(doc)
	if !ok {
		return v
	}
	if numbered := d.sub("member"); numbered != nil {
		var list []any
		for i := 1; numbered.has(strconv.Itoa(i)); i++ {
			list = append(list, gatherLists(numbered[strconv.Itoa(i)]))
		}
		return list
	}
	for key, member := range d {
		d[key] = gatherLists(member)
	}
	return d
}

func (queryProtocol) reply(h http.Header, q *request, out doc) []byte {
	return encodeXML(h, q.Operation+"Response", doc{
		q.Operation + "Result": out,
		"ResponseMetadata":     doc{"RequestId": h.Get("X-Amzn-Requestid")},
	})
}

func (queryProtocol) failure(h http.Header, err *apiError) []byte {
	return encodeXML(h, "ErrorResponse", doc{
		"Error":     doc{"Type": err.party(), "Code": err.code, "Message": err.message},
		"RequestId": h.Get("X-Amzn-Requestid"),
	})
}

// party says whose fault an error is, in the Query protocol's words.
func (e *apiError) party() string {
	if e.status >= http.StatusInternalServerError {
		return "Receiver"
	}
	return "Sender"
}

func encodeXML(h http.Header, root string, d doc) []byte {
	h.Set("Content-Type", "text/xml")
	var b bytes.Buffer
	writeElement(&b, root, d)
	return b.Bytes()
}

func writeElement(b *bytes.Buffer, name string, v any) {
	b.WriteString("<" + name + ">")
	switch v := v.(type) {
	case doc:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			writeElement(b, key, v[key])
		}
	case []any:
		for _, member := range v {
			writeElement(b, "member", member)
		}
	case stamp:
		b.WriteString(v.iso())
	case float64:
		b.WriteString(strconv.FormatFloat(v, 'f', -1, 64))
	default:
		_ = xml.EscapeText(b, fmt.Append(nil, v)) // A bytes.Buffer does not fail.
	}
	b.WriteString("</" + name + ">")
}
