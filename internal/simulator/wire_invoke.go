package simulator

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
)

// invocations maps the last part of a runtime call's path to its operation.
var invocations = map[string]string{
	"invocations": "InvokeEndpoint", "invocations-response-stream": "InvokeEndpointWithResponseStream",
	"async-invocations": "InvokeEndpointAsync",
}

// partSize cuts a streamed reply anywhere, as a network would.
const partSize = 16

// invokeProtocol is the runtime's REST-JSON: arguments travel in headers, and the body is the model's.
type invokeProtocol struct{}

func decodeInvocation(endpoint string, h http.Header) doc {
	in := doc{"EndpointName": endpoint}
	for member, header := range map[string]string{
		"TargetVariant": "Target-Variant", "TargetModel": "Target-Model", "TargetContainerHostname": "Target-Container-Hostname",
		"InferenceComponentName": "Inference-Component", "CustomAttributes": "Custom-Attributes", "InputLocation": "InputLocation",
	} {
		in.setText(member, h.Get("X-Amzn-Sagemaker-"+header))
	}
	in.setText("ContentType", cmp.Or(h.Get("X-Amzn-Sagemaker-Content-Type"), h.Get("Content-Type")))
	in.setText("Accept", cmp.Or(h.Get("X-Amzn-Sagemaker-Accept"), h.Get("Accept")))
	return in
}

func (invokeProtocol) reply(h http.Header, q *request, out doc) []byte {
	if q.Operation == "InvokeEndpointAsync" {
		h.Set("Content-Type", "application/json")
		for _, member := range []string{"OutputLocation", "FailureLocation"} {
			if out.has(member) {
				h.Set("X-Amzn-Sagemaker-"+member, out.str(member))
			}
		}
		return encodeJSON(out.pick("InferenceId"))
	}
	a, _ := out["Answer"].(answer)
	h.Set("X-Amzn-Invoked-Production-Variant", out.str("Variant"))
	if q.Operation == "InvokeEndpoint" {
		h.Set("Content-Type", a.contentType)
		return a.body
	}
	h.Set("Content-Type", "application/vnd.amazon.eventstream")
	h.Set("X-Amzn-Sagemaker-Content-Type", a.contentType)
	return encodeStream(a)
}

func encodeStream(a answer) []byte {
	var stream bytes.Buffer
	frame := func(kind, name string, payload []byte) {
		var headers eventstream.Headers
		headers.Set(":message-type", eventstream.StringValue(kind))
		headers.Set(":"+kind+"-type", eventstream.StringValue(name))
		_ = eventstream.NewEncoder().Encode(&stream, eventstream.Message{Headers: headers, Payload: payload}) // A buffer takes anything.
	}
	for part := range slices.Chunk(a.body, partSize) {
		frame("event", "PayloadPart", part)
		if a.truncated {
			frame("exception", "ModelStreamError", encodeJSON(doc{"ErrorCode": "StreamBroken", "Message": "The container closed the connection."}))
			break
		}
	}
	return stream.Bytes()
}

func (invokeProtocol) failure(h http.Header, err *apiError) []byte {
	h.Set("Content-Type", "application/json")
	h.Set("X-Amzn-Errortype", err.code)
	return encodeJSON(err.details.with(doc{"Message": err.message}))
}
