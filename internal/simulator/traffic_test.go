package simulator_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

func TestForwardingToAModelServer(t *testing.T) {
	w := start(t, simulator.Options{})
	var sick atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if sick.Load() {
			reply.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = io.WriteString(reply, req.Method+" "+req.URL.Path+" "+req.Header.Get("Content-Type")+" "+string(body))
	}))
	defer server.Close()
	w.ok(w.Forward("repo:1", server.URL))
	w.ok(w.Forward("repo:2", server.URL))
	w.serving()

	request := &sagemakerruntime.InvokeEndpointInput{EndpointName: new("e"), ContentType: new("text/csv"), Body: []byte("1,2")}
	same(w, string(must(w.runtime.InvokeEndpoint(w.ctx, request)).Body), "POST /invocations text/csv 1,2")

	sick.Store(true)
	w.refused(errOf(w.runtime.InvokeEndpoint(w.ctx, request)), "ModelError", "(503)")
	w.ok(w.update("two"))
	same(w, w.view().Config, "one")
	w.contains(w.tail(endpointLog, 1), "/ping: 503")

	for _, elsewhere := range []string{"http://192.0.2.1:8080", "http://models.example:8080", "127.0.0.1:8080", "https://127.0.0.1:1"} {
		same(w, w.Forward("repo:1", elsewhere) != nil, true)
	}
}
