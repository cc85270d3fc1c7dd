package simulator

import (
	"math"
	"net/http"
	"slices"

	"github.com/aws/smithy-go/encoding/cbor"
)

// epochTag marks a CBOR number as epoch seconds.
const epochTag = 1

// cborProtocol is Smithy's RPC v2 CBOR.
type cborProtocol struct{}

func (cborProtocol) reply(h http.Header, _ *request, out doc) []byte {
	h.Set("Content-Type", "application/cbor")
	h.Set("Smithy-Protocol", "rpc-v2-cbor")
	return cbor.Encode(toCBOR(out))
}

func (p cborProtocol) failure(h http.Header, err *apiError) []byte {
	h.Set("X-Amzn-Query-Error", err.code+";"+err.party())
	return p.reply(h, nil, doc{"__type": err.code, "message": err.message})
}

func decodeCBOR(body []byte) (doc, error) {
	if len(body) == 0 {
		return doc{}, nil
	}
	v, err := cbor.Decode(body)
	if err != nil {
		return nil, err
	}
	d, _ := fromCBOR(v).(doc)
	return d, nil
}

func fromCBOR(v cbor.Value) any {
	switch v := v.(type) {
	case cbor.Map:
		d := doc{}
		for key, member := range v {
			if value := fromCBOR(member); value != nil {
				d[key] = value
			}
		}
		return d
	case cbor.List:
		list := make([]any, len(v))
		for i, member := range v {
			list[i] = fromCBOR(member)
		}
		return list
	case cbor.String:
		return string(v)
	case cbor.Bool:
		return bool(v)
	case cbor.Uint:
		return float64(v)
	case cbor.NegInt:
		return -float64(v)
	case cbor.Float32:
		return float64(v)
	case cbor.Float64:
		return float64(v)
	case *cbor.Tag:
		return fromCBOR(v.Value)
	}
	return nil
}

func toCBOR(v any) cbor.Value {
	switch v := v.(type) {
	case doc:
		m := cbor.Map{}
		for key, member := range v {
			m[key] = toCBOR(member)
			// Documents do not tell integers from doubles, but clients do. These are the only doubles.
			if n, ok := member.(float64); ok && (key == "Threshold" || slices.Contains(simpleStatistics, key)) {
				m[key] = cbor.Float64(n)
			}
		}
		return m
	case []any:
		list := make(cbor.List, len(v))
		for i, member := range v {
			list[i] = toCBOR(member)
		}
		return list
	case map[string]float64:
		m := cbor.Map{}
		for key, n := range v {
			m[key] = cbor.Float64(n)
		}
		return m
	case string:
		return cbor.String(v)
	case bool:
		return cbor.Bool(v)
	case stamp:
		return &cbor.Tag{ID: epochTag, Value: cbor.Float64(v.seconds())}
	case float64:
		if v >= 0 && v <= math.MaxInt32 && v == math.Trunc(v) {
			return cbor.Uint(v)
		}
		return cbor.Float64(v)
	}
	return &cbor.Nil{}
}
