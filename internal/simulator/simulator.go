package simulator

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

// Simulator is the simulated services, as an http.Handler. All its methods, and those of its
// regions, are safe for concurrent use.
type Simulator struct {
	options Options

	// mu guards everything below and everything in every Region.
	mu           sync.Mutex
	regions      map[string]*Region
	schedule     schedule
	calls        []*Call
	counts       map[string]int
	interceptors []*interceptor
	denials      []*denial
	buckets      map[bucketKey]*bucket
	throttled    int
	// sessions maps the access keys that STS handed out to their identities.
	sessions map[string]identity
	// servers maps images and artifacts to the model servers that stand in for them.
	servers map[string]string
}

// New returns a Simulator that holds no objects. It starts no goroutine.
func New(o Options) *Simulator {
	return &Simulator{
		options:  o,
		regions:  map[string]*Region{},
		counts:   map[string]int{},
		buckets:  map[bucketKey]*bucket{},
		sessions: map[string]identity{},
		servers:  map[string]string{},
	}
}

// Region returns the state of one region, which starts empty.
func (s *Simulator) Region(name string) *Region {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.region(name)
}

func (s *Simulator) region(name string) *Region {
	r, ok := s.regions[name]
	if !ok {
		r = newRegion(s, name)
		s.regions[name] = r
	}
	return r
}

// Server is a Simulator that listens on a loopback port.
type Server struct {
	*Simulator
	// URL is the endpoint of every simulated service.
	URL string

	server *http.Server
	done   chan struct{}
}

// Start serves a new Simulator on addr, or on any free port if addr is empty. The simulator checks
// no signature, so the address must be a loopback one.
func Start(addr string, o Options) (*Server, error) {
	local, err := loopbackAddress(addr)
	if err != nil {
		return nil, fmt.Errorf("simulator address %q: %w", addr, err)
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(local))
	if err != nil {
		return nil, fmt.Errorf("starting the simulator: %w", err)
	}
	sim := New(o)
	s := &Server{
		Simulator: sim,
		URL:       "http://" + listener.Addr().String(),
		server:    &http.Server{Handler: sim, ReadHeaderTimeout: time.Minute},
		done:      make(chan struct{}),
	}
	go func() {
		defer close(s.done)
		_ = s.server.Serve(listener) // It returns ErrServerClosed after Close.
	}()
	return s, nil
}

// Close stops the server and closes its connections. It can be called more than once.
func (s *Server) Close() {
	_ = s.server.Close() // Nothing can be done about a listener that fails to close.
	<-s.done
}

func loopbackAddress(addr string) (netip.AddrPort, error) {
	if addr == "" {
		addr = "127.0.0.1:0"
	}
	if host, port, err := net.SplitHostPort(addr); err == nil && host == "localhost" {
		addr = "127.0.0.1:" + port
	}
	parsed, err := netip.ParseAddrPort(addr)
	if err != nil || !parsed.Addr().IsLoopback() {
		return netip.AddrPort{}, errors.New("want a loopback address and a port, such as 127.0.0.1:4577")
	}
	return parsed, nil
}
