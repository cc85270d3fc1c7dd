package simulator

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"
)

// The times that SageMaker gives a container.
const (
	pingLimit   = 2 * time.Second
	answerLimit = 60 * time.Second
)

// modelServers talks to them directly, and follows no redirect that might lead off this machine.
var modelServers = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Forward has a model server answer the health checks and invocations of every container that has
// the given image or model data URL. The server must be on loopback.
func (s *Simulator) Forward(imageOrArtifact, server string) error {
	parsed, err := url.Parse(server)
	if err != nil || parsed.Scheme != "http" || parsed.Host == "" {
		return fmt.Errorf("model server %q: want a URL such as http://127.0.0.1:8080", server)
	}
	address, err := loopbackAddress(parsed.Host)
	if err != nil {
		return fmt.Errorf("model server %q: %w", server, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers[imageOrArtifact] = "http://" + address.String()
	return nil
}

// serverOf returns the URL of the model server that stands in for a workload, or "".
func (r *Region) serverOf(w workload) string {
	if server, ok := r.sim.servers[artifactOf(w.primary())]; ok {
		return server
	}
	return r.sim.servers[w.first().image]
}

// isHealthy is the health check. A model server gets one try, and what came of it goes to the log.
func (r *Region) isHealthy(w workload, log *logStream) bool {
	server := r.serverOf(w)
	if server == "" || log == nil {
		return len(w.containers) > 0 && !w.is(wordBroken)
	}
	a := callServer(http.MethodGet, server+"/ping", nil, nil, pingLimit)
	log.write(r.now(), fmt.Sprintf("GET %s/ping: %d %s", server, a.status, a.body))
	return a.status == http.StatusOK
}

func forward(server string, q *request) answer {
	header := http.Header{}
	for name, member := range map[string]string{
		"Content-Type": "ContentType", "Accept": "Accept", "X-Amzn-Sagemaker-Custom-Attributes": "CustomAttributes",
	} {
		if q.in.has(member) {
			header.Set(name, q.in.str(member))
		}
	}
	return callServer(http.MethodPost, server+"/invocations", header, q.Body, answerLimit)
}

// callServer words a server that does not answer as a gateway would.
func callServer(method, url string, header http.Header, body []byte, limit time.Duration) answer {
	unreachable := func(err error) answer { return answer{status: http.StatusBadGateway, body: []byte(err.Error())} }
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return unreachable(err)
	}
	maps.Copy(req.Header, header)
	resp, err := modelServers.Do(req)
	if err != nil {
		return unreachable(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxBody))
	if err != nil {
		return unreachable(err)
	}
	return answer{status: resp.StatusCode, contentType: resp.Header.Get("Content-Type"), body: reply}
}
