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
