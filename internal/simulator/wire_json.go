package simulator

import (
	"encoding/json"
	"net/http"
)

// jsonProtocol is AWS JSON 1.0 or 1.1.
type jsonProtocol struct{ version string }

func (p jsonProtocol) reply(h http.Header, _ *request, out doc) []byte {
	h.Set("Content-Type", "application/x-amz-json-"+p.version)
	return encodeJSON(out)
}

func (p jsonProtocol) failure(h http.Header, err *apiError) []byte {
	h.Set("Content-Type", "application/x-amz-json-"+p.version)
	h.Set("X-Amzn-Errortype", err.code)
	return encodeJSON(err.details.with(doc{"__type": err.code, "message": err.message}))
}

func encodeJSON(d doc) []byte {
	if d == nil {
		return []byte("{}")
	}
	body, err := json.Marshal(d)
	if err != nil {
		// Only a NaN or an infinity gets here. A body that does not parse makes the client fail.
		return []byte(err.Error())
	}
	return body
}

// invokeProtocol is InvokeEndpoint's REST-JSON: arguments travel in headers, and the body is the model's.
type invokeProtocol struct{}

func decodeInvocation(endpoint string, h http.Header) doc {
	in := doc{"EndpointName": endpoint}
	in.setText("TargetVariant", h.Get("X-Amzn-Sagemaker-Target-Variant"))
	in.setText("TargetModel", h.Get("X-Amzn-Sagemaker-Target-Model"))
	in.setText("TargetContainerHostname", h.Get("X-Amzn-Sagemaker-Target-Container-Hostname"))
	in.setText("InferenceComponentName", h.Get("X-Amzn-Sagemaker-Inference-Component"))
	return in
}

func (invokeProtocol) reply(h http.Header, _ *request, out doc) []byte {
	h.Set("Content-Type", "application/json")
	h.Set("X-Amzn-Invoked-Production-Variant", out.str("variant"))
	return encodeJSON(out)
}

func (invokeProtocol) failure(h http.Header, err *apiError) []byte {
	h.Set("Content-Type", "application/json")
	h.Set("X-Amzn-Errortype", err.code)
	return encodeJSON(err.details.with(doc{"Message": err.message}))
}
